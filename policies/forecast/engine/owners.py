"""An update that leaves an object with owners of which the cluster has none."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import OwnerMissing
from ...model.changes import unusable
from ...model.effects import Unread
from ...model.kinds import ObjectRef, is_cluster_wide, manifest_kind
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
    answers = {_ref(old, owner): _look_up(known, world, old, settings, owner) for owner in declared}
    if any(isinstance(answer, Found) for answer in answers.values()):
        return
    unread = [Unread(ref, a.reason) for ref, a in answers.items() if isinstance(a, Unreadable)]
    yield from unread
    if not unread:
        yield Delete(OwnerMissing(replace(next(iter(answers)), namespace="")), {old: settings})


def _ref(old: Deployed, owner: Props) -> ObjectRef:
    kind = manifest_kind(owner)
    return ObjectRef(
        kind, "" if is_cluster_wide(kind) else old.ref.namespace, text_at(owner, "name")
    )


def _look_up(
    known: Known, world: World, old: Deployed, settings: Props, owner: Props
) -> Answer[Props]:
    ref, uid = _ref(old, owner), text_at(owner, "uid")
    # A preview gives what it would create a UID, and the collector leaves what it cannot look up.
    is_to_come = known.run.preview and ref.kind in known.created
    is_to_come = is_to_come and not any(r.uid == uid for r in known.state.resources)
    if is_to_come or not (ref.name and uid and (ref.namespace or is_cluster_wide(ref.kind))):
        return Found(owner)
    answer = unusable(settings) or world.read(settings, text_at(owner, "apiVersion"), ref)
    is_another = isinstance(answer, Found) and text_at(answer.value, "metadata", "uid") != uid
    return Gone() if is_another else answer
