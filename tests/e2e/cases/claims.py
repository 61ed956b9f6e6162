import pulumi

from tests.e2e.support.case import FAILS, allow, case, refuse, refuse_in_update, stages, wait
from tests.e2e.support.cluster import NEVER_MET, wait_for

SHRINK = refuse("no-shrink", unguarded=FAILS)
REMEDIATE = {"no-shrink": "remediate"}
FORCE = {"annotations": {"pulumi.com/patchForce": "true"}}


def second_claim(s, **edit):
    """The route: add the new claim beside the old, retain that, then take it out of the program."""
    if s.stage < 3:
        s.claim(**s.edit({}, edit, {"retain_on_delete": True}))
    if s.stage > 1:
        s.claim("second", "second", **edit)


@case(SHRINK, old=True, route=stages(2))
def claim_shrinks(s):
    second_claim(s, size="5Gi")


@case(refuse("no-shrink", "from 10Gi to 10G", unguarded=FAILS), route=stages(1))
def decimal_gigabytes_are_smaller(s):
    s.claim(size=s.edit("10Gi", "10G", "10Gi"))


@case(SHRINK, old=True)
def claim_shrinks_by_a_patch(s):
    claim = s.claim()
    if s.stage:
        s.claim_patch("5Gi", depends_on=[claim])


@case(refuse_in_update("no-shrink", unguarded=FAILS))
def smaller_size_is_unknown_in_the_preview(s):
    s.claim(size=s.unknown(s.edit("10Gi", "5Gi")))


@case(refuse("no-shrink", "from [secret] to [secret]", unguarded=FAILS))
def secret_size_shrinks(s):
    s.claim(size=pulumi.Output.secret(s.edit("10Gi", "5Gi")))


@case(allow(), old=True, with_plan=True)
def claim_grows(s):
    s.claim(size=s.edit("10Gi", "20Gi"))


@case(allow(), spares="no-shrink")
def same_size_in_other_units(s):
    s.claim(size=s.edit("10Gi", "10240Mi"))


@case(allow())
def smaller_size_is_ignored(s):
    s.claim(size=s.edit("10Gi", "5Gi"), ignore_changes=["spec.resources.requests.storage"])


def ask_too_much(stack):
    stack.deploy(2)


@case(allow(), prepare=ask_too_much)
def unmet_request_comes_down(s):
    s.claim(size=s.edit("10Gi", "20Gi", NEVER_MET))


@case(SHRINK, prepare=ask_too_much)
def unmet_request_comes_down_to_the_capacity(s):
    s.claim(size=s.edit("10Gi", "10Gi", NEVER_MET))


@case(refuse("no-replace", 'from "fast" to "slow"'), old=True, route=stages(2))
def storage_class_changed(s):
    second_claim(s, storage_class="slow")


@case(refuse("no-replace", "accessModes"))
def access_modes_changed(s):
    s.claim(modes=s.edit(["ReadWriteOnce"], ["ReadWriteMany"]))


@case(refuse("no-replace", 'ignore_changes=["spec.storageClassName"]'), old=True, route=stages(1))
def default_class_spelled_out(s):
    ignored = s.edit(None, None, ["spec.storageClassName"])
    s.claim(storage_class=s.edit(None, "fast"), ignore_changes=ignored)


@case(refuse("no-replace", "is no longer set"))
def storage_class_left_out(s):
    s.claim(storage_class=s.edit("fast", None))


@case(wait())
def storage_class_unknown_then_the_same(s):
    s.claim(storage_class=s.unknown("fast"))


@case(refuse("no-replace", "volumeMode", unguarded=FAILS))
def volume_mode_changed(s):
    s.claim(spec=s.edit({}, {"volumeMode": "Block"}))


@case(allow())
def default_volume_mode_spelled_out(s):
    s.claim(spec=s.edit({}, {"volumeMode": "Filesystem"}))


@case(refuse("no-replace", "cannot take this change", unguarded=FAILS))
def retained_claim_changes_class(s):
    s.claim(storage_class=s.edit("fast", "slow"), retain_on_delete=True)


@case(allow())
def patched_claim_gets_a_label(s):
    path = "spec.resources.requests.storage"
    claim = s.claim(meta={"labels": {"team": s.edit("a", "b")}}, ignore_changes=[path])
    s.claim_patch("20Gi", depends_on=[claim])


def grow(stack):
    stack.grow("30Gi")


def grow_and_refresh(stack):
    grow(stack)
    stack.refresh()


OUTSIDE = refuse("no-shrink", "from 30Gi", "grown outside Pulumi", unguarded=FAILS)


@case(OUTSIDE, prepare=grow_and_refresh)
def grown_by_kubectl_and_refreshed(s):
    s.claim()


@case(OUTSIDE, old=True, prepare=grow, route=stages(2))
def grown_by_kubectl_then_raised_less(s):
    s.claim(size=s.edit("10Gi", "20Gi", "30Gi", "40Gi"), meta=s.edit(None, None, None, FORCE))


@case(OUTSIDE, prepare=grow, flags=lambda _: ["--refresh"])
def grown_by_kubectl_then_up_with_refresh(s):
    s.claim()


@case(allow(), old=True, prepare=grow, flags=lambda _: ["--refresh"], with_plan=True)
def grown_by_kubectl_then_matched_with_refresh(s):
    s.claim(size=s.edit("10Gi", "30Gi"))


@case(allow(), prepare=grow)
def grown_by_kubectl_and_left_alone(s):
    s.claim()


def still_has(size):
    def check(stack):
        stack.deploy(1)
        assert stack.claim()["spec"]["resources"]["requests"]["storage"] == size

    return check


@case(
    allow(),
    old=True,
    config=REMEDIATE,
    prepare=grow_and_refresh,
    route=still_has("30Gi"),
    remedied=True,
)
def remediation_keeps_the_grown_size(s):
    s.claim(meta={"labels": {"team": s.edit("a", "b")}})


@case(allow(), config={"all": "remediate"}, route=still_has("10Gi"), remedied=True)
def remediation_keeps_a_secret_size(s):
    s.claim(size=pulumi.Output.secret(s.edit("10Gi", "5Gi")), meta=FORCE)


def delete_with_kubectl(stack):
    stack.kubectl("delete", "pvc", "data")
    wait_for(lambda: len(stack.objects()) == 1, "the claim to go")


@case(allow(), prepare=delete_with_kubectl)
def claim_that_is_already_gone_is_removed(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim()


@case(allow("abandoned-data", "would start empty"), prepare=delete_with_kubectl)
def claim_that_is_already_gone_changes_class(s):
    s.claim(storage_class=s.edit("fast", "slow"))


@case(allow("undecided-change", "liveCluster is off"), config={"setup": {"liveCluster": False}})
def claim_grows_with_the_cluster_off_limits(s):
    s.claim(size=s.edit("10Gi", "20Gi"))
