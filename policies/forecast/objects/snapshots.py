"""When deleting a VolumeSnapshot or its VolumeSnapshotContent deletes the stored snapshot.

The content's `deletionPolicy` decides for both, as a volume's reclaim policy does for its claim.
"""

from ...model.effects import Harm
from ...model.kinds import SNAPSHOT_CONTENT, ObjectRef
from ...model.values import Props, get, text_at
from .cluster import Cluster

ROUTE_TO_KEEP = "set spec.deletionPolicy of the VolumeSnapshotContent to Retain first"


def deletes_stored_snapshot(content: Props) -> bool:
    return bool(get(content, "spec", "deletionPolicy") != "Retain")


def on_delete(cluster: Cluster, snapshot: Props) -> Harm:
    """Returns what becomes of the data when a VolumeSnapshot is deleted.

    It counts as kept only if the cluster, or else the state, shows a content that says `Retain`.
    """
    bound = text_at(snapshot, "status", "boundVolumeSnapshotContentName")
    name = bound or text_at(snapshot, "spec", "source", "volumeSnapshotContentName")
    if not name:
        return Harm.LOST
    ref = ObjectRef(SNAPSHOT_CONTENT, "", name)
    content = cluster.world.peek(cluster.item.provider_config, cluster.item.api_version, ref)
    in_state = [entry for entry in cluster.inventory.by_ref.get(ref, ()) if cluster.may_have(entry)]
    if content is None and in_state:
        content = in_state[-1].outputs
    return Harm.LOST if deletes_stored_snapshot(content or {}) else Harm.NONE
