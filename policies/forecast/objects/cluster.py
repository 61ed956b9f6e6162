"""The cluster that one object is in, and the claims that are really there."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...model import quantity
from ...model.changes import KubeObject
from ...model.effects import ListedClaim
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, CLAIM_SIZE, POD, ObjectRef, manifest_kind, manifest_ref
from ...model.resources import Entry
from ...model.values import (
    ENCRYPTED,
    Props,
    Secret,
    Value,
    get,
    leaves,
    list_at,
    mark_derived_secrets,
    mark_secret,
    text_at,
    values_under,
)
from ...model.world import Risk, World


@dataclass(frozen=True, repr=False)
class Cluster:
    """Lists and reads objects in the cluster where `item` lives."""

    inventory: Inventory
    world: World
    item: KubeObject
    # What could go unnoticed if a list fails.
    risk: Risk = Risk.LOSS

    @property
    def provider_config(self) -> Props:
        """The config that says which cluster this is, also if that is not to be read."""
        if self.item.provider_config is None and self.item.declared_by:
            return self.inventory.state.provider_config_of(self.item.declared_by)
        return self.item.provider_config or {}

    def may_have(self, entry: Entry) -> bool:
        """True unless the entry's object is known to be in another cluster."""
        its_config = self.inventory.state.provider_config_of(entry)
        if self._has_same_provider(entry):
            return True
        return self.world.may_share_cluster(self.provider_config, its_config)

    def has(self, entry: Entry) -> bool:
        """True if the entry's object is known to be in this cluster."""
        its_config = self.inventory.state.provider_config_of(entry)
        if self._has_same_provider(entry):
            return True
        return self.world.is_same_server(self.provider_config, its_config)

    def entry_of(self, ref: ObjectRef) -> Entry | None:
        """Returns the entry of an object in this cluster, if the stack declares it."""
        for entry in self.inventory.by_name.get((ref.kind, ref.name), ()):
            if entry.ref == ref and self.may_have(entry):
                return entry
        return None

    def items(
        self, api_version: str, kind: str, namespace: str, otherwise: Iterable[Props] = ()
    ) -> list[Props]:
        """Returns the objects of a kind that are not being deleted, or `otherwise` on a failure."""
        objects = self.world.list_objects(self.item, api_version, kind, namespace, self.risk)
        if objects is None:
            return list(otherwise)
        return [each for each in objects if not get(each, "metadata", "deletionTimestamp")]

    def claims(self, namespace: str) -> list[Props]:
        """Returns the claims in a namespace, or with "" in all. Ephemeral ones are left out."""
        found = self.items("v1", CLAIM.name, namespace)
        return [claim for claim in found if not _is_ephemeral(claim)]

    def for_message(self, claims: Iterable[Props]) -> tuple[ListedClaim, ...]:
        """Returns live claims as a message lists them, sorted by name.

        The cluster marks no secret. So a name or a size is one if the program has it as one.
        """
        claims = sorted(claims, key=lambda claim: f"{manifest_ref(claim)}")
        if not claims:
            return ()
        neighbours: list[Entry] = []
        for namespace in {manifest_ref(claim).namespace for claim in claims}:
            neighbours += self.inventory.by_namespace.get(namespace, ())
        inputs = list(leaves([self.item.source_inputs, *(entry.inputs for entry in neighbours)]))
        secrets = [leaf for leaf in inputs if isinstance(leaf, Secret)]
        secret_sizes = {quantity.parse(secret) for secret in secrets}
        has_encrypted_input = ENCRYPTED in inputs
        secret_texts = [*secrets, *_secret_names(self.item.ref, neighbours)]

        listed = []
        for claim in claims:
            ref = manifest_ref(claim)
            namespace, name = mark_derived_secrets([ref.namespace, ref.name], secret_texts)
            size = get(claim, *CLAIM_SIZE)
            if has_encrypted_input or quantity.parse(size) in secret_sizes:
                size = mark_secret(size)
            listed.append(ListedClaim(ObjectRef(CLAIM, namespace, name), size, uid_or_name(claim)))
        return tuple(listed)

    def _has_same_provider(self, entry: Entry) -> bool:
        declared_by = self.item.declared_by
        return declared_by is not None and declared_by.provider == entry.provider


def uid_or_name(manifest: Props) -> str:
    """Returns what an approval ID counts an object by, if the state does not have it."""
    ref = manifest_ref(manifest)
    return text_at(manifest, "metadata", "uid") or "/".join((ref.namespace, ref.name))


def owner_uids(manifest: Props) -> set[Value]:
    return set(values_under(get(manifest, "metadata", "ownerReferences"), ("uid",)))


def has_secret_ordinals(stateful_set: Props) -> bool:
    return isinstance(get(stateful_set, "spec", "ordinals", "start"), Secret)


def _secret_names(ref: ObjectRef, entries: Iterable[Entry]) -> list[str]:
    """Returns the secret texts that the name of a claim may contain because of these objects."""
    names = [ref.namespace, ref.name]
    for entry in entries:
        names += [entry.ref.namespace, entry.ref.name]
        # The names of a StatefulSet's claims show its ordinals.
        if has_secret_ordinals(entry.inputs):
            names.append(mark_secret(f"-{entry.ref.name}-"))
    return [name for name in names if isinstance(name, Secret)]


def _is_ephemeral(claim: Props) -> bool:
    """True for a pod's ephemeral volume, which is named after the pod and lives no longer."""
    name = manifest_ref(claim).name
    for owner in list_at(claim, "metadata", "ownerReferences"):
        if manifest_kind(owner) == POD and name.startswith(f"{text_at(owner, 'name')}-"):
            return True
    return False
