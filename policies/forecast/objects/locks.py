"""The lock as the pack meets it: what it covers, what it would deny, and the edits that lift it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...model import lock
from ...model.causes import LockLifted
from ...model.changes import Edit, KubeObject, Removal, look, object_of, read_live
from ...model.effects import Effect, Fate, Harm, Unread
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, NAMESPACE, RELEASE, Kind, ObjectRef, is_cluster_wide
from ...model.values import SEALED, UNKNOWN, Props, get, holds, list_at, map_at, put, text_at
from ...model.world import Found, Gone, World
from . import operated
from .cluster import Cluster
from .comparison import Comparison
from .stakes import stake_of
from .table import traits_of

_ACTIONS = ("spec", "validationActions")
_SELECTS = {"matchLabels": {lock.LABEL_KEY: "true"}}


def switch_of(ref: ObjectRef) -> ObjectRef:
    """The object whose label turns the lock on for this one."""
    return ObjectRef(NAMESPACE, "", ref.namespace) if ref.namespace else ref


def switch_in_state(inventory: Inventory, ref: ObjectRef) -> Props | None:
    """Returns the state's outputs for the object whose label locks `ref`, or None if absent."""
    latest = max(inventory.by_ref.get(switch_of(ref), ()), key=lambda r: r.modified, default=None)
    return latest.outputs if latest else None


def covers(
    inventory: Inventory,
    world: World,
    settings: Props,
    objects: Mapping[ObjectRef, Props],
    new_labels: Mapping[ObjectRef, bool],
) -> bool:
    """True if the cluster shows that the lock denies the deletion of each of `objects`.

    `new_labels` has the objects on which this run sets or removes the lock's label.
    """

    def read(api_version: str, ref: ObjectRef) -> Props:
        found = read_live(world, settings, api_version, ref)
        return found.value if isinstance(found, Found) else {}

    if not objects or not _denies_where_labelled(read(lock.API_VERSION, lock.BINDING)):
        return False
    written_for = map_at(read(lock.API_VERSION, lock.POLICY), "metadata", "annotations")
    for ref, manifest in objects.items():
        key = lock.LISTED_KEY if ref.kind in inventory.listed else lock.KINDS_KEY
        if lock.spell(ref.kind) not in text_at(written_for, key).split():
            return False
        api_version = text_at(manifest, "apiVersion")
        switch = read("v1" if ref.namespace else api_version, switch_of(ref))
        if not new_labels.get(switch_of(ref), lock.is_labelled(switch)):
            return False
        if lock.is_unlocked(switch) or lock.is_unlocked(read(api_version, ref)):
            return False
    return True


def _denies_where_labelled(binding: Props) -> bool:
    """The server fills in the other two."""
    given = {
        k: v
        for k, v in map_at(binding, "spec", "matchResources").items()
        if v and k != "matchPolicy"
    }
    is_ours = get(binding, "spec", "policyName") == lock.NAME and "Deny" in list_at(
        binding, *_ACTIONS
    )
    return is_ours and given == {"namespaceSelector": _SELECTS}


def with_locked(
    inventory: Inventory,
    world: World,
    effect: Effect | Unread,
    items: Sequence[KubeObject],
    *,
    deleted: bool,
) -> Effect | Unread:
    """Names those of `items` that have to be unlocked, if the effect is to be carried out."""
    if isinstance(effect, Unread) or effect.fate not in (Fate.DELETED, Fate.REPLACED):
        return effect
    found: dict[ObjectRef, str] = {}
    # The engine deletes the stack's own objects one by one, before the CRD that takes them along.
    entries = (inventory.state.by_urn.get(stake.urn) for stake in effect.stakes if deleted)
    along = [
        object_of(r, inventory.state.settings_of(r)) for r in entries if r and r.kind != RELEASE
    ]
    refs = {stake.ref for stake in effect.stakes} - {item.ref for item in items}
    for item in (*items, *(each for each in along if each.ref in refs)):
        if item.settings is None or ObjectRef(NAMESPACE, "", item.ref.namespace) in found:
            continue
        api_version = text_at(item.recorded, "apiVersion")
        switch = _now(world, item, "v1" if item.ref.namespace else api_version, switch_of(item.ref))
        switch = switch or switch_in_state(inventory, item.ref)
        if not lock.is_labelled(switch) or lock.is_unlocked(switch):
            continue
        current = _now(world, item, api_version, item.ref) or item.recorded
        is_applied = not isinstance(
            read_live(world, item.settings, lock.API_VERSION, lock.BINDING), Gone
        )
        uid = text_at(current, "metadata", "uid")
        is_denied = not deleted or _is_denied(inventory, item.ref.kind, current)
        if is_applied and is_denied and uid and not lock.is_unlocked(current):
            found[item.ref] = uid
    return replace(effect, locked=tuple(found.items()))


def _now(world: World, item: KubeObject, api_version: str, ref: ObjectRef) -> Props | None:
    found = read_live(world, item.settings, api_version, ref)
    return found.value if isinstance(found, Found) else None


def _is_denied(inventory: Inventory, kind: Kind, manifest: Props) -> bool:
    """Whether the lock denies its deletion."""
    traits = traits_of(kind)
    if kind == CLAIM:
        return bool(get(manifest, "status", "phase") == "Bound")
    if traits.operator and kind not in inventory.listed:
        is_lost = operated.on_delete(traits.operator, manifest) is Harm.LOST
        return traits.holds(manifest) and is_lost and traits.operator.deletes is not None
    return inventory.holds_data(kind, manifest) and not (
        traits.claims and traits.claims.stay(manifest)
    )


def lifted_by_edit(inventory: Inventory, world: World, edit: Edit) -> Iterator[Effect | Unread]:
    """Also by an update that takes over the label from kubectl, and so clears it."""
    target = edit.target
    has_label = is_cluster_wide(target.ref.kind) and target.ref.kind in inventory.kinds
    if edit.tentative or not (has_label or target.ref == lock.BINDING):
        return
    if current := (yield from look(world, target, needed=False)):
        change = Comparison(
            Cluster(inventory, world, target), stake_of(target, current), current, edit
        )
        path, is_on = (
            (lock.LABEL, lock.is_labelled) if has_label else (("spec",), _denies_where_labelled)
        )
        after = put({}, path, change.merged(path))
        if is_on(current) and not (is_on(after) or holds(after, UNKNOWN) or holds(after, SEALED)):
            yield replace(
                change.effect(Fate.UNLOCKED, LockLifted(has_label)), in_result=edit.in_result
            )


def lifted_by_removal(removal: Removal, items: Iterable[KubeObject]) -> Iterator[Effect]:
    own = [
        stake_of(item, item.recorded) for item in items if item.ref in (lock.POLICY, lock.BINDING)
    ]
    if own and removal.fate in (Fate.DELETED, Fate.REPLACED):
        yield Effect(Fate.UNLOCKED, LockLifted(False), tuple(own), in_result=removal.in_result)
