"""What is lost when an object is deleted: its own data, and all that goes with it.

Four things can go with it: the stack's other resources that it contains or owns (`taken_along.py`),
claims that only the cluster knows of (`live_claims.py`), the objects of a Helm Release, and what
Flux or Argo CD has deployed for it (`deployers.py`).
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...model import gitops
from ...model.causes import RemovedFromProgram, SpecChanged
from ...model.changes import KubeObject, Removal, object_of
from ...model.effects import Harm, ListedClaim, Stake
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, NAMESPACE, RELEASE, SNAPSHOT, STATEFUL_SET, ObjectRef, is_custom
from ...model.resources import Entry
from ...model.values import Props
from ...model.world import Risk, World
from . import live_claims, namespaces, operated, snapshots
from .cluster import Cluster
from .deployers import DEPLOYERS
from .operator_types import are_on
from .stakes import stake_of, stake_of_cloud_resource
from .table import rules_of
from .taken_along import entries_taken_along


@dataclass(frozen=True, repr=False)
class Losses:
    """Finds what is lost with each object of one removal."""

    inventory: Inventory
    world: World
    removal: Removal

    def of(
        self, item: KubeObject, *, comes_back: bool = False, ancestors: tuple[ObjectRef, ...] = ()
    ) -> list[Stake]:
        """Returns the objects that lose data when `item` is deleted, itself first if it does.

        `comes_back` says that it is then created again, and finds the claims that it has left.
        `ancestors` has the Releases and deployers that have led to it, so that a cycle ends.
        """
        if item.entry and item.entry in self.inventory.cloud_resources:
            return [stake_of_cloud_resource(item.entry, self.inventory.cloud_resources[item.entry])]
        cluster = self._cluster(item)
        kind = item.ref.kind
        if kind == RELEASE:
            # A Release has no data of its own.
            empty = replace(stake_of(cluster, {}), harm=Harm.NONE, contents=())
            return self._with_parts(empty, item.parts, ancestors)

        # The state tells whether the object is worth a read at all.
        takes_data_along = bool(self._taken_along(item, item.last_known, orphans=False))
        if not (takes_data_along or kind in self.inventory.guarded_kinds or is_custom(kind)):
            return []
        current = self.world.current(item, self._risk_if_unread(item, takes_data_along))
        if current is None:
            return []

        own = self._stake(item, current)
        if kind == STATEFUL_SET and own.harm is not Harm.NONE:
            own = live_claims.of_stateful_set(cluster, current, own)
        if comes_back and (own.leaves_claims or own.harm is Harm.LEFT):
            own = replace(own, harm=Harm.NONE)
        along = self._taken_along(item, current, orphans=item.orphans_dependents(current))
        is_deleted = partial(self._is_deleted, cluster)
        own, unknown_to_state = live_claims.of_container(cluster, current, own, along, is_deleted)
        is_removed = isinstance(self.removal.cause, RemovedFromProgram)
        if kind == NAMESPACE and is_removed and not along and not own.live_claims:
            own = namespaces.harmless_if_empty(cluster, current, own, is_deleted)
        deployed = self._deployed_by(item, current, ancestors)
        return [*self._with_parts(own, deployed, ancestors), *along, *unknown_to_state]

    def _cluster(self, item: KubeObject) -> Cluster:
        return Cluster(self.inventory, self.world, item)

    def _risk_if_unread(self, item: KubeObject, takes_data_along: bool) -> Risk:
        """Returns what could go unnoticed if a deleted object is judged from the state."""
        kind = item.ref.kind
        harm = self._harm(item, item.last_known)
        # Only the live object lists what it has deployed.
        if kind in DEPLOYERS:
            return Risk.LOSS
        # The state already shows the worst that can happen. A StatefulSet may have more claims.
        if harm is Harm.LOST and kind != STATEFUL_SET:
            return Risk.FAILED_UPDATE
        if harm is not Harm.NONE:
            return Risk.LOSS
        if takes_data_along:
            return Risk.FAILED_UPDATE
        return Risk.UNKNOWN_DATA if kind in self.inventory.guarded_kinds else Risk.NONE

    def _harm(self, item: KubeObject, manifest: Props) -> Harm:
        """Returns what becomes of the object's own data."""
        kind = item.ref.kind
        # For an object in a Release, the state may have no more than the name. Assume the worst.
        if not item.entry and "spec" not in manifest and kind in self.inventory.guarded_kinds:
            return Harm.LOST
        if not self.inventory.holds_data(kind, manifest):
            return Harm.NONE
        if kind in self.inventory.configured_kinds:
            return Harm.LOST
        if kind == SNAPSHOT:
            return snapshots.on_delete(self._cluster(item), manifest)
        operator = rules_of(kind).operator
        return operated.on_delete(operator, manifest) if operator else Harm.LOST

    def _stake(self, item: KubeObject, manifest: Props) -> Stake:
        operator = rules_of(item.ref.kind).operator
        never_deletes_claims = operator is not None and operator.deletes_data_when is None
        stake = stake_of(self._cluster(item), manifest)
        return replace(stake, harm=self._harm(item, manifest), leaves_claims=never_deletes_claims)

    def _taken_along(self, item: KubeObject, manifest: Props, *, orphans: bool) -> list[Stake]:
        """Returns a stake for each other resource of the stack that loses data with `item`."""
        cluster = self._cluster(item)
        is_deleted = partial(self._is_deleted, cluster)
        stakes = []
        for entry in entries_taken_along(cluster, manifest, is_deleted, orphans=orphans):
            stake = self._stake_from_state(entry)
            if stake.harm is not Harm.NONE:
                stakes.append(replace(stake, is_taken_along=True))
        return stakes

    def _stake_from_state(self, entry: Entry) -> Stake:
        if entry.kind != RELEASE:
            return self._stake(object_of(entry), entry.outputs)
        guarded = self.inventory.guarded_in_release(entry)
        return replace(
            stake_of(self._cluster(object_of(entry)), {}),
            contents=tuple(f"{ref}" for ref in guarded),
            implied_claims=tuple(ListedClaim(ref, None) for ref in guarded if ref.kind == CLAIM),
        )

    def _is_deleted(self, cluster: Cluster, ref: ObjectRef) -> bool:
        """True if this run is known to delete an object of `cluster`, by any removal."""
        configs = list(self._configs_of_removed.get(ref, ()))
        for entry in self.inventory.by_deleted_object.get(ref, ()):
            is_spared = entry.retain_on_delete or entry.pending_delete
            if self.removal.also_deletes(entry.urn) and not is_spared:
                configs.append(self.inventory.state.provider_config_of(entry))
        return any(self.world.may_share_cluster(cluster.provider_config, each) for each in configs)

    @cached_property
    def _configs_of_removed(self) -> dict[ObjectRef, list[Props]]:
        """Maps each object of this removal to the provider configs of the clusters that lose it."""
        found: dict[ObjectRef, list[Props]] = {}
        for item in (*self.removal.targets, *self.removal.dependents):
            for part in (item, *item.parts):
                found.setdefault(part.ref, []).append(self._cluster(item).provider_config)
        return found

    def _deployed_by(
        self, item: KubeObject, current: Props, ancestors: tuple[ObjectRef, ...]
    ) -> list[KubeObject]:
        """Returns the objects that Flux or Argo CD deletes along with `item`."""
        deployer = DEPLOYERS.get(item.ref.kind)
        if deployer is None:
            return []
        # The deployer's switches count only when it is deleted. An edit that reinstalls takes
        # effect in any case, though later if the deployer is suspended.
        is_reinstalled = isinstance(self.removal.cause, SpecChanged) and not ancestors
        if not is_reinstalled and not are_on(deployer.deletes_objects_when, current):
            return []
        # The pack cannot read another cluster that it deploys to.
        if gitops.is_remote(current):
            item = replace(item, provider_config=None)

        parts = []
        for ref, manifest in deployer.applied_objects(self.world, item, current).items():
            if ref in (item.ref, *ancestors) or not self.inventory.kind_may_lose_data(ref.kind):
                continue
            part = replace(item, ref=ref, last_known=manifest, is_in_state=False)
            # If this read fails, the part counts, and `of` records the failure.
            live = self.world.current(part, Risk.NONE)
            # A deployer soon puts back what is missing. A claim or a Namespace needs no manifest to
            # be judged, so for those its own list is enough.
            if live is None and ref.kind in (CLAIM, NAMESPACE):
                parts.append(replace(part, provider_config=None))
            elif live and not deployer.spares(current, live):
                parts.append(part)
        return parts

    def _with_parts(
        self, whole: Stake, parts: Iterable[KubeObject], ancestors: tuple[ObjectRef, ...]
    ) -> list[Stake]:
        """Folds the objects of a Release or a deployer into its own stake, `whole`.

        Returns that stake if it loses anything, and then whatever else goes with those objects.
        """
        others: list[Stake] = []
        for part in parts:
            for stake in self.of(part, ancestors=(*ancestors, whole.ref)):
                if stake.ref == part.ref:
                    whole = _with_part(whole, stake, is_in_state=part.is_in_state)
                else:
                    others.append(stake)
        if whole.harm is Harm.NONE:
            return others
        # Approving a reinstall must not also approve deleting the deployer.
        if isinstance(self.removal.cause, SpecChanged):
            whole = whole.with_tokens("reinstalled")
        return [whole, *others]


