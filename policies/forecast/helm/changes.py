"""A step on a Release becomes changes to its objects. Other steps are one object each."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import NotAnswered
from ...model.changes import Change, Edit, Group, KubeObject, Remount, Removal, object_of
from ...model.effects import Fate, Unread
from ...model.inventory import Inventory
from ...model.kinds import RELEASE
from ...model.run import Run
from ...model.steps import Delete, Deploy, Patch, Rollout, Step, Unclear, Update
from ...model.world import World
from . import deploy, records, uninstall


def changes_of(
    inventory: Inventory, run: Run, world: World, step: Step
) -> Iterator[Change | Unread]:
    match step:
        case Deploy():
            yield from deploy.changes(inventory, run, world, step)
        case Update(old, new, settings):
            is_made_again = old.pending_replacement and not old.is_patch
            if inventory.may_lose(old.kind) and (inventory.owns_object(old) or is_made_again):
                target = replace(
                    object_of(old, settings), recorded=inventory.views(old)[-1].outputs
                )
                edit = Edit(target, old.inputs, new.props, new.ignore_changes, in_state=True)
                yield replace(edit, tentative=step.tentative, apply=step.apply)
        case Rollout(old, new, settings):
            yield Remount(replace(object_of(old, settings), recorded=old.inputs), new.props)
        case Patch():
            yield _patched(inventory, step)
        case Delete(cause, _, patches):
            yield from _removal(inventory, world, step)
            for patch in () if step.undecided or isinstance(cause, NotAnswered) else patches:
                edit = _patched(inventory, patch)
                target = replace(edit.target, settings=None) if step.done else edit.target
                yield replace(edit, target=target, in_result=step.in_result)
        case Unclear(old, cause):
            named = inventory.named_in_release(old)
            yield Group(
                replace(
                    object_of(old), parts=records.Helm(inventory, world, old, None).parts(named)
                ),
                doubt=cause,
            )


def _patched(inventory: Inventory, step: Patch) -> Edit:
    old, new, holder = step.old, step.new, step.holder
    before, declared = old.inputs if old else {}, new.props if new else {}
    views = inventory.views(entry) if (entry := holder or old) else []
    api_version = declared.get("apiVersion") or before.get("apiVersion")
    recorded = {**(views[-1].outputs if views else {}), "apiVersion": api_version}
    specs = [r.inputs.get("spec") for r in views]
    urn = holder.urn if holder else step.urn
    target = KubeObject(urn, step.target, holder, recorded, step.settings, specs)
    edit = Edit(target, before, declared, apply=step.apply, by_chance=step.by_chance)
    return replace(edit, ignored=new.ignore_changes) if new else replace(edit, given_up=step.urn)


def _removal(inventory: Inventory, world: World, step: Delete) -> Iterator[Change | Unread]:
    plan, ahead = step.replacement, set(step.dependents)
    targets, dependents = list[KubeObject](), list[KubeObject]()
    for entry, settings in step.entries.items():
        item = replace(object_of(entry, None if step.done else settings), disowned=step.disowned)
        if entry.kind == RELEASE:
            parts = yield from uninstall.deleted(
                records.Helm(inventory, world, entry, settings), step
            )
            item = replace(item, parts=parts)
        # What a provider manages goes with it, whether or not it is also deleted ahead.
        follows = entry in ahead and plan and entry.provider_urn != plan.old.urn
        (dependents if follows else targets).append(item)
    fate = Fate.UNDECIDED if step.undecided else Fate.REPLACED if plan else Fate.DELETED
    fate = Fate.UNCHECKED if isinstance(step.cause, NotAnswered) else fate
    removal = Removal(fate, step.cause, tuple(targets), plan, tuple(dependents), step.in_result)
    yield replace(removal, going=step.going)
