"""The effect of a removal: its fate and its cause. `sweep.py` finds what is lost."""

from collections.abc import Generator, Iterable, Iterator

from ...model import paths
from ...model.causes import (
    Cascade,
    LegacyMove,
    NoLongerIgnored,
    NotKnown,
    OwnerReplaced,
    ProviderChanged,
)
from ...model.changes import Edit, KubeObject, Removal, look, object_of
from ...model.effects import Effect, Fate, Harm, Stake, Unread
from ...model.inventory import Inventory
from ...model.kinds import is_auto_named
from ...model.steps import Replacement
from ...model.values import Props
from ...model.world import World, same_server
from .cluster import Cluster
from .comparison import Comparison
from .stakes import stake_of
from .sweep import Sweep
from .table import Claims, traits_of


def effects(inventory: Inventory, world: World, change: Removal) -> Iterator[Effect | Unread]:
    fate, cause, plan = change.fate, change.cause, change.replacement
    claims = traits_of(plan.old.kind).claims if plan and plan.same_name else None
    before = plan.old.outputs if plan else {}
    itself = next((item for item in change.targets if plan and item.entry is plan.old), None)
    if itself and claims and fate is Fate.REPLACED:
        before = (yield from look(world, itself, needed=False)) or before
    found = plan and plan.same_name and (not claims or claims.found_again(before, plan.new.props))
    if isinstance(found, NotKnown):
        fate, cause = Fate.UNDECIDED, found
    comes_back = bool(plan and plan.delete_first and found is True)
    if plan and _may_move_to_another_cluster(inventory, world, plan):
        comes_back = False
    if change.successor:
        comes_back = yield from _is_succeeded(world, change.targets[0], change.successor)
    sweep = Sweep(inventory, world, change, asks=fate is not Fate.UNDECIDED)

    own: list[Stake] = []
    for item in change.targets:
        own += yield from sweep.lost(item, comes_back=comes_back and (item is itself or not plan))
    stakes = [*own]
    for item in change.dependents:
        same_name = bool(item.entry and not is_auto_named(item.urn, item.entry.inputs))
        stakes += yield from sweep.lost(item, comes_back=same_name)
    stakes = sorted(_distinct(stakes), key=lambda stake: -stake.harm)
    if plan and fate is Fate.REPLACED and stakes and stakes[0] not in own:
        cause = Cascade(plan.old.label, cause)
    elif (
        plan
        and fate is Fate.REPLACED
        and plan.old.kind
        and stakes
        and stakes[0].urn != plan.old.urn
    ):
        cause = OwnerReplaced(plan.old.label, cause)
    harm = stakes[0].harm if stakes else Harm.NONE
    if harm is Harm.LOST and (sweep.asks or not change.in_result):
        yield Effect(fate, cause, tuple(stakes), in_result=change.in_result)
    elif harm is Harm.LEFT and fate in (Fate.DELETED, Fate.REPLACED):
        yield Effect(Fate.ABANDONED, cause, tuple(stakes), in_result=change.in_result)
    reattached = comes_back and not (own or change.in_result)
    if plan and claims and reattached and inventory.is_guarded(plan.old):
        yield from _reattached(Cluster(inventory, world, object_of(plan.old)), plan, claims, before)


def _may_move_to_another_cluster(inventory: Inventory, world: World, plan: Replacement) -> bool:
    """True if the replacement is for a new provider, which is not known to have the same server.

    A StatefulSet that is recreated there does not find its claims, though it keeps its name.
    """
    if not isinstance(plan.cause, ProviderChanged | LegacyMove):
        return False
    return not same_server(world, inventory.state.settings_of(plan.old), plan.new.settings)


def _reattached(
    cluster: Cluster, plan: Replacement, claims: Claims, before: Props
) -> Iterator[Effect]:
    old, new = cluster.item, plan.new
    edit = Edit(old, plan.old.inputs, new.props, new.ignore_changes)
    comparison = Comparison(cluster, stake_of(old, before), before, edit)
    yield from claims.recreated(comparison)
    # A resource that was deleted ahead is shown with the inputs that it is created with.
    hidden = (p for p in new.ignore_changes for field in claims.naming if paths.overlaps(p, field))
    if not isinstance(plan.cause, Cascade) and (pattern := next(hidden, None)):
        yield comparison.effect(Fate.UNDECIDED, NoLongerIgnored(pattern))


def _is_succeeded(
    world: World, item: KubeObject, successor: Props
) -> Generator[Unread, None, bool]:
    claims, current = traits_of(item.ref.kind).claims, (yield from look(world, item, needed=False))
    return bool(current and (not claims or claims.found_again(current, successor) is True))


def _distinct(stakes: Iterable[Stake]) -> tuple[Stake, ...]:
    first: dict[str, Stake] = {}
    return tuple(stake for stake in stakes if first.setdefault(stake.token, stake) is stake)
