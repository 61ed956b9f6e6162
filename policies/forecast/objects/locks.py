"""The lock as the pack meets it: what it covers, what it would deny, and the edits that lift it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...model import lock
from ...model.answers import Gone
from ...model.causes import LockLifted
from ...model.changes import Edit, KubeObject, Removal, object_of
from ...model.effects import ClusterId, Effect, Fate, Harm, Locked
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, NAMESPACE, RELEASE, STATEFUL_SET, Kind, ObjectRef, is_cluster_wide
from ...model.values import Props, get, has_encrypted, has_unknown, list_at, map_at, put, text_at
from ...model.world import World
from . import operated, statefulsets
from .cluster import Cluster
from .comparison import Comparison
from .stakes import stake_of
from .table import rules_of

_LOSSES = (Fate.DELETED, Fate.REPLACED)


def label_bearer(ref: ObjectRef) -> ObjectRef:
    """Returns the object whose label turns the lock on for `ref`: its Namespace, or else itself."""
    if ref.namespace:
        return ObjectRef(NAMESPACE, "", ref.namespace)
    return ref


def label_bearer_in_state(cluster: Cluster) -> Props | None:
    """Returns the state's freshest outputs for the label bearer of `cluster.item`, if any."""
    entries = cluster.inventory.by_ref.get(label_bearer(cluster.item.ref), ())
    in_cluster = [entry for entry in entries if cluster.may_have(entry)]
    if not in_cluster:
        return None
    return max(in_cluster, key=lambda entry: entry.modified).outputs


def covers(
    inventory: Inventory,
    world: World,
    provider_config: Props,
    objects: Mapping[ObjectRef, Props],
    new_labels: Mapping[ObjectRef, bool],
) -> bool:
    """True if the cluster shows that the lock denies the deletion of each of `objects`.

    The binding must deny, the policy must list the kind, and the label must be there. If any of
    that cannot be read, the objects count as unprotected. `new_labels` has the objects on which
    this run sets or removes the label.
    """

    def read(api_version: str, ref: ObjectRef) -> Props:
        return world.peek(provider_config, api_version, ref) or {}

    if not objects or not _denies_where_labelled(read(lock.API_VERSION, lock.BINDING)):
        return False
    annotations = map_at(read(lock.API_VERSION, lock.POLICY), "metadata", "annotations")
    for ref, manifest in objects.items():
        key = lock.LISTED_KEY if ref.kind in inventory.configured_kinds else lock.KINDS_KEY
        if lock.format_kind(ref.kind) not in text_at(annotations, key).split():
            return False
        api_version = text_at(manifest, "apiVersion")
        bearer = read("v1" if ref.namespace else api_version, label_bearer(ref))
        if not new_labels.get(label_bearer(ref), lock.is_labelled(bearer)):
            return False
        if lock.is_unlocked(bearer) or lock.is_unlocked(read(api_version, ref)):
            return False
    return True


def with_denied_deletions(
    inventory: Inventory, world: World, effect: Effect, deleted: Sequence[KubeObject]
) -> Effect:
    """Returns the effect of a removal, with the objects that would have to be unlocked for it."""
    if effect.fate not in _LOSSES:
        return effect
    found: dict[tuple[ClusterId, ObjectRef], Locked] = {}
    for item in (*deleted, *_deleted_one_by_one(inventory, effect, deleted)):
        cluster = Cluster(inventory, world, item)
        cluster_id = world.cluster_id(cluster.provider_config)
        # Unlocking a Namespace unlocks all that is in it.
        if (cluster_id, ObjectRef(NAMESPACE, "", item.ref.namespace)) in found:
            continue
        current = _if_locked(cluster)
        if current and _is_deletion_denied(inventory, item.ref.kind, current):
            found[cluster_id, item.ref] = Locked(item.ref, current["metadata"]["uid"], cluster_id)
    return replace(effect, locked=tuple(found.values()))


def with_denied_scale_down(
    inventory: Inventory, world: World, effect: Effect, item: KubeObject
) -> Effect:
    """Returns the effect of a scale-down, with `item` if that would have to be unlocked for it."""
    if effect.fate not in _LOSSES:
        return effect
    cluster = Cluster(inventory, world, item)
    current = _if_locked(cluster)
    if current is None:
        return effect
    cluster_id = world.cluster_id(cluster.provider_config)
    return replace(effect, locked=(Locked(item.ref, current["metadata"]["uid"], cluster_id),))


