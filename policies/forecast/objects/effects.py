"""The effects of one change, judged by the entry of its kind."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import Cause, GivenUp, ScaledDown, SpecChanged
from ...model.changes import Change, Edit, Group, Remount, Removal, look
from ...model.effects import ADVISED, Effect, Fate, Unread
from ...model.inventory import Inventory
from ...model.world import World
from . import locks, removals, workloads
from .cluster import Cluster
from .comparison import Comparison
from .deployers import DEPLOYERS
from .specs import SCALES
from .stakes import stake_of
from .table import traits_of


def effects_of(inventory: Inventory, world: World, change: Change) -> Iterator[Effect | Unread]:
    match change:
        case Edit():
            yield from locks.lifted_by_edit(inventory, world, change)
            for found in _edited(inventory, world, change):
                scales = isinstance(found, Effect) and _scales_down(found.cause)
                yield locks.with_locked(
                    inventory, world, found, [change.target] * scales, deleted=False
                )
        case Removal():
            items = [
                part
                for item in (*change.targets, *change.dependents)
                for part in item.parts or [item]
            ]
            yield from locks.lifted_by_removal(change, items)
            for found in removals.effects(inventory, world, change):
                yield locks.with_locked(inventory, world, found, items, deleted=True)
        case Remount():
            yield from workloads.abandoned(inventory, world, change)
        case Group():
            yield from _grouped(inventory, world, change)


def _grouped(inventory: Inventory, world: World, group: Group) -> Iterator[Effect | Unread]:
    found = [each for inner in group.changes for each in effects_of(inventory, world, inner)]
    effects, doubt = [each for each in found if isinstance(each, Effect)], group.doubt
    yield from (each for each in found if isinstance(each, Unread))
    yield from (
        replace(e, upgrade=group.upgrade, caveats=(doubt,) if doubt else ()) for e in effects
    )
    # An advisory does not stand for what went unchecked.
    if doubt and all(effect.fate in ADVISED for effect in effects):
        yield Effect(
            group.fate, doubt, (stake_of(group.whole, group.whole.recorded),), group.upgrade
        )


def _scales_down(cause: Cause) -> bool:
    """The one kind of edit that the lock denies."""
    why = cause.why if isinstance(cause, GivenUp) else cause
    return isinstance(why, ScaledDown) or (isinstance(why, SpecChanged) and why.path[-1] in SCALES)


def _edited(inventory: Inventory, world: World, edit: Edit) -> Iterator[Effect | Unread]:
    target, traits = edit.target, traits_of(edit.target.ref.kind)
    deployer, before = DEPLOYERS.get(target.ref.kind), edit.declared_before
    if edit.by_chance and (deployer or traits.edited):
        before = (yield from look(world, target, needed=False)) or {}
        if "spec" not in before:
            return
    if deployer and not edit.tentative:
        for cause in [*deployer.reinstalls(before, edit.declared)][:1]:
            yield from removals.effects(inventory, world, Removal(Fate.DELETED, cause, (target,)))
    # With claims of its own, a replacement could well carry the edit out.
    if traits.edited is None or (edit.tentative and traits.claims):
        return
    needed = not edit.in_state or traits.needs_live(target.recorded, edit.declared)
    current = yield from look(world, target, needed=needed)
    cluster, recorded = Cluster(inventory, world, target), target.recorded
    if current is None and traits.claims and "spec" in recorded:
        yield from traits.claims.made_again(
            Comparison(cluster, stake_of(target, recorded), recorded, edit)
        )
    elif current and "spec" in current and inventory.holds_data(target.ref.kind, current):
        for found in traits.edited(Comparison(cluster, stake_of(target, current), current, edit)):
            if isinstance(found, Unread):
                yield found
            # A smaller size fails whichever way an unknown turns out.
            elif found.fate is Fate.SHRUNK or not edit.tentative:
                yield _told(edit, found)


def _told(edit: Edit, effect: Effect) -> Effect:
    """A Patch that goes is the cause of what its going does."""
    if not edit.given_up or effect.fate in (Fate.SHRUNK, Fate.UNDECIDED):
        return effect
    return replace(effect, cause=GivenUp(edit.given_up, effect.cause), in_result=edit.in_result)
