"""What is lost when an object is deleted: itself, and all that the cluster takes along."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ...model.causes import SpecChanged
from ...model.changes import KubeObject, Removal, look, object_of, read_live
from ...model.effects import Harm, LiveClaim, Stake, Unread
from ...model.frozen import dataclass
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, CRD, NAMESPACE, RELEASE, ObjectRef, is_custom, manifest_ref
from ...model.resources import Deployed
from ...model.values import Props, Value, get, text_at, under
from ...model.world import Found, World, same_server
from . import crds, operated
from .cluster import Cluster
from .deployers import DEPLOYERS
from .operators import OPERATORS
from .specs import are_on
from .stakes import stake_of
from .table import Claims, traits_of

Stakes = Generator[Unread, None, list[Stake]]


@dataclass(frozen=True, repr=False)
class Sweep:
    inventory: Inventory
    world: World
    removal: Removal
    # False while it is undecided, so that the cluster is left alone.
    asks: bool

    def lost(
        self, item: KubeObject, *, comes_back: bool = False, within: tuple[ObjectRef, ...] = ()
    ) -> Stakes:
        """The objects lost with `item`, itself first.

        `comes_back`: it is deleted first, and then created so that it finds its claims again.
        `within`: the deployers that have led to it.
        """
        inventory, kind = self.inventory, item.ref.kind
        item = item if self.asks else replace(item, settings=None)
        if kind == RELEASE:
            bare = replace(stake_of(item, {}), harm=Harm.NONE, in_id=False, contents=())
            return (yield from self._with_parts(bare, item.parts, within))
        harm = self._harm(item, item.recorded)
        at_risk = harm > Harm.NONE or any(self._taken_along(item, item.recorded, False))
        if not (at_risk or kind in inventory.kinds or is_custom(kind)):
            return []
        needed = at_risk or (kind in inventory.kinds and "spec" not in item.recorded)
        if (current := (yield from look(self.world, item, needed=needed))) is None:
            return []
        orphans, claims = item.orphans(current), traits_of(kind).claims
        along = [*self._taken_along(item, current, orphans)]
        own = self._stake(item, current)
        if claims and (orphans or claims.stay(current)):
            own = (
                replace(own, leaves_claims=True)
                if orphans
                else self._still_owned(item, current, own, claims)
            )
        if comes_back and (own.leaves_claims or own.harm is Harm.LEFT):
            own = replace(own, harm=Harm.NONE)
        own = yield from self._with_claims(item, current, own, along)
        parts = yield from self._deployed_by(item, current, within)
        return [*(yield from self._with_parts(own, parts, within)), *along]

    def _harm(self, item: KubeObject, manifest: Props) -> Harm:
        inventory, kind = self.inventory, item.ref.kind
        # Of a Release's object, the state may have no more than the name.
        if not item.entry and "spec" not in manifest and kind in inventory.counted:
            return Harm.LOST
        if not inventory.holds_data(kind, manifest):
            return Harm.NONE
        operator = None if kind in inventory.listed else traits_of(kind).operator
        return operated.on_delete(operator, manifest) if operator else Harm.LOST

    def _stake(self, item: KubeObject, manifest: Props) -> Stake:
        kind, operator = item.ref.kind, traits_of(item.ref.kind).operator
        return replace(
            stake_of(item, manifest),
            harm=self._harm(item, manifest),
            in_id=kind in self.inventory.counted,
            leaves_claims=bool(operator and operator.deletes is None),
        )

    def _still_owned(self, item: KubeObject, current: Props, own: Stake, claims: Claims) -> Stake:
        """A set's controller takes itself off the claims of its present replicas only."""
        cluster, uid = (
            Cluster(self.inventory, self.world, item),
            text_at(current, "metadata", "uid"),
        )
        there = cluster.named_claims(claims.left_over(current))
        found = [c for c in there if uid in _owner_uids(c)]
        if not found:
            return replace(own, leaves_claims=True)
        lost = cluster.described(found)
        return replace(own, contents=tuple(f"{c.ref.name}" for c in lost), holds=(), claims=lost)

    def _with_claims(
        self, item: KubeObject, current: Props, own: Stake, along: list[Stake]
    ) -> Generator[Unread, None, Stake]:
        """Those that the cluster has, whether or not the state does."""
        ref = item.ref
        cluster = Cluster(self.inventory, self.world, item, decides=own.harm is not Harm.LOST)
        if ref.kind == NAMESPACE:
            return replace(own, claims=cluster.described((yield from cluster.claims(ref.name))))
        if not (ref.kind == CRD or is_custom(ref.kind)):
            return own
        # Helm's manifest does not say whether a custom kind has namespaces.
        if text_at(current, "metadata", "uid") and not manifest_ref(current).namespace:
            ref = replace(ref, namespace="")

        def is_root(other: ObjectRef) -> bool:
            return crds.defines(ref, current, other.kind) if ref.kind == CRD else other == ref

        near = yield from cluster.claims(ref.namespace)
        owned = yield from cluster.owned(
            [] if item.orphans(current) else near, is_root, self._goes, anywhere=not ref.namespace
        )
        freed = {r.ref for r in item.disowned}
        owned = [claim for claim in owned if manifest_ref(claim) not in freed]
        name = None if ref.kind == CRD else ref.name
        operators = [o for kind, o in OPERATORS.items() if is_root(replace(ref, kind=kind))]
        its = (
            c
            for c in near
            if c in owned or any(operated.is_its_claim(o, name, c) for o in operators)
        )
        unknown = {*map(manifest_ref, owned)} - {stake.ref for stake in along}
        lost = replace(own, harm=Harm.LOST, leaves_claims=False) if unknown else own
        return replace(lost, claims=cluster.described(its))

    def _goes(self, ref: ObjectRef) -> bool:
        return ref in self._going

    @cached_property
    def _going(self) -> frozenset[ObjectRef]:
        """All that this run is known to delete."""
        inventory, items = self.inventory, (*self.removal.targets, *self.removal.dependents)
        entries = filter(None, map(inventory.state.by_urn.get, self.removal.going))
        gone = [r for r in entries if inventory.owns_object(r) and not r.retain_on_delete]
        inside = (ref for r in gone for ref in inventory.named_in_release(r, every=True))
        parts = (part.ref for item in items for part in (item, *item.parts))
        return frozenset({*(r.ref for r in gone), *inside, *parts})

    def _deployed_by(
        self, item: KubeObject, current: Props, within: tuple[ObjectRef, ...]
    ) -> Generator[Unread, None, list[KubeObject]]:
        deployer, parts = DEPLOYERS.get(item.ref.kind), list[KubeObject]()
        # The settings are for its own deletion. One that is suspended acts on an edit later.
        is_edited = isinstance(self.removal.cause, SpecChanged) and not within
        if not (deployer and (is_edited or are_on(deployer.deletes, current))):
            return parts
        if deployer.is_remote(current):
            item = replace(item, settings=None)
        for ref, recorded in (yield from deployer.applied(self.world, item, current)).items():
            if ref in (item.ref, *within) or not self.inventory.may_lose(ref.kind):
                continue
            part = replace(item, ref=ref, recorded=recorded)
            live = yield from look(self.world, part, needed=False)
            # A deployer puts back what is missing, so its own list counts for these.
            if live is None and ref.kind in (CLAIM, NAMESPACE):
                parts.append(replace(part, settings=None))
            elif live and not deployer.spares(current, live):
                parts.append(part)
        return parts

    def _with_parts(
        self, whole: Stake, parts: Iterable[KubeObject], within: tuple[ObjectRef, ...]
    ) -> Stakes:
        """For a Release or a deployer, which stands for the objects in it."""
        along: list[Stake] = []
        for part in parts:
            for stake in (yield from self.lost(part, within=(*within, whole.ref))):
                if stake.ref != part.ref:
                    along.append(stake)
                    continue
                itself = [LiveClaim(stake.ref, stake.size)] * (stake.ref.kind == CLAIM)
                whole = replace(
                    whole,
                    harm=max(whole.harm, stake.harm),
                    in_id=whole.in_id or (stake.in_id and whole.ref.kind == RELEASE),
                    contents=(*whole.contents, *_as_contents(stake)),
                    claims=(*whole.claims, *stake.claims),
                    holds=(*whole.holds, *itself, *stake.holds),
                )
        return [whole, *along] if _counts(whole) else along

    def _taken_along(self, root: KubeObject, manifest: Props, orphans: bool) -> Iterator[Stake]:
        """The entries that the cluster deletes with `root`, whatever retains them in the state."""
        inventory, holder, settings_of = (
            self.inventory,
            root.holder,
            self.inventory.state.settings_of,
        )
        settings = settings_of(holder) if holder else root.settings or {}

        def is_there(r: Deployed) -> bool:
            same = holder is not None and r.provider == holder.provider
            return same or bool(same_server(self.world, settings, settings_of(r)))

        uid = root.entry.uid if root.entry else text_at(manifest, "metadata", "uid")
        found, pending = {holder}, [(root.ref, manifest, "" if orphans else uid)]
        while pending:
            ref, parent, uid = pending.pop()
            inside = filter(is_there, traits_of(ref.kind).contains(inventory, ref, parent))
            named = (r for r in inventory.by_owner.get(uid or None, ()) if r not in root.disowned)
            owned = (r for r in named if not self._outlives(root, r, uid, found))
            for r in (*owned, *inside):
                if r not in found:
                    found.add(r)
                    pending.append((r.ref, r.outputs, r.uid))
                    if _counts(stake := self._of_entry(r)):
                        yield replace(stake, in_id=stake.in_id and bool(root.entry))

    def _outlives(
        self, root: KubeObject, owned: Deployed, uid: str, lost: Iterable[Deployed | None]
    ) -> bool:
        """Whether the cluster shows that it no longer has that owner, or has one that stays."""
        api_version = text_at(owned.outputs, "apiVersion")
        answer = read_live(self.world, root.settings, api_version, owned.ref)
        if not (isinstance(answer, Found) and get(answer.value, "metadata", "uid") == owned.uid):
            return False
        live, declared = _owner_uids(answer.value), _owner_uids(owned.inputs)
        remaining = live - {uid, *(r.uid for r in lost if r)}
        others = (r for other in remaining for r in self.inventory.by_uid.get(other, ()))
        staying = (r for r in others if not (r.owner_uids or self._goes(r.ref)))
        return uid not in live | declared or (not declared and any(staying))

    def _of_entry(self, entry: Deployed) -> Stake:
        if entry.kind != RELEASE:
            return self._stake(object_of(entry), entry.outputs)
        named = self.inventory.named_in_release(entry)
        in_id = not named or any(ref.kind in self.inventory.counted for ref in named)
        contents = tuple(f"{ref}" for ref in named)
        return replace(stake_of(object_of(entry), {}), contents=contents, in_id=in_id)


def _owner_uids(manifest: Props) -> set[Value]:
    return {*under(get(manifest, "metadata", "ownerReferences"), ("uid",))}


def _counts(stake: Stake) -> bool:
    """An operator's object that loses nothing still counts in the approval ID of another loss."""
    is_operated = stake.ref.kind in OPERATORS or stake.ref.kind == RELEASE
    return stake.harm > Harm.NONE or (stake.in_id and is_operated)


def _as_contents(stake: Stake) -> tuple[str, ...]:
    facts = ", ".join(stake.facts)
    if traits_of(stake.ref.kind).claims and stake.contents:
        facts = f"{'abandons' if stake.leaves_claims else 'deletes'} its claims"
    elif stake.contents:
        return stake.contents
    return (f"{stake.ref} ({facts})" if facts else f"{stake.ref}",)
