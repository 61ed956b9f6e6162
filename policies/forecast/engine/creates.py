"""What a create does to an object that is already there.

Under server-side apply a create does not fail on such an object: it adopts it. If the object's old
resource has left the program, the engine then deletes that resource, and the object with it.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...model.answers import Found
from ...model.causes import TakenOver
from ...model.changes import Change, Edit
from ...model.kinds import FIXED_MANAGER, RELEASE, STACK_TYPE
from ...model.resources import Entry, Proposed
from ...model.values import get, text_at
from ...model.world import World
from . import field_managers, patches, updates
from .deletes import DeleteStep, changes_of_delete
from .identity import entries_with_same_object, renamed_component
from .progress import Progress


def changes_of_create(
    progress: Progress, world: World, new: Proposed, old: Entry | None = None
) -> list[Change]:
    """Returns what creating `new` does to existing objects, other than that of its entry `old`."""
    if new.is_patch:
        edit = patches.edit_when_applied(progress, world, None, new)
        return [edit] if edit else []
    entries = entries_with_same_object(progress, world, new)
    if not entries:
        edit = _edit_outside_the_state(progress, world, new)
        return [edit] if edit else []
    changes: list[Change] = []
    for entry in entries:
        if entry is not old and not entry.pending_delete:
            changes += changes_of_adoption(progress, world, entry, new)
    return changes


def changes_of_adoption(
    progress: Progress, world: World, entry: Entry, new: Proposed
) -> Sequence[Change]:
    """Returns what happens to an entry's object when the new resource `new` names it too.

    If the entry stays, the object is only edited. Otherwise it is deleted at the end of the run.
    That is what happens when a resource is renamed without an alias.
    """
    if not updates.may_yet_be_deleted(progress, entry):
        provider_config = progress.provider_config_for(entry)
        return updates.edits_in_place(progress.inventory, entry, new, provider_config)
    parent = progress.state.by_urn.get(entry.parent)
    cause = TakenOver(
        old_urn=entry.urn,
        new_urn=new.urn,
        component=renamed_component(progress, entry),
        protected_parent=parent.urn if parent and parent.protect else "",
    )
    return changes_of_delete(progress, world, DeleteStep(cause), [entry])


def may_be_migrated(progress: Progress, entry: Entry) -> bool:
    """True if a state migration could have given the entry a new URN.

    To a policy that looks like an adoption. The engine runs a component's migrations on its
    descendants when it registers. Pulumi: `applyStateMigrations` in state_migration.go.
    """
    if not progress.run.cli.runs_state_migrations:
        return False
    parent = progress.state.by_urn.get(entry.parent)
    if parent is None or parent.type == STACK_TYPE:
        return False
    return parent.urn in progress.registered or may_be_migrated(progress, parent)


def is_migrated_in_update(world: World, entry: Entry, new: Proposed) -> bool:
    """True if the backend now has the entry under the URN of `new`.

    An update writes a migration to the state before it goes on.
    """
    answer = world.state()
    if not isinstance(answer, Found):
        return False
    entries = answer.value.by_urn
    return entry.urn not in entries and new.urn in entries and entries[new.urn].id == entry.id


def is_migrated_in_preview(entry: Entry, new: Proposed, result: Proposed) -> bool:
    """True if the `result` of `new` shows that it continues the entry, and is not being created.

    A preview writes no state, so that is the only sign of a migration.
    """
    if entry.kind == RELEASE:
        # An install is previewed with an unknown status.
        return bool(text_at(result.props, "status", "status"))
    if not entry.uid or get(result.props, "metadata", "uid") != entry.uid:
        return False
    # That no new field manager has appeared proves something only if a create would have added one.
    if not field_managers.has_pulumi_manager(entry):
        return False
    if not field_managers.create_would_show(new.props):
        return False
    return not field_managers.shows_a_create([entry], new.props, result.props)


def _edit_outside_the_state(progress: Progress, world: World, new: Proposed) -> Edit | None:
    """Returns the edit that a create makes if its object exists, and the state does not have it.

    A create can overwrite such an object by force, under the same field manager, or as an import.
    No policy is shown an import, so each create is judged as one. Pulumi follows an import with an
    update, which takes over the fields of kubectl.
    """
    if new.kind not in progress.inventory.guarded_kinds or not new.is_configured:
        return None
    edit = patches.edit_when_applied(progress, world, None, new)
    if edit is None or edit.server_side_apply is None:
        return None
    departing = edit.server_side_apply.departing_managers | {text_at(new.props, *FIXED_MANAGER)}
    apply = replace(edit.server_side_apply, departing_managers=departing, takes_over_kubectl=True)
    is_forced = field_managers.is_forced(progress.run, new)
    return replace(edit, server_side_apply=apply, is_probably_absent=not is_forced)
