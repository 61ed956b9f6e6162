"""A step on a Release becomes changes to its objects. Other steps are one object each."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import NotKnown
from ...model.changes import Change, Edit, Group, KubeObject, Removal, object_of
from ...model.effects import Fate, Unread
from ...model.inventory import Inventory
from ...model.kinds import RELEASE
from ...model.run import Run
from ...model.steps import Delete, Patch, Step, Unclear, Update
from ...model.world import World
from . import records, uninstall, upgrade


def changes_of(
    inventory: Inventory, run: Run, world: World, step: Step
) -> Iterator[Change | Unread]:
    match step:
        case Update(old) if old.kind == RELEASE:
            yield from () if step.by_create else upgrade.changes(inventory, run, world, step)
        case Update(old, new, settings):
            if inventory.is_guarded(old):
                target = object_of(old, settings)
                yield Edit(target, old.inputs, new.props, new.ignore_changes, True, step.tentative)
        case Patch(old, new, ref, holder):
            seen = old if old and old.ref == ref else holder
            recorded = {**(seen.outputs if seen else {}), "apiVersion": new.props.get("apiVersion")}
            specs = [r.inputs.get("spec") for r in (old, holder) if r]
            target = KubeObject((holder or new).urn, ref, holder, recorded, new.settings, specs)
            yield Edit(target, {}, new.props, new.ignore_changes)
        case Delete():
            yield from _removal(inventory, world, step)
        case Unclear(old, cause):
            named = inventory.named_in_release(old) if isinstance(cause, NotKnown) else {}
            yield Group(replace(object_of(old), parts=records.parts(old, named)), doubt=cause)


def _removal(inventory: Inventory, world: World, step: Delete) -> Iterator[Change | Unread]:
    plan, ahead = step.replacement, set(step.dependents)
    targets, dependents = list[KubeObject](), list[KubeObject]()
    for entry, settings in step.entries.items():
        item = object_of(entry, None if step.done else settings)
        if entry.kind == RELEASE:
            parts = yield from uninstall.deleted(inventory, world, entry, step)
            item = replace(item, parts=parts)
        # What a provider manages goes with it, whether or not it is also deleted ahead.
        follows = entry in ahead and plan and entry.provider_urn != plan.old.urn
        (dependents if follows else targets).append(item)
    fate = Fate.UNDECIDED if step.undecided else Fate.REPLACED if plan else Fate.DELETED
    yield Removal(fate, step.cause, tuple(targets), plan, tuple(dependents), step.in_result)
