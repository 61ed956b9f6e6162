"""What a create, or a run of Helm, does to objects that other resources hold."""

from collections.abc import Iterator

from ...model.causes import TakenOver
from ...model.effects import Unread
from ...model.kinds import RELEASE, RENDER_TO
from ...model.resources import Deployed, Proposed
from ...model.steps import Deploy, Step, Update
from ...model.values import Props
from ...model.world import World
from . import managers, patches
from .deletes import delete, is_spared
from .identity import holders, missing_component
from .known import Known


def landings(
    known: Known, world: World, old: Deployed | None, new: Proposed
) -> Iterator[Step | Unread]:
    if new.is_patch:
        yield from patches.applied(known, world, None, new)
        return
    found = [*holders(known, world, new)]
    if not found and new.kind in known.inventory.kinds and managers.is_forced(known, new):
        # It overwrites an object that the state does not have, as a Patch would.
        yield from patches.applied(known, world, None, new)
    for holder in found:
        if isinstance(holder, Unread):
            yield holder
        elif holder is not old and not holder.pending_delete:
            yield landing_on(known, holder, new)


def landing_on(known: Known, holder: Deployed, new: Proposed) -> Step:
    """A create adopts an object that exists, and the delete of its old URN then removes it."""
    if _stays(known, holder):
        return Update(holder, new, known.settings_for(holder))
    parent = known.state.by_urn.get(holder.parent)
    protected = parent.urn if parent and parent.protect else ""
    cause = TakenOver(holder.urn, new.urn, missing_component(known, holder), protected)
    return delete(known, cause, [holder])


def helm_run(known: Known, old: Deployed | None, new: Proposed, settings: Props) -> list[Deploy]:
    """The install or upgrade, if it is a Release."""
    if new.kind != RELEASE or new.settings.get(RENDER_TO):
        return []
    leaving = (r for r in known.inventory.holders if r is not old and not _stays(known, r))
    return [Deploy(old, new, settings, {r: known.settings_for(r) for r in leaving})]


def _stays(known: Known, holder: Deployed) -> bool:
    kept = holder.urn in known.continued or not known.targets.deletes(holder.urn)
    return kept or is_spared(known, holder)
