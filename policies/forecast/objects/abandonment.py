"""The data that a workload or an operator's resource has, and that its successor will not see."""

from collections.abc import Sequence
from dataclasses import replace

from ...model.answers import Found, Gone, Unreadable
from ...model.causes import InputUnknown, Superseded, Unmounted
from ...model.changes import KubeObject, Remount, Removal, Successor
from ...model.effects import Effect, Fate, Harm, Stake
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, STATEFUL_SET, ObjectRef
from ...model.mounts import WORKLOADS, Mount, mounts_of
from ...model.values import UNKNOWN, Props, get, has_unknown, put, text_at
from ...model.world import Risk, World
from . import statefulsets
from .cluster import Cluster
from .losses import Losses
from .mount_changes import is_out_of_sight, mount_in_place_of
from .stakes import stake_of
from .table import rules_of


def effects_of_remount(inventory: Inventory, world: World, remount: Remount) -> list[Effect]:
    cluster = Cluster(inventory, world, remount.target)
    # A successor in the old namespace is the likeliest, so a message names that one.
    successors = sorted(remount.successors, key=lambda each: _has_moved(cluster, each))
    if remount.target.ref.kind in WORKLOADS:
        return _of_workload(cluster, successors, remount.is_for_preview_only)
    return _of_custom_resource(cluster, successors, remount.is_for_preview_only)


def _of_custom_resource(
    cluster: Cluster, successors: Sequence[Successor], is_for_preview_only: bool
) -> list[Effect]:
    """Returns an effect if an operator would give the successor new claims, beside the old ones.

    An operator finds its old claims only for a resource with the same name, in the same place.
    """
    item = cluster.item
    known = [each for each in successors if each.ref.name and not _has_unknown_namespace(each)]
    if any(each.ref.name == item.ref.name and not _has_moved(cluster, each) for each in known):
        return []
    is_known = len(known) == len(successors)
    # The update decides for a resource that stays. It does not see a new resource as a successor.
    if not is_known and not is_for_preview_only:
        return []

    cause = Superseded(successors[0].ref, _is_in_another_cluster(cluster, successors[0]))
    # Simulate a deletion, to find the data that the resource has.
    deletion = Removal(Fate.DELETED, cause, (item,))
    stakes = Losses(cluster.inventory, cluster.world, deletion).of(item)
    operator = rules_of(item.ref.kind).operator
    if not stakes or not (stakes[0].live_claims or (operator and operator.disks)):
        return []
    if is_known:
        return [Effect(Fate.ABANDONED, cause, (replace(stakes[0], harm=Harm.LEFT),))]
    unknown = InputUnknown(f"the name or namespace of what follows {item.ref}", of_mounts=True)
    return [Effect(Fate.UNCHECKED, unknown, (stakes[0],), in_result=True)]


def _of_workload(
    cluster: Cluster, successors: Sequence[Successor], is_for_preview_only: bool
) -> list[Effect]:
    """Returns an effect for each claim, or claim template, whose data no successor sees."""
    workload = cluster.item
    before = mounts_of(workload.last_known)
    if before is None:
        return []
    mounts_of_successors = []
    for successor in successors:
        after = _mounts_after(workload, successor)
        if after is None:
            return _of_unknown_mounts(cluster, successors, before, is_for_preview_only)
        mounts_of_successors.append(after)

    def is_missed(mount: Mount) -> bool:
        for successor, after in zip(successors, mounts_of_successors, strict=True):
            if not _has_moved(cluster, successor) and not is_out_of_sight(mount, before, after):
                return False
        return True

    # This keeps the first missed mount of each claim.
    missed = {mount.claim: mount for mount in reversed(before) if mount.claim and is_missed(mount)}
    effects = []
    for was in missed.values():
        now = mount_in_place_of(was, before, mounts_of_successors[0])
        stakes = _claims_of_mount(cluster, was, now)
        if stakes:
            is_elsewhere = _is_in_another_cluster(cluster, successors[0])
            cause = Unmounted(workload.ref, was, now, successors[0].ref, is_elsewhere)
            effects.append(Effect(Fate.ABANDONED, cause, tuple(stakes)))
    return effects


