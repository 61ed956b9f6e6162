import pulumi

from tests.e2e.support.case import (
    ABANDONS,
    FAILS,
    allow,
    case,
    refuse,
    refuse_in_update,
    stages,
    wait,
)
from tests.e2e.support.chart_server import NAME, PASSWORD, USER

from .statefulsets import grow_as_printed

HELM = "no-helm-data-loss"
OFF = {"persistence": {"enabled": False}}
DROPPED = refuse(HELM, "/app-data (10Gi, bound) would be deleted")


def persistence(**values):
    return {"persistence": values}


def with_set(**values):
    return OFF | {"statefulSet": {"enabled": True, **values}}


@case(allow(), old=True, helm=True)
def release_value_changed(s):
    s.release({"greeting": s.edit("hello", "goodbye")})


@case(allow(), helm=True)
def release_version_is_harmless_and_drops_a_file_of_crds(s):
    s.release(version=s.edit("1.2.0", "1.1.0"))


def annotate_and_upgrade(stack):
    stack.follow("kubectl annotate")
    stack.deploy(1)


@case(refuse(HELM, "/app-data", "version 1.0.0 to 2.0.0"), old=True, helm=True)
def release_version_renames_the_claim(s):
    s.release(version=s.edit("1.0.0", "2.0.0"))


@case(refuse(HELM, "persistence.enabled"), with_plan=True, helm=True)
def release_persistence_turned_off(s):
    s.release(persistence(enabled=s.edit(True, False)))


@case(refuse_in_update(HELM), helm=True)
def release_persistence_turned_off_by_an_unknown(s):
    s.release(persistence(enabled=s.unknown(s.edit(True, False))))


@case(wait(), helm=True)
def release_size_unknown_then_the_same(s):
    s.release(persistence(size=s.unknown("20Gi")))


@case(refuse(HELM, "from 20Gi to 10Gi", unguarded=FAILS), helm=True)
def release_size_falls_back_to_the_default(s):
    s.release(s.edit(persistence(size="20Gi"), {"greeting": "hi"}))


@case(allow(), helm=True)
def release_with_no_values_reuses_the_old_ones(s):
    s.release(s.edit(persistence(size="20Gi"), None), version=s.edit("1.0.0", "1.1.0"))


@case(allow(), helm=True)
def release_reuses_values(s):
    s.release(s.edit(persistence(size="20Gi"), {"greeting": "hi"}), reuse_values=True)


@case(refuse(HELM, "from 20Gi to 10Gi", unguarded=FAILS), helm=True)
def release_resets_values(s):
    s.release(s.edit(persistence(size="20Gi"), None), reset_values=True)


@case(refuse(HELM, "from 10Gi to 5Gi", unguarded=FAILS), route=stages(1), helm=True)
def release_size_lowered(s):
    s.release(persistence(size=s.edit("10Gi", "5Gi", "10Gi")))


@case(refuse(HELM, "storageClassName", unguarded=FAILS), helm=True)
def release_class_changed(s):
    s.release(persistence(storageClass=s.edit("fast", "slow")))


@case(
    refuse(HELM, "grown outside Pulumi", unguarded=FAILS),
    prepare=lambda t: t.grow("30Gi", "app-data"),
)
def release_upgraded_after_its_claim_was_grown(s):
    s.release({"greeting": s.edit("hello", "goodbye")})


@case(refuse("no-replace", "would be uninstalled", "/app-data"), old=True, helm=True)
def release_renamed(s):
    s.release(name=s.edit("app", "new"))


@case(refuse("no-replace", "cannot be installed twice", "aliases=[", unguarded=FAILS), helm=True)
def release_resource_renamed(s):
    s.release(resource=s.edit("release", "renamed"))


def removed(s, values):
    s.ns = s.namespace()
    if not s.stage:
        s.release(values)


@case(refuse("no-delete", "/app-data"), old=True, with_plan=True, helm=True)
def release_removed(s):
    removed(s, None)


@case(allow(), helm=True)
def release_without_data_removed(s):
    removed(s, with_set(size=""))


@case(allow(), helm=True)
def release_with_a_kept_claim_removed(s):
    removed(s, persistence(keep=True))


def keep_with_kubectl(stack):
    stack.kubectl("annotate", "pvc", "app-data", "helm.sh/resource-policy=keep")


@case(refuse("no-delete"), prepare=keep_with_kubectl)
def release_removed_with_keep_only_on_the_live_claim(s):
    removed(s, None)


@case(allow(), helm=True)
def release_without_data_renamed(s):
    s.release(OFF, name=s.edit("app", "new"))


@case(allow(), spares="no-helm-data-loss", helm=True)
def release_drops_a_claim_kept_by_the_chart(s):
    s.release(persistence(enabled=s.edit(True, False), keep=True))


@case(DROPPED, helm=True)
def release_drops_a_claim_and_adds_keep_in_one_edit(s):
    s.release(s.edit(persistence(keep=False), persistence(enabled=False, keep=True)))


