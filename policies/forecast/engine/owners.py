"""An update that leaves an object with owners of which the cluster has none."""

from collections.abc import Iterator

from ...model.causes import OwnerMissing
from ...model.changes import unusable
from ...model.kinds import ObjectRef, is_cluster_wide, manifest_kind
from ...model.resources import Deployed, Proposed
from ...model.steps import Delete
from ...model.values import Props, list_at, text_at
from ...model.world import Found, Gone, Unreadable, World
from .known import Known

_OWNERS = ("metadata", "ownerReferences")


def collected(known: Known, world: World, old: Deployed, new: Proposed) -> Iterator[Delete]:
    """The garbage collector then deletes it, whatever retains it in the state."""
    declared, settings = list_at(new.props, *_OWNERS), known.settings_for(old)
    before = list_at(old.inputs, *_OWNERS)
    if not declared or declared == before or not known.inventory.owns_object(old):
        return
    undeclared = set(old.owner_uids) - {text_at(owner, "uid") for owner in before}
    if not undeclared and all(_is_missing(known, world, old, settings, o) for o in declared):
        owner = ObjectRef(manifest_kind(declared[0]), "", text_at(declared[0], "name"))
        yield Delete(OwnerMissing(owner), {old: settings})


def _is_missing(known: Known, world: World, old: Deployed, settings: Props, owner: Props) -> bool:
    kind, name, uid = manifest_kind(owner), text_at(owner, "name"), text_at(owner, "uid")
    # A preview gives what it would create a UID, and the collector leaves what it cannot look up.
    is_to_come = known.run.preview and kind in known.created
    is_to_come = is_to_come and not any(r.uid == uid for r in known.state.resources)
    if is_to_come or not (name and uid and (old.ref.namespace or is_cluster_wide(kind))):
        return False
    ref = ObjectRef(kind, "" if is_cluster_wide(kind) else old.ref.namespace, name)
    match unusable(settings) or world.read(settings, text_at(owner, "apiVersion"), ref):
        case Found(live):
            return text_at(live, "metadata", "uid") != uid
        case Gone():
            return True
        case Unreadable():
            return False
