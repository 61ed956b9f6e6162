"""A Patch sets fields of an object that it does not own, and gives them up when it is deleted."""

from collections.abc import Container, Iterable
from dataclasses import replace

from ...model import lock
from ...model.changes import Edit, KubeObject, ServerSideApply
from ...model.inventory import Inventory
from ...model.kinds import FIXED_MANAGER, RENDER_TO, ObjectRef, in_namespace
from ...model.resources import Entry, Proposed, State
from ...model.values import Props, get, text_at
from ...model.world import World
from .diff import after_refresh
from .field_managers import uses_server_side_apply
from .identity import entries_with_same_object
from .progress import Progress


def edit_when_applied(
    progress: Progress, world: World, old: Entry | None, new: Proposed
) -> Edit | None:
    """Returns the edit that a new or changed Patch makes, or None if that cannot affect data."""
    if new.kind is None or new.kind not in progress.inventory.guarded_kinds:
        return None
    name = text_at(new.props, "metadata", "name")
    declared_before = old.inputs if old else {}
    sets_what_matters = _sets_spec_or_lock(new.props) or _sets_spec_or_lock(declared_before)
    if not name or not sets_what_matters or new.provider_config.get(RENDER_TO):
        return None

    patched = next(iter(entries_with_same_object(progress, world, new)), None)
    if patched:
        ref = patched.ref
        # The engine refreshes before any step, and the object's own resource may register after
        # this Patch has changed it. So read it now. The world remembers the answer.
        after_refresh(progress, world, patched)
    else:
        namespace = text_at(new.props, "metadata", "namespace")
        ref = in_namespace(ObjectRef(new.kind, namespace, name), "default")

    earlier = _maybe_in_same_cluster(world, progress.applied.get(ref, ()), new.provider_config)
    departing = _managers_of(progress.state, earlier) | {old.field_manager if old else ""}
    api_version = new.props.get("apiVersion") or declared_before.get("apiVersion")
    target = KubeObject(new.urn, ref, None, {"apiVersion": api_version}, new.provider_config)
    return Edit(
        target=_with_state(progress.inventory, target, patched, old),
        declared_before=declared_before,
        declared=new.props,
        ignored=new.ignore_changes,
        server_side_apply=ServerSideApply(departing, tuple(earlier)),
    )


def edit_when_deleted(
    progress: Progress,
    world: World,
    old: Entry,
    deleted_with_it: Container[str],
    new_patch: Proposed | None,
) -> Edit | None:
    """Returns the edit that deleting an entry makes, if it is a Patch of a guarded kind.

    The fields that only its manager owns go back to their defaults. `deleted_with_it` has the URNs
    that are deleted at the same time. `new_patch` is its replacement, if that is applied first.
    Provider: `Deletion` in await/await.go.
    """
    if not _is_patch_of_data(progress, old) or deletes_its_target(progress, old):
        return None
    inventory = progress.inventory
    provider_config = progress.provider_config_for(old)

    namesakes = inventory.by_name.get((old.kind, old.ref.name), ())
    patched = next((e for e in namesakes if _is_same_object(progress.state, world, e, old)), None)
    departing = {old.field_manager}
    for other in inventory.by_ref[old.ref]:
        is_deleted = other.urn in deleted_with_it and not other.retain_on_delete
        if is_deleted and _is_same_object(progress.state, world, other, old):
            departing.add(other.field_manager)

    applied = list(progress.applied.get(old.ref, ()))
    if new_patch:
        applied.append(new_patch)
    # What another Patch has applied under one of those managers is given up as well.
    earlier = [
        each
        for each in _maybe_in_same_cluster(world, applied, provider_config)
        if get(each.props, *FIXED_MANAGER) not in departing
    ]
    apply = ServerSideApply(_managers_of(progress.state, earlier) | departing, tuple(earlier))

    manifest = {"apiVersion": old.inputs.get("apiVersion")}
    target = KubeObject(old.urn, old.ref, None, manifest, provider_config)
    return Edit(
        target=_with_state(inventory, target, patched, old),
        declared_before=old.inputs,
        declared={},
        server_side_apply=apply,
        removed_patch=old.urn,
    )


def deletes_its_target(progress: Progress, entry: Entry) -> bool:
    """True for a Patch of a guarded kind whose deletion deletes the whole object.

    The provider does that when server-side apply is off. Provider: `Deletion` in await/await.go.
    """
    if not _is_patch_of_data(progress, entry):
        return False
    return not uses_server_side_apply(progress.run, progress.provider_config_for(entry))


def _is_patch_of_data(progress: Progress, entry: Entry) -> bool:
    """True for a Patch of a guarded kind that is in force in a cluster."""
    if not entry.is_patch or entry.kind not in progress.inventory.guarded_kinds:
        return False
    if entry.external or entry.pending_replacement:
        return False
    return not progress.provider_config_for(entry).get(RENDER_TO)


def _sets_spec_or_lock(inputs: Props) -> bool:
    return bool(inputs.get("spec") or get(inputs, *lock.LABEL))


def _with_state(
    inventory: Inventory, target: KubeObject, patched: Entry | None, patch: Entry | None
) -> KubeObject:
    """Returns the target of a Patch, with what the state has on it.

    `patched` is the object's own entry, if the stack has one. `patch` is the entry of the Patch.
    """
    entry = patched or patch
    if entry is None:
        return target
    entries = inventory.with_patches(entry)
    return replace(
        target,
        urn=patched.urn if patched else target.urn,
        declared_by=patched,
        last_known={**entries[-1].outputs, **target.last_known},
        source_inputs=[each.inputs.get("spec") for each in entries],
    )


def _maybe_in_same_cluster(
    world: World, resources: Iterable[Proposed], provider_config: Props
) -> list[Proposed]:
    return [
        each for each in resources if world.may_share_cluster(each.provider_config, provider_config)
    ]


def _is_same_object(state: State, world: World, one: Entry, other: Entry) -> bool:
    if one.ref != other.ref:
        return False
    if one.uid and one.uid == other.uid:
        return True
    return world.may_share_cluster(state.provider_config_of(one), state.provider_config_of(other))


def _managers_of(state: State, resources: Iterable[Proposed]) -> frozenset[str]:
    """Returns the field managers that these resources had before this run."""
    entries = [state.match(resource) for resource in resources]
    return frozenset(entry.field_manager for entry in entries if entry)
