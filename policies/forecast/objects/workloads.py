"""The data that a workload sees now, and will not once its pods start again."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ...model.causes import Unmounted
from ...model.changes import KubeObject, Remount, look
from ...model.effects import Effect, Fate, Unread
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, ObjectRef, manifest_ref
from ...model.mounts import Mount, mounts_of
from ...model.world import World
from .stakes import stake_of


def abandoned(inventory: Inventory, world: World, change: Remount) -> Iterator[Effect | Unread]:
    workload, before, after = (
        change.target,
        mounts_of(change.target.recorded),
        mounts_of(change.declared),
    )
    if before is None or after is None:
        return
    new = replace(manifest_ref(change.declared), namespace=workload.ref.namespace)
    for was in {m.claim: m for m in reversed(before) if _is_lost(m, before, after)}.values():
        ref = ObjectRef(CLAIM, workload.ref.namespace, was.claim)
        entry = next(
            (r for r in inventory.by_name.get((CLAIM, ref.name), ()) if r.ref == ref), None
        )
        recorded = entry.outputs if entry else {"apiVersion": "v1"}
        inputs = [workload.inputs, entry and entry.inputs.get("spec")]
        claim = KubeObject(workload.urn, ref, workload.holder, recorded, workload.settings, inputs)
        if current := (yield from look(world, claim, needed=False)):
            successor = new if new.kind != workload.ref.kind else None
            cause = Unmounted(workload.ref, was, _in_place_of(was, before, after), successor)
            yield Effect(Fate.ABANDONED, cause, (stake_of(claim, current),))


def _is_lost(was: Mount, before: list[Mount], after: list[Mount]) -> bool:
    now = [m for m in after if m.claim == was.claim]
    # A set that drops a template is judged as a set.
    if not was.claim or (was.is_template and not now):
        return False
    there = _in_place_of(was, before, after)
    if not was.path:
        return bool(there and not now)
    if there:
        return (there.claim, there.sub_path) != (was.claim, was.sub_path)
    # It may be mounted elsewhere. And a sidecar may go, with its own view of the claim.
    seen = {m.sub_path for m in now if m.path}
    is_kept = any(m.claim == was.claim and m.sub_path in seen for m in before)
    return not (is_kept or any(_shows(m, was) for m in now))


def _in_place_of(was: Mount, before: list[Mount], after: list[Mount]) -> Mount | None:
    """What its container has at that path now. If the container is gone, what a new one has."""
    if not was.path:
        return next((m for m in after if m.volume == was.volume), None)
    new = [m for m in after if all(m.container != old.container for old in before)]
    own = [m for m in after if m.container == was.container] or new
    there = (m for m in own if m.path == was.path)
    return min(
        there, key=lambda m: (m.claim, m.sub_path) != (was.claim, was.sub_path), default=None
    )


def _shows(mount: Mount, was: Mount) -> bool:
    """Whether it is of a folder above, and has the same files at the same path."""
    below = PurePosixPath(was.path)
    if not (mount.path and below.is_relative_to(mount.path)):
        return False
    return mount.sub_path / below.relative_to(mount.path) == PurePosixPath(was.sub_path)
