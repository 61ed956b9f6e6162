"""Which objects the provider is asked to delete when entries of the state go."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...model.causes import Cause, DiffFailed, InputUnknown, ProviderChanged
from ...model.changes import Edit, Removal, Replacement, object_of
from ...model.effects import Fate
from ...model.kinds import CRD, NAMESPACE, PROVIDER_TYPE, is_kubernetes
from ...model.resources import Entry
from ...model.values import Props, get, has_unknown, values_under
from ...model.world import World
from . import patches, providers
from .progress import Progress


@dataclass(frozen=True)
class DeleteStep:
    """Why and when the engine deletes some entries. What that does to objects is a `Removal`."""

    cause: Cause
    # The replacement that the deletion is a part of, if any.
    replacement: Replacement | None = None
    # The URNs that the program no longer has. They are known only in the result of the run.
    removed: frozenset[str] = frozenset()
    # True if only the result of the run shows the deletion.
    in_result: bool = False
    # True if the update has already carried it out.
    is_done: bool = False

    @property
    def delete_first(self) -> bool:
        """True for a delete-first replacement. Other deletions wait until the end of the run."""
        return self.replacement is not None and self.replacement.delete_first

    @property
    def fate(self) -> Fate:
        if isinstance(self.cause, InputUnknown):
            return Fate.UNDECIDED
        if isinstance(self.cause, DiffFailed):
            return Fate.UNCHECKED
        return Fate.REPLACED if self.replacement else Fate.DELETED

    def includes(self, urn: str) -> bool:
        """True for the URN of the replaced entry, and of each that the program no longer has."""
        return urn in self.removed or bool(self.replacement and self.replacement.old.urn == urn)


def changes_of_replacement(
    progress: Progress, world: World, step: DeleteStep, ahead: Sequence[Entry]
) -> list[Removal | Edit]:
    """Returns what is deleted for a replacement. `ahead` are the dependents that go before it.

    For a provider, that is the objects which it manages.
    """
    replacement = step.replacement
    assert replacement is not None
    entries = [replacement.old]
    if replacement.old.type == PROVIDER_TYPE:
        entries, cause = _replaced_with_provider(progress, world, replacement)
        step = replace(step, cause=cause)
    # What a provider manages goes with it in any case, and so does not count as a dependent.
    dependents = {entry for entry in ahead if entry.provider_urn != replacement.old.urn}
    return changes_of_delete(progress, world, step, [*entries, *ahead], dependents)


def changes_of_delete(
    progress: Progress,
    world: World,
    step: DeleteStep,
    entries: Iterable[Entry],
    dependents: Iterable[Entry] = (),
) -> list[Removal | Edit]:
    """Returns the removal of the entries' objects, followed by an edit for each Patch among them.

    `dependents` are those of `entries` that go only because they depend on a replaced resource.
    """
    dependents = set(dependents)
    entries = outermost_first(dict.fromkeys(entries))
    deleted = [entry for entry in entries if deletes_object(progress, entry, step)]
    no_longer_owned = _no_longer_owned(progress, step, deleted)
    objects = {}
    for entry in deleted:
        # Only a Kubernetes object can be read.
        provider_config = progress.provider_config_for(entry) if entry.kind else None
        item = object_of(entry, provider_config)
        objects[entry] = replace(item, no_longer_owned=no_longer_owned)
    removal = Removal(
        fate=step.fate,
        cause=step.cause,
        targets=tuple(objects[entry] for entry in deleted if entry not in dependents),
        replacement=step.replacement,
        dependents=tuple(objects[entry] for entry in deleted if entry in dependents),
        in_result=step.in_result,
        is_done=step.is_done,
        also_deletes=lambda urn: step.includes(urn) or urn in progress.replaced,
    )
    return [removal, *_edits_of_patches(progress, world, step, entries)]


def deletes_object(progress: Progress, entry: Entry, step: DeleteStep | None = None) -> bool:
    """True if deleting this entry deletes an object in a cluster, or a guarded cloud resource."""
    if _is_only_forgotten(progress, entry, step):
        return False
    if entry in progress.inventory.cloud_resources:
        return True
    return progress.inventory.owns_object(entry) or patches.deletes_its_target(progress, entry)


def outermost_first(entries: Iterable[Entry]) -> list[Entry]:
    """Sorts Namespaces and CRDs first, so that one finding names each with all that is in it."""
    return sorted(entries, key=lambda entry: (entry.kind != NAMESPACE, entry.kind != CRD))


def _is_only_forgotten(progress: Progress, entry: Entry, step: DeleteStep | None) -> bool:
    """True if the entry leaves the state, and its object stays in the cluster.

    That is so under `retainOnDelete`. It is also so under `deletedWith` a resource that is being
    deleted, since the engine then skips the provider. Pulumi: `isDeletedWith` in step.go.
    """
    if entry.retain_on_delete:
        return True
    other = progress.state.by_urn.get(entry.deleted_with)
    if other is None:
        return False
    # The object still goes if `deletedWith` names its owner, or a cloud resource like its cluster.
    if other.uid in entry.owner_uids or not (other.kind or is_kubernetes(other.type)):
        return False
    return _is_being_deleted(progress, other.urn, step)


def _is_being_deleted(progress: Progress, urn: str, step: DeleteStep | None) -> bool:
    """True if the engine has `urn` among its deletions at the moment of `step`."""
    is_part_of_it = step is not None and step.includes(urn)
    delete_first = step is not None and step.delete_first
    if urn in progress.deleted_first or (delete_first and is_part_of_it):
        return progress.run.cli.deleted_with_follows_replacements
    # The other deletions are yet to come, at the end of the run.
    if delete_first:
        return False
    # The engine drops an entry that it has deleted ahead from its deletions, when it recreates it.
    return is_part_of_it or (urn in progress.replaced and urn not in progress.deleted_ahead)


def _edits_of_patches(
    progress: Progress, world: World, step: DeleteStep, entries: Sequence[Entry]
) -> list[Edit]:
    """Returns what the Patches among deleted `entries` do to their objects by going."""
    if step.fate in (Fate.UNDECIDED, Fate.UNCHECKED):
        return []
    deleted = [entry for entry in entries if not _is_only_forgotten(progress, entry, step)]
    deleted_patches = [entry for entry in deleted if entry.is_patch]
    urns = {entry.urn for entry in deleted}

    replacement = step.replacement
    edits = []
    for patch in deleted_patches:
        new_patch = None
        if replacement and replacement.old is patch:
            is_applied_first = replacement.same_name and not replacement.delete_first
            new_patch = replacement.new if is_applied_first else None
        of_same_object = [other.urn for other in progress.inventory.by_ref.get(patch.ref, ())]
        deleted_with_it = [urn for urn in of_same_object if urn in urns or step.includes(urn)]
        edit = patches.edit_when_deleted(progress, world, patch, deleted_with_it, new_patch)
        if edit is None:
            continue
        if step.is_done:
            # The cluster no longer shows the object as it was before.
            edit = replace(edit, target=replace(edit.target, provider_config=None))
        edits.append(replace(edit, in_result=step.in_result))
    return edits


def _no_longer_owned(
    progress: Progress, step: DeleteStep, owners: Iterable[Entry]
) -> frozenset[Entry]:
    """Returns the entries that this run frees from one of `owners`, before it deletes that owner.

    An update that drops an owner reference is over before the deletions that end the run.
    """
    if step.delete_first:
        return frozenset()
    freed = set()
    for owner in owners:
        for owned in progress.inventory.by_owner.get(owner.uid, ()):
            new = progress.proposals.get(owned.urn)
            if new is None or progress.is_unchanged(owned.urn):
                continue
            if _may_name_owner(owned.inputs, owner) and not _may_name_owner(new.props, owner):
                freed.add(owned)
    return frozenset(freed)


def _may_name_owner(inputs: Props, owner: Entry) -> bool:
    references = get(inputs, "metadata", "ownerReferences")
    return has_unknown(references) or owner.uid in values_under(references, ("uid",))


def _replaced_with_provider(
    progress: Progress, world: World, replacement: Replacement
) -> tuple[list[Entry], Cause]:
    """Returns the watched entries that are replaced along with their provider, and why."""
    old, new = replacement.old, replacement.new
    dependents = progress.inventory.dependents.get(old.urn, ())
    managed = [entry for entry in dependents if progress.state.provider_of(entry) is old]
    if new.planned:
        if isinstance(replacement.cause, ProviderChanged) and new.urn == old.urn:
            return managed, replacement.cause
        # A saved plan has a step for each resource, and those that stay have been judged by now.
        return [e for e in managed if e.urn not in progress.registered], replacement.cause
    if replacement.delete_first:
        return managed, replacement.cause
    cause = providers.why_its_resources_follow(progress, world, old, new, replacement.cause)
    if cause is None:
        return [], replacement.cause
    return managed, cause
