"""VolumeSnapshots and their contents. No snapshot controller runs."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import BY_OPERATOR, allow, case, refuse

GROUP = "snapshot.storage.k8s.io"
DELETES = refuse("no-delete", "with it its data", "to Retain first", unguarded=BY_OPERATOR)


def content(s, policy):
    k8s.apiextensions.CustomResource(
        s.named("content"),
        api_version=f"{GROUP}/v1",
        kind="VolumeSnapshotContent",
        metadata={"name": s.name},
        spec={"deletionPolicy": policy},
        opts=s.options(),
    )


def removed_content(s, policy):
    s.ns = s.namespace()
    if not s.stage:
        content(s, policy)


def removed_snapshot(s, policy):
    s.ns = s.namespace()
    content(s, policy)
    if not s.stage:
        s.operated(f"{GROUP}/VolumeSnapshot", {"source": {"volumeSnapshotContentName": s.name}})


@case(DELETES)
def snapshot_content_removed(s):
    removed_content(s, "Delete")


@case(allow())
def snapshot_content_that_retains_removed(s):
    removed_content(s, "Retain")


@case(DELETES)
def snapshot_removed(s):
    removed_snapshot(s, "Delete")


@case(allow())
def snapshot_whose_content_retains_removed(s):
    removed_snapshot(s, "Retain")