@case(refuse(HELM, "makes it a hook"), route=stages(1), helm=True)
def release_claim_becomes_a_hook(s):
    s.release(persistence(hook=s.edit("", "pre-install", "")))


@case(allow(), helm=True)
def release_drops_a_claim_that_was_a_hook(s):
    s.release(persistence(hook="pre-install", enabled=s.edit(True, False)))


@case(refuse(HELM, "CustomResourceDefinition"), route=annotate_and_upgrade, helm=True)
def release_drops_a_templated_crd(s):
    s.release({"crd": s.edit(True, False)})


@case(refuse(HELM, "smaller claim template", unguarded=FAILS), helm=True)
def release_set_template_shrunk(s):
    s.release(with_set(size=s.edit("10Gi", "5Gi")))


@case(refuse(HELM, "cannot take this change", unguarded=FAILS), route=grow_as_printed, helm=True)
def release_set_template_grown(s):
    s.release(with_set(size=s.edit("10Gi", "20Gi")))


@case(refuse(HELM, "would lose the claims data-app-1"), helm=True)
def release_set_scaled_down_when_scaled_delete(s):
    s.release(with_set(replicas=s.edit(2, 1), whenScaled="Delete"))


@case(refuse(HELM, "behind", unguarded=ABANDONS), helm=True)
def release_drops_its_set(s):
    s.release(with_set(enabled=s.edit(True, False)))


def fail_an_upgrade(stack):
    """The failed revision has no claim, and so the state names none."""
    assert stack.run(2, "up", "--skip-preview", guarded=False).code
    stack.claim("app-data")


@case(DROPPED, prepare=fail_an_upgrade)
def release_drops_the_claim_after_a_failed_upgrade(s):
    s.release(
        {"statefulSet": {"enabled": True, "size": s.edit("1Gi", "1Gi", "2Gi")}} | s.edit({}, OFF)
    )


@case(DROPPED, helm=True)
def release_from_a_local_folder(s):
    folder = f"{s.environment['charts']['folder']}/{s.edit('1.0.0', '2.0.0')}/{NAME}"
    s.release(version=None, chart=folder)


@case(DROPPED, helm=True)
def release_from_a_url(s):
    url = f"{s.environment['charts']['url']}/{NAME}-{s.edit('1.0.0', '2.0.0')}.tgz"
    s.release(version=None, chart=url)


@case(DROPPED, helm=True)
def release_from_an_oci_registry(s):
    s.release(version=s.edit("1.0.0", "2.0.0"), chart=s.environment["charts"]["oci"])


def password_was_not_shown(stack):
    assert PASSWORD not in stack.messages


@case(DROPPED, route=password_was_not_shown, helm=True)
def release_from_a_private_repository(s):
    repository = {
        "repo": f"{s.environment['charts']['url']}/private",
        "username": USER,
        "password": pulumi.Output.secret(PASSWORD),
    }
    s.release(version=s.edit("1.0.0", "2.0.0"), chart=NAME, repository_opts=repository)


@case(
    refuse_in_update(HELM, "templates/settings.yaml", unguarded=FAILS), route=stages(1), helm=True
)
def release_cannot_be_rendered(s):
    s.release({"greeting": s.edit("hello", "", "goodbye")})


@case(refuse(HELM, "liveCluster is off"), config={"setup": {"liveCluster": False}}, helm=True)
def release_drops_the_claim_with_the_cluster_off_limits(s):
    s.release(version=s.edit("1.0.0", "2.0.0"))


@case(wait(), helm=True)
def release_namespace_unknown_then_the_same(s):
    s.release(namespace=s.unknown(s.name), opts={"depends_on": [s.ns]})


@case(refuse(HELM, "from [secret] to [secret]", unguarded=FAILS), helm=True)
def release_secret_size_lowered(s):
    s.release(persistence(size=pulumi.Output.secret(s.edit("12Gi", "5Gi"))))


def list_things(stack):
    stack.config = {"setup": {"guardedKinds": [f"{stack.name}.example.com/Thing"]}}


def with_a_database(s, values):
    s.ns = s.namespace()
    s.custom(s.release(OFF | values) if values else s.ns)


@case(refuse("no-delete", "Lost with it:\n  Thing"), prepare=list_things)
def release_with_the_crd_of_a_database_removed(s):
    with_a_database(s, s.edit({"crd": True}, None))


@case(refuse(HELM, "Lost with it:\n  Thing"), prepare=list_things)
def release_drops_the_crd_of_a_database(s):
    with_a_database(s, {"crd": s.edit(True, False)})


def keep_in_capitals(stack):
    stack.kubectl("annotate", "pvc", "app-data", "helm.sh/resource-policy=Keep")


@case(DROPPED, prepare=keep_in_capitals)
def release_drops_a_claim_whose_keep_has_a_capital(s):
    s.release(persistence(enabled=s.edit(True, False)))


@case(refuse("no-delete", "/app-data"), helm=True)
def release_removed_with_keep_on_the_item_of_a_list(s):
    s.ns = s.namespace()
    if not s.stage:
        s.release(persistence(keep=True), "1.7.0")
