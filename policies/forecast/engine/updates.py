"""What it does to the cluster when a resource is updated in place."""

from dataclasses import replace

from ...model.answers import Answer, Found, Gone, Unreadable
from ...model.causes import OwnerMissing
from ...model.changes import (
    Change,
    Edit,
    HelmDeploy,
    KubeObject,
    Removal,
    ServerSideApply,
    object_of,
)
from ...model.effects import Fate
from ...model.inventory import Inventory
from ...model.kinds import (
    RELEASE,
    RENDER_TO,
    ObjectRef,
    in_namespace,
    is_cluster_wide,
    manifest_kind,
)
from ...model.resources import Entry, Proposed
from ...model.values import Props, list_at, text_at
from ...model.world import Risk, World
from . import patches
from .deletes import deletes_object
from .field_managers import uses_server_side_apply
from .progress import Progress

_OWNERS = ("metadata", "ownerReferences")


def changes_of_update(progress: Progress, world: World, old: Entry, new: Proposed) -> list[Change]:
    """Returns the changes of a Kubernetes resource that is updated, and not replaced."""
    if new.is_patch:
        edit = patches.edit_when_applied(progress, world, old, new)
        return [edit] if edit else []
    provider_config = config_of_update(progress, old, new)
    if runs_helm(new):
        return [helm_deploy(progress, old, new, provider_config)]

    apply = None
    if old.field_manager and uses_server_side_apply(progress.run, provider_config):
        apply = ServerSideApply(frozenset({old.field_manager}), takes_over_kubectl=True)
    changes: list[Change] = []
    for edit in edits_in_place(progress.inventory, old, new, provider_config):
        changes.append(replace(edit, server_side_apply=apply))
    removal = _removal_for_missing_owners(progress, world, old, new)
    if removal:
        changes.append(removal)
    return changes


def config_of_update(progress: Progress, old: Entry, new: Proposed) -> Props:
    """Returns the config of the resource's new provider. While that is unknown, of the old one."""
    if new.provider and new.is_configured:
        return new.provider_config
    return progress.provider_config_for(old)


def edits_in_place(
    inventory: Inventory, old: Entry, new: Proposed, provider_config: Props
) -> list[Edit]:
    """Returns the edit that applies `new` to the object of `old`, if that may hold data."""
    is_created_again = old.pending_replacement and not old.is_patch
    has_object = inventory.owns_object(old) or is_created_again
    if not has_object or not inventory.kind_may_lose_data(old.kind):
        return []
    freshest = inventory.with_patches(old)[-1]
    target = replace(object_of(old, provider_config), last_known=freshest.outputs)
    return [Edit(target, old.inputs, new.props, new.ignore_changes, state_has_object=True)]


def runs_helm(new: Proposed) -> bool:
    return new.kind == RELEASE and not new.provider_config.get(RENDER_TO)


def helm_deploy(
    progress: Progress, old: Entry | None, new: Proposed, provider_config: Props
) -> HelmDeploy:
    """Returns the upgrade of the Release `old`, or with no `old` the install of `new`."""

    def departing_entries(ref: ObjectRef) -> list[KubeObject]:
        found = []
        for entry in progress.inventory.by_deleted_object.get(ref, ()):
            is_other_holder = entry is not old and progress.inventory.may_hold_data(entry)
            if is_other_holder and may_yet_be_deleted(progress, entry):
                found.append(object_of(entry, progress.provider_config_for(entry)))
        return found

    return HelmDeploy(old, new, provider_config, departing_entries, progress.secrets)


def may_yet_be_deleted(progress: Progress, entry: Entry) -> bool:
    """True if an entry has not registered so far, and its object is deleted if it never does."""
    if entry.urn in progress.registered or not progress.targets.deletes(entry.urn):
        return False
    return deletes_object(progress, entry)


def _removal_for_missing_owners(
    progress: Progress, world: World, old: Entry, new: Proposed
) -> Removal | None:
    """Returns a removal if the update leaves an object only with owners that do not exist.

    The garbage collector then deletes it, whatever retains it in the state. That happens with an
    owner in another namespace, for example.
    """
    owners = list_at(new.props, *_OWNERS)
    old_owners = list_at(old.inputs, *_OWNERS)
    if not owners or owners == old_owners or not progress.inventory.owns_object(old):
        return None
    # An owner that someone else has added stays, and keeps the object.
    if set(old.owner_uids) - {text_at(owner, "uid") for owner in old_owners}:
        return None

    item = object_of(old, progress.provider_config_for(old))
    failures = []
    for owner in owners:
        ref = in_namespace(_ref_of_owner(owner), old.ref.namespace)
        uid = text_at(owner, "uid")
        answer = _read_owner(progress, world, item, ref, owner)
        if isinstance(answer, Found):
            return None
        if isinstance(answer, Unreadable):
            is_in_state = any(entry.ref == ref for entry in progress.inventory.by_uid.get(uid, ()))
            failures.append((answer, Risk.UNLIKELY_LOSS if is_in_state else Risk.LOSS))
    for failure, risk in failures:
        world.record(item, failure, risk)
    if failures:
        return None
    return Removal(Fate.DELETED, OwnerMissing(_ref_of_owner(owners[0])), (item,))


def _ref_of_owner(owner: Props) -> ObjectRef:
    """Returns the object of an owner reference, which has no namespace."""
    return ObjectRef(manifest_kind(owner), "", text_at(owner, "name"))


def _read_owner(
    progress: Progress, world: World, item: KubeObject, ref: ObjectRef, owner: Props
) -> Answer[Props]:
    """Returns whether the garbage collector will find an owner of `item`, by its name and UID."""
    uid = text_at(owner, "uid")
    # In the next two cases nothing is read, and the owner counts as present.
    # A preview makes up a UID for an object that the update is yet to create.
    may_be_created = progress.run.preview and ref.kind in progress.created_kinds
    if may_be_created and uid not in progress.inventory.by_uid:
        return Found(owner)
    # The collector leaves an object alone if it cannot look its owner up.
    if not ref.name or not uid or not (ref.namespace or is_cluster_wide(ref.kind)):
        return Found(owner)
    answer = world.read(item.provider_config, text_at(owner, "apiVersion"), ref)
    if isinstance(answer, Found) and text_at(answer.value, "metadata", "uid") != uid:
        return Gone()
    return answer
