"""A new resource for an object that is in the cluster, and not in the state."""

import json

import pulumi_kubernetes as k8s

from ..case import PRUNES, RELEASES, allow, case, refuse
from ..cluster import ANYTHING, crd_spec, crd_version
from ..site import NO_WAIT, Site
from . import volumes
from .releases import DROPPED, persistence

SCALED = refuse("no-replace", "would lose the claims")


def apply(trial, manifest):
    file = trial.workspace.root / "applied.json"
    file.write_text(json.dumps(manifest))
    trial.kubectl("apply", "-f", str(file))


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
            {"metadata": {"name": "data"}, "spec": Site(name, 0, None).claim_spec()}
        ],
    } | ({"replicas": replicas} if replicas else {})
    metadata = {"name": "db", "namespace": name, "annotations": NO_WAIT}
    return {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}


def applied_set(trial):
    apply(trial, set_manifest(trial.name, 3, "Delete"))
    trial.settle()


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


def moved_on(trial):
    assert trial.run(2, "up", "--skip-preview", guarded=False).code == 0


def applied_and_read(trial):
    applied_set(trial)
    moved_on(trial)


@case(SCALED, prepare=applied_and_read)
def read_set_imported_with_fewer_replicas(s):
    s.ns = s.namespace()
    if s.stage == 2:
        k8s.apps.v1.StatefulSet.get(s.named("db"), f"{s.name}/db", s.options())
    elif s.stage:
        imported_set(s, 2)


def applied_crd(trial):
    group = f"{trial.name}.example.com"
    spec = crd_spec(group, "Thing", [crd_version(ANYTHING)], "Namespaced")
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    apply(trial, head | {"metadata": {"name": f"things.{group}"}, "spec": spec})
    trial.kubectl("wait", "--for=condition=Established", f"crd/things.{group}")
    thing = {"apiVersion": f"{group}/v1", "kind": "Thing", "metadata": {"name": "thing"}}
    trial.create(f"/apis/{group}/v1/namespaces/{trial.name}/things", thing | {"spec": {"a": 1}})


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


def released_outside(trial):
    spec = {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": trial.name,
        "persistentVolumeReclaimPolicy": "Retain",
        "hostPath": {"path": "/nowhere"},
    }
    metadata = {"name": trial.name, "annotations": NO_WAIT}
    apply(
        trial, {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}
    )
    volumes.released(trial)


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


def installed_with_helm(trial):
    trial.helm("install", "app", f"{trial.world.charts.folder}/1.0.0/small-store")
    trial.settle()


@case(DROPPED, prepare=installed_with_helm)
def release_imported_without_its_claim(s):
    s.ns = s.namespace()
    if s.stage:
        s.release(persistence(enabled=False), opts={"import_": f"{s.name}/app"})


def left_behind(trial):
    trial.workspace.must("state", "delete", "--yes", trial.urn("db"))


@case(SCALED, prepare=left_behind)
def set_adopted_under_its_fixed_manager_with_fewer_replicas(s):
    fixed = {"pulumi.com/patchFieldManager": "platform"}
    s.stateful_set(replicas=s.edit(3, 2), whenScaled="Delete", annotations=fixed)


@case(allow(), prepare=left_behind)
def set_adopted_under_its_fixed_manager_with_more_replicas(s):
    fixed = {"pulumi.com/patchFieldManager": "platform"}
    s.stateful_set(replicas=s.edit(2, 3), whenScaled="Delete", annotations=fixed)
