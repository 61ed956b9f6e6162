"""The cluster has changed outside Pulumi, and the program has not."""

import json

import pulumi

from tests.e2e.support.case import STARTS_EMPTY, allow, case, refuse
from tests.e2e.support.chart_server import NAME
from tests.e2e.support.stack import SETS, reference_to

from .releases import DROPPED, persistence, removed

REFRESH = {"flags": lambda _: ["--refresh"]}


def upgrade_with_helm(*settings, times=1, refresh=False):
    def prepare(stack):
        chart = f"{stack.environment.charts.folder}/1.0.0/{NAME}"
        for _ in range(times):
            stack.helm("upgrade", "app", chart, "--reuse-values", "--history-max=2", *settings)
        stack.settle()
        if refresh:
            stack.refresh()

    return prepare


TURN_ON = "--set=persistence.enabled=true"


@case(DROPPED, old=True, prepare=upgrade_with_helm(TURN_ON, refresh=True))
def claim_turned_on_with_helm_and_refreshed(s):
    s.release(persistence(enabled=False))


@case(DROPPED, prepare=upgrade_with_helm(TURN_ON), **REFRESH)
def claim_turned_on_with_helm_then_up_with_refresh(s):
    s.release(persistence(enabled=False))


@case(allow(), prepare=upgrade_with_helm(TURN_ON))
def claim_turned_on_with_helm_and_left_alone(s):
    s.release(persistence(enabled=False))


@case(allow(), prepare=upgrade_with_helm("--set=statefulSet.enabled=true"), **REFRESH)
def value_that_the_program_does_not_give_set_with_helm(s):
    s.release({"greeting": "hello"})


@case(refuse("no-delete", "/app-data"), prepare=upgrade_with_helm(times=14))
def release_removed_after_many_upgrades_with_helm(s):
    removed(s, None)


def recreate_the_set(template, refresh=False):
    def prepare(stack):
        (found,) = stack.mine(SETS)
        spec = found["spec"] | {"volumeClaimTemplates": [template]}
        metadata = {key: found["metadata"][key] for key in ("name", "annotations")}
        file = stack.workspace.root / "set.json"
        file.write_text(json.dumps(SET | {"metadata": metadata, "spec": spec}))
        stack.kubectl("delete", "sts", "db", "--cascade=orphan")
        stack.kubectl("create", "-f", str(file))
        stack.settle()
        if refresh:
            stack.refresh()

    return prepare


SET = {"apiVersion": "apps/v1", "kind": "StatefulSet"}
REQUESTS = {"requests": {"storage": "20Gi"}}
LARGER = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "fast", "resources": REQUESTS},
}
WITH_CLAIMS = refuse("no-replace", "and with it the claims data-db-0", '"20Gi" to "10Gi"')


@case(WITH_CLAIMS, old=True, prepare=recreate_the_set(LARGER), **REFRESH)
def set_recreated_by_hand_then_up_with_refresh(s):
    s.stateful_set(whenDeleted="Delete")


@case(WITH_CLAIMS, prepare=recreate_the_set(LARGER, refresh=True))
def set_recreated_by_hand_and_refreshed(s):
    s.stateful_set(whenDeleted="Delete")


@case(allow(), prepare=recreate_the_set(LARGER), **REFRESH)
def set_recreated_by_hand_and_matched_with_refresh(s):
    force = {"pulumi.com/patchForce": "true"}
    s.stateful_set(size=s.edit("10Gi", "20Gi"), whenDeleted="Delete", annotations=force)


def edit_the_settings(stack):
    stack.kubectl("patch", "cm", "settings", "-p", json.dumps({"data": {"value": "b"}}))


@case(refuse("no-replace", "depends on ConfigMap"), prepare=edit_the_settings, **REFRESH)
def config_map_under_a_claim_edited_then_up_with_refresh(s):
    s.claim(meta={"labels": {"settings": s.config_map("a").metadata.name}})