def _with_part(whole: Stake, part: Stake, *, is_in_state: bool) -> Stake:
    """Returns the stake of a Release or a deployer, with one more of its objects in it."""
    # The token of the whole already stands for the objects that its entry knows of.
    tokens = part.more_tokens if is_in_state else part.tokens
    implied_claims = list(whole.implied_claims)
    if part.ref.kind == CLAIM:
        implied_claims.append(ListedClaim(part.ref, part.size))
    stays = part.leaves_claims or part.harm is not Harm.LOST
    implied_claims += [replace(each, stays=each.stays or stays) for each in part.implied_claims]
    return replace(
        whole.with_tokens(*tokens),
        harm=max(whole.harm, part.harm),
        contents=(*whole.contents, *_as_contents(part)),
        live_claims=(*whole.live_claims, *part.live_claims),
        implied_claims=tuple(implied_claims),
    )


def _as_contents(stake: Stake) -> tuple[str, ...]:
    """Returns how a message lists an object inside a Release or a deployer."""
    if stake.ref.kind == STATEFUL_SET and stake.contents:
        verb = "abandons" if stake.leaves_claims else "deletes"
        return (f"{stake.ref} ({verb} its claims)",)
    # It is itself a deployer, so its own objects are listed.
    if stake.contents:
        return stake.contents
    if stake.facts:
        return (f"{stake.ref} ({', '.join(stake.facts)})",)
    return (f"{stake.ref}",)