def lifted_by_edit(inventory: Inventory, world: World, edit: Edit) -> list[Effect]:
    """Returns an effect if an edit removes the lock's label, or stops its binding from denying.

    An update can remove a label that it never declared, if it takes that over from kubectl.
    """
    target = edit.target
    kind = target.ref.kind
    bears_label = is_cluster_wide(kind) and kind in inventory.guarded_kinds
    if edit.may_be_replaced or not (bears_label or target.ref == lock.BINDING):
        return []
    live = world.peek(target.provider_config, target.api_version, target.ref)
    current = live or target.last_known
    is_on = lock.is_labelled if bears_label else _denies_where_labelled
    if not is_on(current):
        return []

    cluster = Cluster(inventory, world, target)
    comparison = Comparison(cluster, stake_of(cluster, current), current, edit)
    path = lock.LABEL if bears_label else ("spec",)
    after = put({}, path, comparison.merged(path))
    if is_on(after) or has_unknown(after) or has_encrypted(after):
        return []
    effect = comparison.effect(Fate.UNLOCKED, LockLifted(by_label=bears_label))
    return [replace(effect, in_result=edit.in_result)]


def lifted_by_removal(
    inventory: Inventory, world: World, removal: Removal, deleted: Iterable[KubeObject]
) -> list[Effect]:
    """Returns an effect if the lock's own policy or binding is among the `deleted` objects."""
    stakes = []
    for item in deleted:
        if item.ref in (lock.POLICY, lock.BINDING):
            stakes.append(stake_of(Cluster(inventory, world, item), item.last_known))
    if not stakes or removal.fate not in _LOSSES:
        return []
    cause = LockLifted(by_label=False)
    return [Effect(Fate.UNLOCKED, cause, tuple(stakes), in_result=removal.in_result)]


def _denies_where_labelled(binding: Props) -> bool:
    """True if a binding has the lock's policy deny in every labelled Namespace."""
    spec = map_at(binding, "spec")
    if spec.get("policyName") != lock.NAME or "Deny" not in list_at(spec, "validationActions"):
        return False
    # The API server fills in `matchPolicy` and an empty `objectSelector`.
    matches = map_at(spec, "matchResources")
    given = {key: value for key, value in matches.items() if value and key != "matchPolicy"}
    return given == {"namespaceSelector": {"matchLabels": {lock.LABEL_KEY: "true"}}}


def _deleted_one_by_one(
    inventory: Inventory, effect: Effect, deleted: Iterable[KubeObject]
) -> list[KubeObject]:
    """Returns the stack's own objects that an effect has besides `deleted`.

    The engine deletes those itself, before the CRD that takes them along, so the lock sees each.
    """
    already_listed = {(item.urn, item.ref) for item in deleted}
    found = []
    for stake in effect.stakes:
        entry = inventory.state.by_urn.get(stake.urn)
        if entry is None or entry.ref != stake.ref or entry.kind == RELEASE:
            continue
        if (stake.urn, stake.ref) not in already_listed:
            found.append(object_of(entry, inventory.state.provider_config_of(entry)))
    return found


def _if_locked(cluster: Cluster) -> Props | None:
    """Returns the manifest of `cluster.item`, if the lock is on for it and it has a UID.

    This only adds a line to a message, so the state stands in for whatever cannot be read.
    """
    item = cluster.item
    world = cluster.world
    if item.provider_config is None:
        return None
    bearer_version = "v1" if item.ref.namespace else item.api_version
    live_bearer = world.peek(item.provider_config, bearer_version, label_bearer(item.ref))
    bearer = live_bearer or label_bearer_in_state(cluster)
    if not lock.is_labelled(bearer) or lock.is_unlocked(bearer):
        return None
    if isinstance(world.read(item.provider_config, lock.API_VERSION, lock.BINDING), Gone):
        return None
    current = world.peek(item.provider_config, item.api_version, item.ref) or item.last_known
    if lock.is_unlocked(current) or not text_at(current, "metadata", "uid"):
        return None
    return current


def _is_deletion_denied(inventory: Inventory, kind: Kind, manifest: Props) -> bool:
    """True if the lock, where it is on, denies the deletion of this object."""
    if kind == CLAIM:
        return bool(get(manifest, "status", "phase") == "Bound")
    if not inventory.holds_data(kind, manifest):
        return False
    if kind == STATEFUL_SET:
        return not statefulsets.policy_retains_claims(manifest)
    if kind in inventory.configured_kinds:
        return True
    operator = rules_of(kind).operator
    if operator is None:
        return rules_of(kind).is_lockable
    return (
        operator.deletes_data_when is not None
        and operated.on_delete(operator, manifest) is Harm.LOST
    )
