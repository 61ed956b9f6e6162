"""The forecast for one resource, at the moment when the engine asks about it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..model.causes import (
    Cause,
    ForeignChange,
    HiddenTrigger,
    Interrupted,
    LegacyMove,
    ProviderChanged,
    TakenOver,
)
from ..model.effects import Effect, Fate
from ..model.errors import SealedError
from ..model.kinds import CLAIM, RELEASE, STACK_TYPE, is_patch
from ..model.resources import Deployed, Proposed
from ..model.values import list_at, text_at
from . import in_place, planned, providers, upgrades
from .consequences import consequences
from .identity import holders, missing_component
from .losses import destroyed, is_spared, outermost_first
from .replacement import Replacement, decide
from .scene import Scene
from .stakes import stake_of


@dataclass(frozen=True)
class Step:
    effects: tuple[Effect, ...] = ()
    # Why the resource is replaced, if it is.
    cause: Cause | None = None
    deleted_first: tuple[Deployed, ...] = ()
    unchanged: bool = False


def foresee(scene: Scene, new: Proposed) -> Step:
    if new.type == STACK_TYPE:
        return Step(tuple(_left_pending(scene)))
    # The engine acts on providers whether or not they are targeted.
    if ":providers:" not in new.type and not scene.targets.includes(new.urn):
        return Step()
    old = scene.state.match(new)
    if old and planned.is_harmless(new):
        return Step()
    if is_patch(new.type) and not _is_replaced_patch(scene, old, new):
        return Step(tuple(in_place.patched(scene, old, new)))
    if old is None or old.external or old.pending_replacement:
        return Step(tuple(_taken_over(scene, new, old)))
    if old not in scene.inventory.watched or not old.custom:
        return Step()
    if plan := _decided(scene, old, new):
        return _replaced(scene, old, new, plan)
    return _kept(scene, old, new)


def _decided(scene: Scene, old: Deployed, new: Proposed) -> Replacement | None:
    """A value that is still encrypted is in the way only if a replacement would lose something."""
    try:
        return (planned.decide if new.planned else decide)(scene, old, new)
    except SealedError:
        at_worst = Replacement(ForeignChange(), delete_first=True, same_name=False)
        if consequences(replace(scene, ask_cluster=False), old, new, at_worst).effects:
            raise
        return None


def _is_replaced_patch(scene: Scene, old: Deployed | None, new: Proposed) -> bool:
    """A Patch deletes nothing itself, but its replacement can cascade like any other."""
    if new.planned:
        return new.planned.replaces and old in scene.inventory.watched
    return old in scene.inventory.watched and old is not None and bool(decide(scene, old, new))


def _left_pending(scene: Scene) -> Iterator[Effect]:
    """The old halves of replacements that an earlier update did not get to delete."""
    pending = (r for r in scene.state.resources if r.pending_delete)
    for entry in outermost_first(r for r in pending if r in scene.inventory.watched):
        if scene.targets.includes(entry.urn) and (stakes := destroyed(scene, entry)):
            yield Effect(Fate.DELETED, Interrupted(entry.urn), stakes)


def _taken_over(scene: Scene, new: Proposed, old: Deployed | None) -> Iterator[Effect]:
    """A create adopts an object that exists, and the delete of its old URN then removes it."""
    for holder in holders(scene, new):
        if holder is old or holder.pending_delete:
            continue
        stays = holder.urn in scene.progress.continued or not scene.targets.includes(holder.urn)
        if stays or is_spared(scene, holder):
            yield from in_place.updated(scene, holder, new)
        elif stakes := destroyed(scene, holder):
            cause = TakenOver(holder.urn, new.urn, missing_component(scene, holder))
            yield Effect(Fate.DELETED, cause, stakes)


def _replaced(scene: Scene, old: Deployed, new: Proposed, plan: Replacement) -> Step:
    found = consequences(scene, old, new, plan)
    effects = found.effects
    if is_patch(new.type):
        effects += tuple(in_place.patched(scene, None, new))
    elif not plan.same_name:
        effects += tuple(_taken_over(scene, new, old))
    elif is_spared(scene, old) and not isinstance(plan.cause, ProviderChanged | LegacyMove):
        # The delete is skipped, so the create lands on the object that is there.
        effects += tuple(in_place.updated(scene, old, new))
    elif old.kind == CLAIM and effects and effects[0].fate is Fate.UNDECIDED:
        # A smaller size fails whichever way the unknown turns out.
        effects += tuple(e for e in in_place.updated(scene, old, new) if e.fate is Fate.SHRUNK)
    return Step(effects, plan.cause, found.deleted_first)


def _kept(scene: Scene, old: Deployed, new: Proposed) -> Step:
    if old.kind is None:
        return Step()
    changed = in_place.is_changed(scene, old, new) or (
        old.kind == RELEASE and upgrades.changes_values(old, new)
    )
    effects: list[Effect] = []
    if changed or scene.run.refresh:
        if old.kind == RELEASE:
            effects += upgrades.upgraded(scene, old, new, changed=changed)
        else:
            effects += in_place.updated(scene, old, new)
    hidden = old.trigger is not None and not (old.protect or new.planned)
    if hidden and _replacement_is_invisible(scene, old):
        effects.append(Effect(Fate.UNDECIDED, HiddenTrigger(), (stake_of(old, old.outputs),)))
    same_provider = new.provider is None or new.provider.urn == old.provider_urn
    quiet = same_provider and providers.is_configured(new) and not (changed or scene.run.refresh)
    return Step(tuple(effects), unchanged=quiet)


def _replacement_is_invisible(scene: Scene, old: Deployed) -> bool:
    """The result shows a replacement by its field manager. A bare Namespace has none."""
    entries = list_at(old.outputs, "metadata", "managedFields")
    managed = any(text_at(entry, "manager").startswith("pulumi-kubernetes") for entry in entries)
    return not managed and scene.inventory.is_guarded(old) and not is_spared(scene, old)
