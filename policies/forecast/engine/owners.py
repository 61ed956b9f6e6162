"""An update that leaves an object with owners of which the cluster has none."""

from collections.abc import Iterator

from ...model.causes import OwnerMissing
from ...model.changes import read_live
from ...model.effects import Unread
from ...model.kinds import ObjectRef, is_cluster_wide, manifest_kind, placed
from ...model.resources import Deployed, Proposed
from ...model.steps import Delete
from ...model.values import Props, list_at, text_at
from ...model.world import Answer, Found, Gone, Unreadable, World
from .known import Known

_OWNERS = ("metadata", "ownerReferences")


def collected(
    known: Known, world: World, old: Deployed, new: Proposed
) -> Iterator[Delete | Unread]:
    """The garbage collector then deletes it, whatever retains it in the state."""
    declared, settings = list_at(new.props, *_OWNERS), known.settings_for(old)
    before = list_at(old.inputs, *_OWNERS)
    if not declared or declared == before or not known.inventory.owns_object(old):
        return
    if set(old.owner_uids) - {text_at(owner, "uid") for owner in before}:
        return
    named = [ObjectRef(manifest_kind(owner), "", text_at(owner, "name")) for owner in declared]
    unread = []
    for owner, unplaced in zip(declared, named, strict=True):
        ref = placed(unplaced, old.ref.namespace)
        answer = _look_up(known, world, settings, ref, owner)
        if isinstance(answer, Found):
            return
        if isinstance(answer, Unreadable):
            unread.append(Unread(ref, answer.reason))
    yield from unread
    if not unread:
        yield Delete(OwnerMissing(named[0]), {old: settings})


def _look_up(
    known: Known, world: World, settings: Props, ref: ObjectRef, owner: Props
) -> Answer[Props]:
    uid = text_at(owner, "uid")
    # A preview gives what it would create a UID, and the collector leaves what it cannot look up.
    is_to_come = known.run.preview and ref.kind in known.created
    is_to_come = is_to_come and not any(r.uid == uid for r in known.state.resources)
    if is_to_come or not (ref.name and uid and (ref.namespace or is_cluster_wide(ref.kind))):
        return Found(owner)
    answer = read_live(world, settings, text_at(owner, "apiVersion"), ref)
    is_another = isinstance(answer, Found) and text_at(answer.value, "metadata", "uid") != uid
    return Gone() if is_another else answer
