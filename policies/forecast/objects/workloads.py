"""The data that a workload sees now, and will not once its pods start again."""

from collections.abc import Iterator
from dataclasses import replace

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
            there = (m for m in after if (m.path == was.path if m.path else m.volume == was.volume))
            successor = new if new.kind != workload.ref.kind else None
            cause = Unmounted(workload.ref, was, next(there, None), successor)
            yield Effect(Fate.ABANDONED, cause, (stake_of(claim, current),))


def _is_lost(was: Mount, before: list[Mount], after: list[Mount]) -> bool:
    now = [m for m in after if m.claim == was.claim]
    # A set that drops a template is judged as a set.
    if not was.claim or (was.is_template and not now):
        return False
    if not was.path:
        return not now
    seen = {m.sub_path for m in now if m.path}
    # A sidecar or an init container may go, and its view of the claim with it.
    is_kept = any(m.claim == was.claim and m.sub_path in seen for m in before)
    return was.sub_path not in seen and (not is_kept or any(m.path == was.path for m in after))
