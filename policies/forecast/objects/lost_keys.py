"""The keys that exist nowhere else, and that a workload with a claim reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...model import key_names, keys
from ...model.answers import Gone
from ...model.causes import DrawnAnew, InputUnknown, KeyDeleted
from ...model.changes import KeyRemoval
from ...model.effects import Effect, Fate, ListedClaim
from ...model.inventory import Inventory
from ...model.keys import Key
from ...model.kinds import CLAIM, SECRET, ObjectRef, in_namespace, manifest_ref
from ...model.mounts import WORKLOADS, mounts_a_claim, mounts_of
from ...model.values import Props
from ...model.world import Risk, World
from .cluster import Cluster
from .stakes import stake_of, with_keys


@dataclass(frozen=True, repr=False)
class _Reader:
    """A workload that reads a holder, and has claims."""

    ref: ObjectRef
    manifest: Props
    claims: tuple[ObjectRef, ...]


def effects_of_key_removal(inventory: Inventory, world: World, removal: KeyRemoval) -> list[Effect]:
    """Returns one effect for the keys of a holder that are lost, or none."""
    cluster = Cluster(inventory, world, removal.holder)
    known = removal.holder.last_known
    # The known manifest shows which values were generated, so most holders need no read.
    if removal.containing and not any(_is_meant(removal, k) for k in keys.keys_of(known).values()):
        return []
    readers = _readers(cluster, removal)
    if not readers:
        return []
    current = world.current(removal.holder, Risk.UNLIKELY_LOSS)
    if current is None:
        return []

    is_undecided = isinstance(removal.cause, InputUnknown) or keys.hides_keys(current)
    lost = [key for key in keys.keys_of(current).values() if _is_lost(removal, key, readers)]
    if lost and isinstance(removal.cause, KeyDeleted):
        in_other_secrets = _texts_in_other_secrets(cluster, removal)
        lost = [key for key in lost if not keys.occurs_in(key.value, in_other_secrets)]
    if not lost and not keys.hides_keys(current):
        return []

    claims = dict.fromkeys(claim for reader in readers for claim in reader.claims)
    stake = replace(
        with_keys(stake_of(cluster, current), [key.place for key in lost]),
        readers=tuple(reader.ref for reader in readers),
        implied_claims=tuple(ListedClaim(claim, None) for claim in claims),
    )
    if is_undecided:
        return [Effect(Fate.UNDECIDED, InputUnknown("the value of its keys"), (stake,))]
    return [Effect(Fate.KEY_LOST, removal.cause, (stake,))]


def _is_meant(removal: KeyRemoval, key: Key) -> bool:
    """True if the removal is about this key, and the key has a value that can be seen."""
    if not isinstance(key.value, str) or not key.value.strip():
        return False
    if removal.containing:
        return any(keys.occurs_in(text, [key.value]) for text in removal.containing)
    return removal.names is None or key.place.name in removal.names


def _is_lost(removal: KeyRemoval, key: Key, readers: Sequence[_Reader]) -> bool:
    """True if the key goes, is read, is costly to change, and has no copy in the stack."""
    if not _is_meant(removal, key) or key_names.is_certificate_or_hash(key.value):
        return False
    holder = removal.holder.ref
    names = [key.place.name]
    is_read = holder.kind in WORKLOADS
    for reader in readers:
        variables = keys.variables_for(reader.manifest, holder, key.place.name)
        if variables is not None:
            is_read = True
            names += variables
    return (
        is_read and _is_costly(removal, names) and not keys.occurs_in(key.value, removal.copies())
    )


def _is_costly(removal: KeyRemoval, names: Sequence[str]) -> bool:
    """True if data may depend on a key with these names.

    If they do not say, a random value in a Secret counts, since it can only be meant as a key.
    Anything else is taken for a setting.
    """
    verdict = key_names.is_costly(names)
    if verdict is not None:
        return verdict
    holder = removal.holder
    if holder.ref.kind != SECRET:
        return False
    # A Secret with one key is often named for it. The word "secret" there says nothing.
    verdict = key_names.is_costly([holder.ref.name.replace("secret", "")])
    if verdict is not None and len(keys.keys_of(holder.last_known)) <= 1:
        return verdict
    return isinstance(removal.cause, DrawnAnew | InputUnknown) or bool(removal.containing)


def _readers(cluster: Cluster, removal: KeyRemoval) -> list[_Reader]:
    """Returns the workloads that read the holder, and have a claim that exists."""
    holder = removal.holder.ref
    if holder.kind in WORKLOADS:
        workloads = {holder: removal.holder.last_known}
    else:
        workloads = _workloads_beside(cluster, removal)
    readers = []
    for ref, manifest in workloads.items():
        if ref == holder or any(keys.references_to(manifest, holder)):
            claims = _existing_claims(cluster, manifest)
            if claims:
                readers.append(_Reader(ref, manifest, claims))
    return readers


def _workloads_beside(cluster: Cluster, removal: KeyRemoval) -> dict[ObjectRef, Props]:
    """Returns the workloads with claims in the holder's namespace, as they were last deployed.

    The stack and the Release come first. The cluster has those of operators and other Releases too.
    """
    holder = removal.holder.ref
    manifests = list(removal.neighbours)
    for entry in cluster.inventory.state.by_urn.values():
        if entry in cluster.inventory.claim_workloads and cluster.may_have(entry):
            manifests.append(entry.outputs)
    is_read = any(any(keys.references_to(manifest, holder)) for manifest in manifests)
    risk = Risk.UNLIKELY_LOSS if removal.is_probably_read and not is_read else Risk.NONE
    for kind in ("Deployment", "StatefulSet"):
        manifests += replace(cluster, risk=risk).items("apps/v1", kind, holder.namespace)

    found: dict[ObjectRef, Props] = {}
    for manifest in manifests:
        ref = in_namespace(manifest_ref(manifest), holder.namespace)
        if ref.kind in WORKLOADS and ref.namespace == holder.namespace and mounts_a_claim(manifest):
            found.setdefault(ref, manifest)
    return found


def _existing_claims(cluster: Cluster, workload: Props) -> tuple[ObjectRef, ...]:
    """Returns a workload's claims, except those that are proved to be gone.

    Of a StatefulSet, these are the claims of its first replica.
    """
    item = cluster.item
    names = dict.fromkeys(mount.claim for mount in mounts_of(workload) or [] if mount.claim)
    claims = []
    for name in names:
        ref = ObjectRef(CLAIM, item.ref.namespace, name)
        if not isinstance(cluster.world.read(item.provider_config, "v1", ref), Gone):
            claims.append(ref)
    return tuple(claims)


def _texts_in_other_secrets(cluster: Cluster, removal: KeyRemoval) -> list[str]:
    """Returns the values of the live Secrets beside the holder that the stack does not manage.

    That is where a Secret that an operator syncs from a vault has its copy. The stack's own Secrets
    may go in the same run, so only `removal.copies` counts for those.
    """
    holder = removal.holder.ref
    texts: list[str] = []
    for secret in replace(cluster, risk=Risk.NONE).items("v1", SECRET.name, holder.namespace):
        ref = replace(holder, name=manifest_ref(secret).name)
        if ref != holder and ref not in cluster.inventory.by_deleted_object:
            texts += [value for value in keys.values_of(secret).values() if isinstance(value, str)]
    return texts
