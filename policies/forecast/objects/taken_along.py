"""The entries of the state that the cluster deletes along with an object.

Those are what a Namespace or a CRD contains, and what an object owns, at any depth. `protect` and
`retainOnDelete` do not help, since it is not Pulumi that deletes them.
"""

from collections.abc import Callable, Iterable, Iterator

from ...model.answers import Found
from ...model.kinds import ObjectRef
from ...model.resources import Entry
from ...model.values import Props, get, text_at
from .cluster import Cluster, owner_uids
from .table import rules_of


def entries_taken_along(
    cluster: Cluster, manifest: Props, is_deleted: Callable[[ObjectRef], bool], *, orphans: bool
) -> Iterator[Entry]:
    """Yields the entries that go with `cluster.item`, whose present form is `manifest`.

    `is_deleted` tells which other objects this run deletes. With `orphans`, the objects that it
    owns directly stay.
    """
    root = cluster.item
    inventory = cluster.inventory
    root_uid = root.entry.uid if root.entry else text_at(manifest, "metadata", "uid")
    found = {root.declared_by} if root.declared_by else set()
    # Each item is an object, its manifest, and the UID whose dependents go with it.
    pending = [(root.ref, manifest, None if orphans else root_uid)]
    while pending:
        ref, its_manifest, uid = pending.pop()
        below = []
        for entry in inventory.by_owner.get(uid, ()):
            if entry in root.no_longer_owned:
                continue
            if not _outlives_owner(cluster, entry, uid, found, is_deleted):
                below.append(entry)
        # Clusters often share the name of a Namespace, so this asks for proof of the same cluster.
        contained = rules_of(ref.kind).contains(inventory, ref, its_manifest)
        below += [entry for entry in contained if cluster.has(entry)]

        for entry in below:
            if entry not in found:
                found.add(entry)
                pending.append((entry.ref, entry.outputs, entry.uid))
                yield entry


def _outlives_owner(
    cluster: Cluster,
    owned: Entry,
    owner_uid: str | None,
    lost: Iterable[Entry],
    is_deleted: Callable[[ObjectRef], bool],
) -> bool:
    """True if the cluster shows that an object survives the owner that the state gives it.

    It does if the live object no longer names that owner, or also has another owner, in this
    stack, that is not deleted. If it cannot be read, it counts as deleted. `lost` are the entries
    found to go so far.
    """
    api_version = text_at(owned.outputs, "apiVersion")
    answer = cluster.world.read(cluster.item.provider_config, api_version, owned.ref)
    if not isinstance(answer, Found) or get(answer.value, "metadata", "uid") != owned.uid:
        return False
    live_owners = owner_uids(answer.value)
    declared_owners = owner_uids(owned.inputs)
    if owner_uid not in live_owners | declared_owners:
        return True
    # The owners that the program declares may be applied again, in place of the live ones.
    if declared_owners:
        return False
    for uid in live_owners - {owner_uid, *(entry.uid for entry in lost)}:
        for other_owner in cluster.inventory.by_uid.get(uid, ()):
            # An owner that has owners of its own may yet go with those, so it proves nothing.
            if not other_owner.owner_uids and not is_deleted(other_owner.ref):
                return True
    return False
