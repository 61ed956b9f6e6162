"""The effects of one change, judged by the entry of its kind."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import GivenUp
from ...model.changes import Change, Edit, Group, Remount, Removal, look
from ...model.effects import Effect, Fate, Unread
from ...model.inventory import Inventory
from ...model.world import World
from . import removals, workloads
from .cluster import Cluster
from .comparison import Comparison
from .deployers import DEPLOYERS
from .stakes import stake_of
from .table import traits_of


def effects_of(inventory: Inventory, world: World, change: Change) -> Iterator[Effect | Unread]:
    match change:
        case Edit():
            yield from _edited(inventory, world, change)
        case Removal():
            yield from removals.effects(inventory, world, change)
        case Remount():
            yield from workloads.abandoned(inventory, world, change)
        case Group(whole, changes, doubt, fate, upgrade):
            found = [each for inner in changes for each in effects_of(inventory, world, inner)]
            effects, caveats = (
                [e for e in found if isinstance(e, Effect)],
                (doubt,) if doubt else (),
            )
            yield from (each for each in found if isinstance(each, Unread))
            yield from (replace(e, upgrade=upgrade, caveats=caveats) for e in effects)
            if doubt and not effects:
                yield Effect(fate, doubt, (stake_of(whole, whole.recorded),), upgrade)


def _edited(inventory: Inventory, world: World, edit: Edit) -> Iterator[Effect | Unread]:
    target, traits = edit.target, traits_of(edit.target.ref.kind)
    if (deployer := DEPLOYERS.get(target.ref.kind)) and not edit.tentative:
        for cause in [*deployer.reinstalls(edit.declared_before, edit.declared)][:1]:
            yield from removals.effects(inventory, world, Removal(Fate.DELETED, cause, (target,)))
    # With claims of its own, a replacement could well carry the edit out.
    if traits.edited is None or (edit.tentative and traits.claims):
        return
    needed = not edit.in_state or traits.needs_live(target.recorded, edit.declared)
    current = yield from look(world, target, needed=needed)
    if current and "spec" in current and inventory.holds_data(target.ref.kind, current):
        cluster, stake = Cluster(inventory, world, target), stake_of(target, current)
        for found in traits.edited(Comparison(cluster, stake, current, edit)):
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
