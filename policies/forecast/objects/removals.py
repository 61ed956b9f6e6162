"""What is lost when objects are deleted: they themselves, and all that the cluster takes along."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from ...model.causes import Cascade, NotKnown, OwnerReplaced
from ...model.changes import Edit, KubeObject, Removal, look, object_of
from ...model.effects import Effect, Fate, Stake, Unread
from ...model.inventory import Inventory
from ...model.kinds import RELEASE, is_auto_named
from ...model.resources import Deployed
from ...model.world import World, same_server
from .comparison import Comparison
from .stakes import stake_of
from .table import traits_of

Stakes = Generator[Unread, None, list[Stake]]


def effects(inventory: Inventory, world: World, change: Removal) -> Iterator[Effect | Unread]:
    fate, cause, plan = change.fate, change.cause, change.replacement
    claims = traits_of(plan.old.kind).claims if plan and plan.same_name else None
    found = plan and claims and claims.found_again(plan.old.outputs, plan.new.props)
    if isinstance(found, NotKnown):
        fate, cause = Fate.UNDECIDED, found
    comes_back = bool(plan and plan.delete_first and found is True)
    certain = fate is not Fate.UNDECIDED

    own: list[Stake] = []
    for item in change.targets:
        own += yield from _lost(inventory, world, item, certain, comes_back)
    stakes = [*own]
    for item in change.dependents:
        same_name = bool(item.entry and not is_auto_named(item.urn, item.entry.inputs))
        stakes += yield from _lost(inventory, world, item, certain, same_name)
    if plan and certain and not own:
        cause = Cascade(plan.old.label, cause)
    elif plan and certain and plan.old.kind and own[0].urn != plan.old.urn:
        cause = OwnerReplaced(plan.old.label, cause)
    if stakes and (certain or not change.in_result):
        yield Effect(fate, cause, _distinct(stakes), in_result=change.in_result)
    reattached = comes_back and not (own or change.in_result)
    if plan and claims and reattached and inventory.is_guarded(plan.old):
        old, new = object_of(plan.old), plan.new
        edit = Edit(old, plan.old.inputs, new.props, new.ignore_changes)
        yield from claims.recreated(Comparison(stake_of(old, old.recorded), old.recorded, edit))


def _lost(
    inventory: Inventory, world: World, item: KubeObject, ask: bool, comes_back: bool
) -> Stakes:
    """The guarded objects lost with `item`, itself first.

    `comes_back`: it is deleted first, and then created so that it finds its claims again.
    """
    if item.ref.kind == RELEASE:
        return (yield from _uninstalled(world, item))
    along = [*_taken_along(inventory, world, item.entry)] if item.entry else []
    guarded = not item.entry or inventory.is_guarded(item.entry)
    if not guarded and not along:
        return []
    current = yield from look(world, item if ask else replace(item, settings=None))
    if current is None:
        return []
    own, claims = stake_of(item, current), traits_of(item.ref.kind).claims
    if claims and claims.stay(current):
        own, guarded = replace(own, leaves_claims=True), guarded and not comes_back
    return [own, *along] if guarded else along


def _uninstalled(world: World, release: KubeObject) -> Stakes:
    contents = []
    for part in release.parts:
        if current := (yield from look(world, part)):
            traits = traits_of(part.ref.kind)
            facts = ", ".join(traits.facts(current))
            if traits.claims and "spec" in current:
                facts = f"{'abandons' if traits.claims.stay(current) else 'deletes'} its claims"
            contents.append(f"{part.ref} ({facts})" if facts else f"{part.ref}")
    return [replace(stake_of(release, {}), contents=tuple(contents))] if contents else []


def _taken_along(inventory: Inventory, world: World, root: Deployed) -> Iterator[Stake]:
    """What the cluster deletes with `root`, whatever the state says about retaining it."""
    found, pending, settings_of = {root}, [root], inventory.state.settings_of
    while pending:
        parent = pending.pop()
        inside = traits_of(parent.kind).contains(inventory, parent)
        for r in (*inventory.by_owner.get(parent.uid, ()), *inside):
            if r not in found and (
                r.provider == root.provider or same_server(world, settings_of(root), settings_of(r))
            ):
                found.add(r)
                pending.append(r)
                stake = stake_of(object_of(r), r.outputs)
                named = tuple(f"{ref}" for ref in inventory.named_in_release(r))
                yield replace(stake, contents=named or stake.contents)


def _distinct(stakes: Iterable[Stake]) -> tuple[Stake, ...]:
    first: dict[str, Stake] = {}
    return tuple(stake for stake in stakes if first.setdefault(stake.token, stake) is stake)
