"""What a create, or a run of Helm, does to objects that other resources hold."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import TakenOver
from ...model.effects import Unread
from ...model.kinds import FIXED_MANAGER, RELEASE, RENDER_TO
from ...model.resources import Deployed, Proposed
from ...model.steps import Deploy, Patch, Step, Update
from ...model.values import Props, text_at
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
    if not found and new.kind in known.inventory.kinds and new.is_configured:
        yield from _outside_the_state(known, world, new)
    for holder in found:
        if isinstance(holder, Unread):
            yield holder
        elif holder is not old and not holder.pending_delete:
            yield landing_on(known, holder, new)


def _outside_the_state(known: Known, world: World, new: Proposed) -> Iterator[Patch]:
    """It may overwrite an object that is there: by force, by its field manager, or as an import.

    No policy is shown an import. An update follows it, which takes over the fields of kubectl.
    """
    manager, is_forced = text_at(new.props, *FIXED_MANAGER), managers.is_forced(known, new)
    for step in patches.applied(known, world, None, new):
        apply = replace(step.apply, leaving=step.apply.leaving | {manager}, absorbs=True)
        yield replace(step, apply=apply, by_chance=not is_forced)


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