def _of_unknown_mounts(
    cluster: Cluster,
    successors: Sequence[Successor],
    before: list[Mount],
    is_for_preview_only: bool,
) -> list[Effect]:
    """Returns the effect for a workload whose new mounts are unknown.

    The update can decide that for a workload that stays. It does not see a new resource as a
    successor, so for that the preview has to refuse.
    """
    # If nothing is unknown, the mounts are encrypted. `setup` reports that where it matters.
    if not any(has_unknown(successor.manifest) for successor in successors):
        return []
    mounted = {mount.claim: mount for mount in before if mount.claim}
    stakes = []
    for mount in mounted.values():
        stakes += _claims_of_mount(cluster, mount, None)
    if not stakes:
        return []
    what = f"what is mounted in place of the claims of {cluster.item.ref}"
    fate = Fate.UNCHECKED if is_for_preview_only else Fate.UNDECIDED
    cause = InputUnknown(what, of_mounts=True)
    return [Effect(fate, cause, tuple(stakes), in_result=is_for_preview_only)]


def _has_unknown_namespace(successor: Successor) -> bool:
    return get(successor.manifest, "metadata", "namespace") is UNKNOWN


def _mounts_after(workload: KubeObject, successor: Successor) -> list[Mount] | None:
    """Returns the successor's mounts, or None while they are unknown."""
    manifest = successor.manifest
    if _has_unknown_namespace(successor) or mounts_of(manifest) is None:
        return None
    # A change of ordinals is judged with the StatefulSet's replicas, in `statefulsets.py`.
    if workload.ref.kind == successor.ref.kind == STATEFUL_SET:
        old_ordinals = get(workload.last_known, "spec", "ordinals")
        manifest = put(manifest, ("spec", "ordinals"), old_ordinals)
    return mounts_of(manifest)


def _has_moved(cluster: Cluster, successor: Successor) -> bool:
    """True if the successor runs where none of the old claims can be mounted."""
    namespace = cluster.item.ref.namespace
    if namespace and successor.ref.namespace != namespace:
        return True
    return _is_in_another_cluster(cluster, successor)


def _is_in_another_cluster(cluster: Cluster, successor: Successor) -> bool:
    """True if the successor's provider has another address, not shown to be the same cluster."""
    item = cluster.item
    world = cluster.world
    if item.provider_config is None or successor.provider_config is None:
        return False
    if world.may_share_cluster(item.provider_config, successor.provider_config):
        return False
    # One cluster can have two addresses. The old object then has the same UID at both.
    here = world.peek(item.provider_config, item.api_version, item.ref)
    there = world.peek(successor.provider_config, item.api_version, item.ref)
    uid = text_at(here, "metadata", "uid")
    return not uid or uid != text_at(there, "metadata", "uid")


def _claims_of_mount(cluster: Cluster, was: Mount, now: Mount | None) -> list[Stake]:
    """Returns the claims that the mount `was` stands for, as far as they may hold data.

    `now` is the mount that takes its place.
    """
    workload = cluster.item
    namespace = workload.ref.namespace
    is_now_in_stack = bool(now and cluster.entry_of(ObjectRef(CLAIM, namespace, now.claim)))
    stakes = []
    for name in _claim_names(workload.last_known, was):
        ref = ObjectRef(CLAIM, namespace, name)
        entry = cluster.entry_of(ref)
        claim = KubeObject(
            urn=workload.urn,
            ref=ref,
            declared_by=workload.declared_by,
            last_known=entry.outputs if entry else {"apiVersion": "v1"},
            provider_config=workload.provider_config,
            source_inputs=[workload.source_inputs, entry.inputs.get("spec") if entry else None],
        )
        seems_mistyped = entry is None and not was.is_template and is_now_in_stack
        current = _if_it_has_data(cluster.world, claim, seems_mistyped)
        if current:
            stakes.append(stake_of(replace(cluster, item=claim), current))
    return stakes


def _claim_names(workload: Props, mount: Mount) -> list[str]:
    """Returns the claim of a mount. For a claim template, that of each replica."""
    if not mount.is_template:
        return [mount.claim]
    prefix = mount.claim.rpartition("-")[0]
    names = [name for name, _ in statefulsets.claims_of(workload)]
    # A StatefulSet that is scaled to zero may still have its first claim.
    return [name for name in names if name.rpartition("-")[0] == prefix] or [mount.claim]


def _if_it_has_data(world: World, claim: KubeObject, seems_mistyped: bool) -> Props | None:
    """Returns the claim, unless it does not exist or has never had a volume.

    A claim `seems_mistyped` if the stack does not declare it, but does declare the new one.
    Where there is no cluster to ask, as in the harness, that is taken for a typo being fixed.
    """
    match world.read(claim.provider_config, "v1", claim.ref):
        case Gone():
            return None
        case Found(live) if get(live, "status", "phase") == "Pending":
            return None
        case Unreadable(is_fault=False) as failure if seems_mistyped:
            world.record(claim, failure, Risk.FAILED_UPDATE)
            return None
        case _:
            return world.current(claim, Risk.NONE)
