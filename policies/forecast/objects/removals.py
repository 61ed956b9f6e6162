"""What is lost when objects are deleted: they themselves, and all that the cluster takes along."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from ...model import paths
from ...model.causes import Cascade, NoLongerIgnored, NotKnown, OwnerReplaced
from ...model.changes import Edit, KubeObject, Removal, look, object_of
from ...model.effects import Effect, Fate, Stake, Unread
from ...model.inventory import Inventory
from ...model.kinds import RELEASE, is_auto_named
from ...model.resources import Deployed
from ...model.steps import Replacement
from ...model.values import Props, text_at
from ...model.world import World, same_server
from .comparison import Comparison
from .stakes import stake_of
from .table import Claims, traits_of

Stakes = Generator[Unread, None, list[Stake]]


def effects(inventory: Inventory, world: World, change: Removal) -> Iterator[Effect | Unread]:
    fate, cause, plan = change.fate, change.cause, change.replacement
    claims = traits_of(plan.old.kind).claims if plan and plan.same_name else None
    before = plan.old.outputs if plan else {}
    itself = next((item for item in change.targets if plan and item.entry is plan.old), None)
    if itself and claims and fate is Fate.REPLACED:
        before = (yield from look(world, itself, needed=False)) or before
    found = plan and claims and claims.found_again(before, plan.new.props)
    if isinstance(found, NotKnown):
        fate, cause = Fate.UNDECIDED, found
    comes_back = bool(plan and plan.delete_first and found is True)
    if change.successor:
        comes_back = yield from _is_succeeded(world, change.targets[0], change.successor)
    certain = fate is not Fate.UNDECIDED

    own: list[Stake] = []
    for item in change.targets:
        own += yield from _lost(inventory, world, item, certain, comes_back)
    stakes = [*own]
    for item in change.dependents:
        same_name = bool(item.entry and not is_auto_named(item.urn, item.entry.inputs))
        stakes += yield from _lost(inventory, world, item, certain, same_name)
    if plan and fate is Fate.REPLACED and not own:
        cause = Cascade(plan.old.label, cause)
    elif plan and fate is Fate.REPLACED and plan.old.kind and own[0].urn != plan.old.urn:
        cause = OwnerReplaced(plan.old.label, cause)
    if stakes and (certain or not change.in_result):
        yield Effect(fate, cause, _distinct(stakes), in_result=change.in_result)
    reattached = comes_back and not (own or change.in_result)
    if plan and claims and reattached and inventory.is_guarded(plan.old):
        yield from _reattached(plan, claims, before)


def _reattached(plan: Replacement, claims: Claims, before: Props) -> Iterator[Effect]:
    old, new = object_of(plan.old), plan.new
    edit = Edit(old, plan.old.inputs, new.props, new.ignore_changes)
    comparison = Comparison(stake_of(old, before), before, edit)
    yield from claims.recreated(comparison)
    # A resource that was deleted ahead is shown with the inputs that it is created with.
    hidden = (p for p in new.ignore_changes for field in claims.naming if paths.overlaps(p, field))
    if not isinstance(plan.cause, Cascade) and (pattern := next(hidden, None)):
        yield comparison.effect(Fate.UNDECIDED, NoLongerIgnored(pattern))


def _is_succeeded(
    world: World, item: KubeObject, successor: Props
) -> Generator[Unread, None, bool]:
    claims, current = traits_of(item.ref.kind).claims, (yield from look(world, item, needed=False))
    return bool(claims and current and claims.found_again(current, successor) is True)


def _lost(
    inventory: Inventory, world: World, item: KubeObject, ask: bool, comes_back: bool
) -> Stakes:
    """The guarded objects lost with `item`, itself first.

    `comes_back`: it is deleted first, and then created so that it finds its claims again.
    """
    kind = item.ref.kind
    if kind == RELEASE:
        return (yield from _uninstalled(inventory, world, item))
    # Of a Release's object, the state may have no more than the name.
    guarded = not item.entry or inventory.holds_data(kind, item.recorded)
    at_risk = guarded or any(_taken_along(inventory, world, item, item.recorded, False))
    if not (at_risk or kind in inventory.kinds):
        return []
    current = yield from look(world, item if ask else replace(item, settings=None), needed=at_risk)
    if current is None:
        return []
    guarded, orphans = guarded or inventory.holds_data(kind, current), item.orphans(current)
    along = [*_taken_along(inventory, world, item, current, orphans)]
    own, claims = stake_of(item, current), traits_of(kind).claims
    if claims and (orphans or claims.stay(current)):
        own, guarded = replace(own, leaves_claims=True), guarded and not comes_back
    return [own, *along] if guarded else along


def _uninstalled(inventory: Inventory, world: World, release: KubeObject) -> Stakes:
    contents, along = [], list[Stake]()
    for part in release.parts:
        if current := (yield from look(world, part)):
            traits = traits_of(part.ref.kind)
            facts = ", ".join(traits.facts(current))
            if traits.claims and "spec" in current:
                facts = f"{'abandons' if traits.claims.stay(current) else 'deletes'} its claims"
            contents.append(f"{part.ref} ({facts})" if facts else f"{part.ref}")
            along += _taken_along(inventory, world, part, current, False)
    return [replace(stake_of(release, {}), contents=tuple(contents)), *along] if contents else []


def _taken_along(
    inventory: Inventory, world: World, root: KubeObject, manifest: Props, orphans: bool
) -> Iterator[Stake]:
    """What the cluster deletes with `root`, whatever the state says about retaining it."""
    holder, settings_of = root.holder, inventory.state.settings_of
    settings = settings_of(holder) if holder else root.settings or {}

    def is_there(r: Deployed) -> bool:
        same = holder is not None and r.provider == holder.provider
        return same or bool(same_server(world, settings, settings_of(r)))

    uid = root.entry.uid if root.entry else text_at(manifest, "metadata", "uid")
    found, pending = {holder}, [(root.ref, manifest, "" if orphans else uid)]
    while pending:
        ref, parent, uid = pending.pop()
        inside = filter(is_there, traits_of(ref.kind).contains(inventory, ref, parent))
        owned = (r for r in inventory.by_owner.get(uid or None, ()) if r not in root.disowned)
        for r in (*owned, *inside):
            if r not in found:
                found.add(r)
                pending.append((r.ref, r.outputs, r.uid))
                stake = stake_of(object_of(r), r.outputs)
                contents = (
                    tuple(f"{ref}" for ref in inventory.named_in_release(r)) or stake.contents
                )
                yield replace(stake, contents=contents, beyond_release=not root.entry)


def _distinct(stakes: Iterable[Stake]) -> tuple[Stake, ...]:
    first: dict[str, Stake] = {}
    return tuple(stake for stake in stakes if first.setdefault(stake.token, stake) is stake)