@case(allow(), old=True, **REFRESH, helm=True)
def nothing_has_drifted(s):
    s.base()
    s.stateful_set(whenDeleted="Delete")
    s.release()


def orphan_the_set(stack):
    stack.kubectl("delete", "sts", "db", "--cascade=orphan")


@case(
    refuse("no-replace", "volumeClaimTemplates", unguarded=STARTS_EMPTY),
    prepare=orphan_the_set,
    flags=lambda _: ["--refresh"],
)
def set_that_is_gone_renames_its_template_under_refresh(s):
    s.stateful_set(template=s.edit("data", "storage"))


@case(refuse("no-delete", "no longer declares"), old=True, with_plan=True, **REFRESH)
def claim_removed_under_refresh(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim()


@case(
    refuse("no-delete", "no longer declares"),
    flags=lambda _: ["--refresh", "--run-program"],
    real_only="a flag",
)
def claim_removed_under_a_refresh_that_runs_the_program(s):
    claim_removed_under_refresh(s)


@case(
    allow(),
    flags=lambda stack: ["--refresh", "--exclude", stack.urn("data")],
    real_only="a refresh",
)
def removed_claim_is_excluded_under_refresh(s):
    claim_removed_under_refresh(s)


@case(allow(), **REFRESH)
def claim_renamed_with_an_alias_under_refresh(s):
    s.claim(s.edit("data", "disk"), aliases=s.edit(None, [pulumi.Alias(name=s.named("data"))]))


def refresh_by_default(stack):
    stack.workspace.configure_project(options={"refresh": "always"})


@case(refuse("no-delete", "would be uninstalled"), prepare=refresh_by_default)
def release_removed_where_the_project_always_refreshes(s):
    s.ns = s.namespace()
    if not s.stage:
        s.release()


GONE = refuse("no-delete", "/data (10Gi")


def deleted_with_settings(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim(deleted_with=s.config_map("a"))


@case(GONE, old=True, prepare=lambda t: t.kubectl("delete", "cm", "settings"), **REFRESH)
def claim_is_deleted_with_what_the_refresh_finds_gone(s):
    deleted_with_settings(s)


@case(allow(), real_only="a refresh", **REFRESH)
def claim_is_deleted_with_what_the_refresh_finds_in_place(s):
    deleted_with_settings(s)


@case(GONE, prepare=lambda t: t.helm("uninstall", "app"), **REFRESH)
def claim_is_deleted_with_a_release_that_helm_has_uninstalled(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim(deleted_with=s.release(persistence(enabled=False)))


def own(stack, kind, name, *owners):
    references = [reference_to(stack.get("cm", owner)) for owner in owners] or None
    patch = json.dumps({"metadata": {"ownerReferences": references}})
    stack.kubectl("patch", kind, name, "--type=merge", "-p", patch)


def first_of_two_removed(s):
    s.claim()
    s.config_map("b", "second", "second")
    if not s.stage:
        s.config_map("a", "first", "first")


def chained(stack):
    own(stack, "cm", "second", "first")
    own(stack, "pvc", "data", "second")
    stack.refresh()


@case(GONE, prepare=chained)
def owner_of_the_owner_of_a_claim_removed(s):
    first_of_two_removed(s)


def shared(stack):
    own(stack, "pvc", "data", "first", "second")
    stack.refresh()


@case(allow(), prepare=shared)
def one_of_two_owners_in_the_state_removed(s):
    first_of_two_removed(s)


@case(GONE, prepare=shared)
def both_owners_in_the_state_removed(s):
    s.claim()
    for name in () if s.stage else ("first", "second"):
        s.config_map("a", name, name)


def freed(stack):
    own(stack, "pvc", "data", "first")
    stack.refresh()
    own(stack, "pvc", "data")


@case(allow(), prepare=freed, **REFRESH)
def former_owner_removed_under_refresh(s):
    first_of_two_removed(s)
