"""A Patch that goes, or drops a field, gives up what it alone has set."""

import json

from tests.e2e.support.case import allow, case, refuse, stages

from .imports import set_manifest

THREE = {"replicas": 3}
LOSES = "would lose the claims data-db-1 (10Gi), data-db-2"
GIVEN_UP = refuse("no-delete", LOSES, "is deleted and its fields go")


def unsized(s, **more):
    return {"depends_on": [s.stateful_set(**{"replicas": None, "whenScaled": "Delete"} | more)]}


@case(GIVEN_UP, old=True, route=stages(2), with_plan=True)
def patch_with_the_replicas_removed(s):
    after = unsized(s)
    if s.edit(True, False, True, False):
        s.set_patch(THREE, retain_on_delete=s.edit(None, None, True), **after)


@case(allow())
def patch_removed_while_claims_are_retained(s):
    after = unsized(s, whenScaled=s.edit("Delete", "Retain"))
    if not s.stage:
        s.set_patch(THREE, **after)


@case(allow())
def patch_removed_as_the_set_takes_its_replicas(s):
    after = unsized(s, replicas=s.edit(None, 3))
    if not s.stage:
        s.set_patch(THREE, **after)


@case(allow())
def patch_removed_that_shares_the_replicas_with_the_set(s):
    after = unsized(s, replicas=3)
    if not s.stage:
        s.set_patch(THREE, **after)


@case(GIVEN_UP)
def patch_removed_that_took_the_replicas_from_the_set(s):
    after = unsized(s, replicas=2)
    if not s.stage:
        s.set_patch(THREE, **after)


@case(GIVEN_UP)
def two_patches_that_share_the_replicas_removed(s):
    after = unsized(s)
    if not s.stage:
        s.set_patch(THREE, "second", depends_on=[s.set_patch(THREE, **after)])


@case(allow())
def patch_resource_renamed(s):
    s.set_patch(THREE, s.edit("patch", "renamed"), **unsized(s))


@case(GIVEN_UP)
def patch_resource_renamed_under_a_fixed_manager(s):
    s.set_patch(THREE, s.edit("patch", "renamed"), "sizer", **unsized(s))


@case(refuse("no-replace", LOSES))
def patch_drops_the_replicas(s):
    s.set_patch(s.edit(THREE, {"minReadySeconds": 1}), **unsized(s))


def replace_the_patch(stack):
    return ["--replace", stack.urn("patch")]


@case(allow(), flags=replace_the_patch)
def patch_replaced(s):
    s.set_patch(THREE, **unsized(s))


@case(refuse("no-replace", "would lose the claims data-db-1"))
def set_gets_a_policy_as_a_patch_lowers_its_replicas(s):
    s.set_patch({"replicas": s.edit(2, 1)}, **unsized(s, whenScaled=s.edit("Retain", "Delete")))


@case(refuse("no-delete", "/data (10Gi, bound) would be deleted"))
def patch_removed_as_server_side_apply_is_turned_off(s):
    s.k8s = s.provider(enable_server_side_apply=s.edit(None, False))
    claim = s.claim()
    if not s.stage:
        s.claim_patch("10Gi", depends_on=[claim])


@case(allow())
def set_leaves_its_replicas_to_a_patch_that_shares_them(s):
    s.set_patch(THREE, **unsized(s, replicas=s.edit(3, None)))


@case(GIVEN_UP)
def set_and_patch_both_give_up_the_replicas(s):
    after = unsized(s, replicas=s.edit(3, None))
    if not s.stage:
        s.set_patch(THREE, **after)


def takes_its_replicas_back(s):
    return unsized(s, replicas=2, annotations={"pulumi.com/patchForce": "true"})


@case(allow(), flags=lambda _: ["--refresh"], real_only="a refresh")
def refresh_finds_a_patch_in_place_before_its_set_undoes_it(s):
    s.set_patch({"replicas": 1}, **takes_its_replicas_back(s))


@case(refuse("no-replace", "would lose the claims"), flags=lambda _: ["--refresh"])
def patch_lowers_the_replicas_under_a_refresh(s):
    s.set_patch({"replicas": s.edit(2, 1)}, **takes_its_replicas_back(s))


@case(allow(), old=True, flags=lambda _: ["--refresh"], real_only="a refresh")
def patch_grows_a_claim_between_the_refresh_and_the_claims_own_step(s):
    s.claim(depends_on=[s.claim_patch("30Gi")] if s.stage else [])


def release_of_a_set(s, replicas, when_scaled):
    chart = s.own_chart({"set.yaml": json.dumps(set_manifest(s.name, replicas, when_scaled))})
    return {"depends_on": [s.release({"stage": s.stage}, None, chart=chart)]}


@case(refuse("no-delete", "would lose the claims"), real_only="a chart")
def patch_removed_as_its_release_starts_to_delete_claims(s):
    after = release_of_a_set(s, None, s.edit("Retain", "Delete"))
    if not s.stage:
        s.set_patch({"replicas": 3}, **after)


@case(allow(), real_only="a chart")
def patch_removed_as_its_release_raises_the_replicas(s):
    after = release_of_a_set(s, s.edit(1, 4), "Delete")
    if not s.stage:
        s.set_patch({"replicas": 3}, **after)


@case(allow(), real_only="a chart")
def patch_lowers_the_replicas_as_its_release_starts_to_retain(s):
    after = release_of_a_set(s, None, s.edit("Delete", "Retain"))
    s.set_patch({"replicas": s.edit(3, 2)}, **after)


@case(refuse("no-delete", "would lose the claims"), real_only="a chart")
def patch_removed_as_its_release_declares_the_same_replicas(s):
    """Helm sends no change, so the field stays the Patch's alone."""
    after = release_of_a_set(s, s.edit(None, 3), "Delete")
    if not s.stage:
        s.set_patch({"replicas": 3}, **after)
