"""The steps for one resource, at the moment when the engine asks about it."""

from collections.abc import Iterator
from dataclasses import replace

from ...model import causes as c
from ...model import paths
from ...model.differences import changed_values
from ...model.errors import SealedError
from ...model.kinds import RELEASE, RENDER_TO, STACK_TYPE, ObjectRef, is_patch
from ...model.resources import Deployed, Proposed
from ...model.steps import Patch, Replacement, Step, Unclear, Update
from ...model.values import get, list_at, text_at
from ...model.world import World
from . import planned, replacement
from .deletes import delete, for_replacement, is_spared, outermost_first
from .diff import object_differences
from .identity import holders, missing_component
from .known import Decision, Known
from .secrets import paths_read


def decide(known: Known, world: World, new: Proposed) -> Decision:
    if new.type == STACK_TYPE:
        return Decision(tuple(_left_pending(known)))
    # The engine acts on providers whether or not they are targeted.
    if ":providers:" not in new.type and not known.targets.includes(new.urn):
        return Decision()
    old = known.state.match(new)
    if old and planned.is_harmless(new):
        return Decision()
    if old is None or old.external or old.pending_replacement:
        return Decision(tuple(_created(known, world, old, new)))
    if old not in known.inventory.watched or not old.custom:
        return Decision(tuple(_patched(known, world, old, new)))
    try:
        plan = (planned if new.planned else replacement).decide(known, world, old, new)
    except SealedError:
        worst = for_replacement(known, Replacement(old, new, c.NotKnown("a secret"), True, False))
        return replace(_kept(known, world, old, new), at_worst=(worst,))
    return _replaced(known, world, plan) if plan else _kept(known, world, old, new)


def _left_pending(known: Known) -> Iterator[Step]:
    """The old halves of replacements that an earlier update did not get to delete."""
    for entry in outermost_first(r for r in known.state.resources if r.pending_delete):
        if entry in known.inventory.watched and known.targets.includes(entry.urn):
            yield delete(known, c.Interrupted(entry.urn), [entry])


def _created(known: Known, world: World, old: Deployed | None, new: Proposed) -> Iterator[Step]:
    """A create adopts an object that exists, and the delete of its old URN then removes it."""
    if is_patch(new.type):
        yield from _patched(known, world, None, new)
        return
    for holder in holders(known, world, new):
        if holder is old or holder.pending_delete:
            continue
        stays = holder.urn in known.continued or not known.targets.includes(holder.urn)
        if stays or is_spared(known, holder):
            yield Update(holder, new, known.settings_for(holder), by_create=True)
        else:
            cause = c.TakenOver(holder.urn, new.urn, missing_component(known, holder))
            yield delete(known, cause, [holder])


def _replaced(known: Known, world: World, plan: Replacement) -> Decision:
    old, new, first = plan.old, plan.new, for_replacement(known, plan)
    steps: list[Step] = [first]
    spared = is_spared(known, old) and not isinstance(plan.cause, c.ProviderChanged | c.LegacyMove)
    if is_patch(new.type) or not plan.same_name:
        steps += _created(known, world, old, new)
    elif spared or first.undecided:
        # A skipped delete leaves the object there for the create.
        settings = known.settings_for(old)
        steps.append(Update(old, new, settings, by_create=True, tentative=not spared))
    return Decision(tuple(steps), plan.cause, first.dependents)


def _kept(known: Known, world: World, old: Deployed, new: Proposed) -> Decision:
    if old.kind is None or is_patch(new.type):
        return Decision(tuple(_patched(known, world, old, new)))
    changed = _is_changed(known, old, new)
    applied = changed or known.run.refresh
    steps: list[Step] = [Update(old, new, known.settings_for(old), changed)] if applied else []
    if old.trigger is not None and not (old.protect or new.planned) and _hides_trigger(known, old):
        steps.append(Unclear(old, c.HiddenTrigger()))
    same_provider = new.provider is None or new.provider.urn == old.provider_urn
    return Decision(tuple(steps), unchanged=same_provider and new.is_configured and not applied)


def _patched(known: Known, world: World, old: Deployed | None, new: Proposed) -> Iterator[Step]:
    if not (is_patch(new.type) and new.kind in known.inventory.kinds and get(new.props, "spec")):
        return
    name, namespace = (text_at(new.props, "metadata", key) for key in ("name", "namespace"))
    applied = old is None or known.run.refresh or _is_changed(known, old, new)
    if applied and name and not new.settings.get(RENDER_TO):
        target = ObjectRef(new.kind, namespace or "default", name)
        holder = next(holders(known, world, new), None)
        yield Patch(old, new, holder.ref if holder else target, holder)


def _is_changed(known: Known, old: Deployed, new: Proposed) -> bool:
    """A value that is still encrypted counts as changed only where a verdict can depend on it."""
    if old.failed or new.planned or (old.kind == RELEASE and changed_values(old.inputs, new.props)):
        return True
    found = object_differences(old, new.props, new.ignore_changes)
    return any(not change.sealed for change in found) or any(
        paths.contains(path, change.path) or paths.contains(change.path, path)
        for change in found
        for path in paths_read(known.inventory, old)
    )


def _hides_trigger(known: Known, old: Deployed) -> bool:
    """The result shows a replacement by its field manager. A bare Namespace has none."""
    entries = list_at(old.outputs, "metadata", "managedFields")
    managed = any(text_at(entry, "manager").startswith("pulumi-kubernetes") for entry in entries)
    return not managed and known.inventory.is_guarded(old) and not is_spared(known, old)
