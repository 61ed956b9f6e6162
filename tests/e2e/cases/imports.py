"""A new resource for an object that is in the cluster, and not in the state."""

import json

import pulumi_kubernetes as k8s

from tests.e2e.support.case import PRUNES, RELEASES, allow, case, refuse
from tests.e2e.support.cluster import ANYTHING, crd_spec, crd_version
from tests.e2e.support.program import NO_WAIT, ProgramBuilder

from . import volumes
from .releases import DROPPED, persistence

SCALED = refuse("no-replace", "would lose the claims")


def apply(stack, manifest):
    file = stack.workspace.root / "applied.json"
    file.write_text(json.dumps(manifest))
    stack.kubectl("apply", "-f", str(file))


def set_manifest(name, replicas, when_scaled):
    labels = {"app": "db"}
    env = [{"name": "SETTINGS", "value": "none"}]
    spec = {
        "serviceName": "db",
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": labels},
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": when_scaled},
        "template": {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": "db", "image": "none", "env": env}]},
        },
        "volumeClaimTemplates": [
            {"metadata": {"name": "data"}, "spec": ProgramBuilder(name, 0, None).claim_spec()}
        ],
    } | ({"replicas": replicas} if replicas else {})
    metadata = {"name": "db", "namespace": name, "annotations": NO_WAIT}
    return {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}


def applied_set(stack):
    apply(stack, set_manifest(stack.name, 3, "Delete"))
    stack.settle()


def imported_set(s, replicas):
    """The server's defaults are ignored, or the import would ask for a replacement."""
    ignored = ["spec.volumeClaimTemplates", "spec.revisionHistoryLimit"]
    s.stateful_set(
        replicas=replicas, whenScaled="Delete", import_=f"{s.name}/db", ignore_changes=ignored
    )


@case(SCALED, prepare=applied_set)
def set_imported_with_fewer_replicas(s):
    s.ns = s.namespace()
    if s.stage:
        imported_set(s, 2)


@case(SCALED, prepare=applied_set)
def set_imported_without_its_replicas(s):
    s.ns = s.namespace()
    if s.stage:
        imported_set(s, None)


@case(allow(), prepare=applied_set)
def set_imported_as_it_is(s):
    s.ns = s.namespace()
    if s.stage:
        imported_set(s, 3)


def moved_on(stack):
    assert stack.run(2, "up", "--skip-preview", guarded=False).code == 0


def applied_and_read(stack):
    applied_set(stack)
    moved_on(stack)


@case(SCALED, prepare=applied_and_read)
def read_set_imported_with_fewer_replicas(s):
    s.ns = s.namespace()
    if s.stage == 2:
        k8s.apps.v1.StatefulSet.get(s.named("db"), f"{s.name}/db", s.options())
    elif s.stage:
        imported_set(s, 2)


def applied_crd(stack):
    group = f"{stack.name}.example.com"
    spec = crd_spec(group, "Thing", [crd_version(ANYTHING)], "Namespaced")
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    apply(stack, head | {"metadata": {"name": f"things.{group}"}, "spec": spec})
    stack.kubectl("wait", "--for=condition=Established", f"crd/things.{group}")
    thing = {"apiVersion": f"{group}/v1", "kind": "Thing", "metadata": {"name": "thing"}}
    stack.create(f"/apis/{group}/v1/namespaces/{stack.name}/things", thing | {"spec": {"a": 1}})


@case(refuse("no-replace", "would lose stored fields", unguarded=PRUNES), prepare=applied_crd)
def crd_imported_with_a_narrower_schema(s):
    s.ns = s.namespace()
    if s.stage:
        s.crd({"type": "object"}, import_=f"things.{s.name}.example.com")


@case(allow(), prepare=applied_crd)
def crd_imported_as_it_is(s):
    s.ns = s.namespace()
    if s.stage:
        s.crd(ANYTHING, import_=f"things.{s.name}.example.com")


def released_outside(stack):
    spec = {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": stack.name,
        "persistentVolumeReclaimPolicy": "Retain",
        "hostPath": {"path": "/nowhere"},
    }
    metadata = {"name": stack.name, "annotations": NO_WAIT}
    apply(
        stack, {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}
    )
    volumes.released(stack)


@case(refuse("no-replace", "policy becomes Delete", unguarded=RELEASES), prepare=released_outside)
def released_volume_imported_with_the_policy_delete(s):
    if s.stage:
        volumes.volume(
            s,
            "Delete",
            import_=s.name,
            ignore_changes=["spec.claimRef", "spec.hostPath", "spec.volumeMode"],
        )
    else:
        s.ns = s.namespace()


def installed_with_helm(stack):
    stack.helm("install", "app", f"{stack.environment.charts.folder}/1.0.0/small-store")
    stack.settle()


@case(DROPPED, prepare=installed_with_helm)
def release_imported_without_its_claim(s):
    s.ns = s.namespace()
    if s.stage:
        s.release(persistence(enabled=False), opts={"import_": f"{s.name}/app"})


def left_behind(stack):
    stack.workspace.must("state", "delete", "--yes", stack.urn("db"))


@case(SCALED, prepare=left_behind)
def set_adopted_under_its_fixed_manager_with_fewer_replicas(s):
    fixed = {"pulumi.com/patchFieldManager": "platform"}
    s.stateful_set(replicas=s.edit(3, 2), whenScaled="Delete", annotations=fixed)


@case(allow(), prepare=left_behind)
def set_adopted_under_its_fixed_manager_with_more_replicas(s):
    fixed = {"pulumi.com/patchFieldManager": "platform"}
    s.stateful_set(replicas=s.edit(2, 3), whenScaled="Delete", annotations=fixed)
