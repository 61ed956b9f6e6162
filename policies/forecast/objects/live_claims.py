"""The claims that only the cluster knows of, and that go with an object which is deleted.

A finding lists them, so its approval ID has to count them. Those in a Namespace, or below a CRD,
are stakes of their own: an exemption of the Namespace or the CRD does not reach them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...model import quantity
from ...model.effects import Harm, ListedClaim, Stake
from ...model.kinds import (
    CLAIM_TYPE,
    CRD,
    NAMESPACE,
    RELEASE,
    STATEFUL_SET,
    ObjectRef,
    is_custom,
    manifest_ref,
)
from ...model.urn import sibling
from ...model.values import Props, text_at
from . import crds, operated, statefulsets
from .cluster import Cluster, owner_uids, uid_or_name
from .operators import OPERATORS
from .ownership import Owners


def of_stateful_set(cluster: Cluster, current: Props, own: Stake) -> Stake:
    """Returns a deleted StatefulSet's stake, with what becomes of its claims.

    They stay if the live object does not say `whenDeleted: Delete`. But a claim that an earlier
    scale-down has left may still have the StatefulSet as its owner, and then goes in any case.
    """
    own = own.with_tokens(*_claims_beyond_the_state(cluster, current, own))
    if cluster.item.orphans_dependents(current):
        return replace(own, leaves_claims=True)

    # When `whenDeleted` changes, the controller updates only the claims of its present replicas.
    uid = text_at(current, "metadata", "uid")
    left_over = statefulsets.claims_left_by_scale_down(current, cluster.claims(own.ref.namespace))
    still_owned = cluster.for_message(claim for claim in left_over if uid in owner_uids(claim))
    own = replace(own.with_tokens(*(claim.uid for claim in still_owned)), live_claims=still_owned)
    if not statefulsets.policy_retains_claims(current):
        return own
    if still_owned:
        names = tuple(f"{claim.ref.name}" for claim in still_owned)
        return replace(own, contents=names, implied_claims=())
    return replace(own, leaves_claims=True)


def of_container(
    cluster: Cluster,
    current: Props,
    own: Stake,
    along: Sequence[Stake],
    is_deleted: Callable[[ObjectRef], bool],
) -> tuple[Stake, list[Stake]]:
    """Looks for the live claims that go with a Namespace, a CRD or a custom resource.

    Returns the object's stake `own` with those claims, and the stakes that they add. `along` has
    the stack's resources that go with the object, and `is_deleted` tells what else is deleted.
    """
    kind = own.ref.kind
    if kind == NAMESPACE:
        claims = cluster.claims(own.ref.name)
        own = replace(own, live_claims=cluster.for_message(claims))
        return own, _as_stakes(cluster, own, claims, along)
    if kind != CRD and not is_custom(kind):
        return own, []

    owned, claims = _claims_of_custom_resources(cluster, current, is_deleted)
    in_stack = {stake.ref for stake in along}
    # A claim that has the object as its owner is deleted, whatever the operator is set to do.
    if any(manifest_ref(claim) not in in_stack for claim in owned):
        own = replace(own, harm=Harm.LOST, leaves_claims=False)
    own = replace(own, live_claims=cluster.for_message(claims))
    if kind == CRD:
        return _with_objects(cluster, current, own, along), _as_stakes(cluster, own, claims, along)
    tokens = [claim.uid for claim in own.live_claims if claim.ref not in in_stack]
    return own.with_tokens(*tokens), []


def owned_by(cluster: Cluster, current: Props) -> list[Props]:
    """Returns the live claims that a custom resource owns, directly or not."""
    owned, _ = _claims_of_custom_resources(cluster, current, is_deleted=lambda _: False)
    return owned


def _claims_beyond_the_state(cluster: Cluster, current: Props, own: Stake) -> list[str]:
    """Returns a token for each claim of a live StatefulSet that the state does not imply.

    The StatefulSet's own token stands for the claims that the state implies, with the fate
    that the state gives them. Someone may have scaled it up since, or set `whenDeleted: Delete`.
    """
    item = cluster.item

    def leaves_claims(manifest: Props) -> bool:
        return item.orphans_dependents(manifest) or statefulsets.policy_retains_claims(manifest)

    covered = {name for name, _ in statefulsets.claims_of(item.last_known)}
    if leaves_claims(item.last_known) and not leaves_claims(current):
        covered = set()
    return [f"{claim.ref}" for claim in own.implied_claims if claim.ref.name not in covered]


def _claims_of_custom_resources(
    cluster: Cluster, current: Props, is_deleted: Callable[[ObjectRef], bool]
) -> tuple[list[Props], list[Props]]:
    """Returns two lists of the claims of a custom resource, or of all the objects of a CRD.

    The first has those that it owns. The second also has those that its operator has made for it
    without an owner reference.
    """
    item = cluster.item
    ref = item.ref
    # Helm's manifest does not say whether a custom kind has namespaces. The live object does.
    if text_at(current, "metadata", "uid") and not manifest_ref(current).namespace:
        ref = replace(ref, namespace="")

    def is_root(other: ObjectRef) -> bool:
        if ref.kind == CRD:
            return crds.defines(ref, current, other.kind)
        return other == ref

    nearby = cluster.claims(ref.namespace)
    owned = []
    if not item.orphans_dependents(current):
        owners = Owners(cluster, is_root, is_deleted, are_cluster_wide=not ref.namespace)
        freed = {entry.ref for entry in item.no_longer_owned}
        owned = [claim for claim in owners.owned_among(nearby) if manifest_ref(claim) not in freed]

    operators = [OPERATORS[kind] for kind in OPERATORS if is_root(replace(ref, kind=kind))]
    # For a CRD, the claims of an object with any name count.
    name = None if ref.kind == CRD else ref.name
    claims = []
    for claim in nearby:
        if claim in owned or any(operated.is_its_claim(each, name, claim) for each in operators):
            claims.append(claim)
    return owned, claims


def _with_objects(cluster: Cluster, crd: Props, own: Stake, along: Sequence[Stake]) -> Stake:
    """Returns a CRD's stake, with the number of its objects and a token for each."""
    objects = crds.stored_objects(cluster, crd)
    if not objects:
        return own
    in_stack = {stake.ref for stake in along}
    tokens = [uid_or_name(manifest) for ref, manifest in objects.items() if ref not in in_stack]
    count = "1 object" if len(objects) == 1 else f"{len(objects)} objects"
    return replace(own.with_tokens(*tokens), facts=(*own.facts, count))


def _as_stakes(
    cluster: Cluster, container: Stake, claims: Sequence[Props], along: Sequence[Stake]
) -> list[Stake]:
    """Returns a stake for each of `claims` that `along` does not already cover."""
    accounted_for = {stake.ref for stake in along}
    accounted_for.update(claim.ref for stake in along for claim in stake.implied_claims)
    manifests = {uid_or_name(claim): claim for claim in claims}
    return [
        Stake(
            urn=container.urn,
            ref=claim.ref,
            token=claim.uid,
            cluster=container.cluster,
            facts=(quantity.format_size(claim.size), "only in the cluster"),
            size=claim.size,
            is_taken_along=True,
            stand_in_urn=_stand_in_urn(cluster, claim, manifests[claim.uid], along),
        )
        for claim in container.live_claims
        if claim.ref not in accounted_for
    ]


def _stand_in_urn(
    cluster: Cluster, claim: ListedClaim, manifest: Props, along: Sequence[Stake]
) -> str:
    """Returns the URN that exemptions of a live claim are matched on.

    That is the resource that the claim was made for. If the stack has none, it is the URN that the
    claim would have if the stack declared it, so that an exemption of a whole stack reaches it.
    """
    for stake in along:
        makers = [stake.ref]
        entry = cluster.inventory.state.by_urn.get(stake.urn)
        if entry and entry.kind == RELEASE:
            makers = list(cluster.inventory.guarded_in_release(entry))
        if any(_is_made_for(maker, manifest) for maker in makers):
            return stake.urn
    return sibling(cluster.item.urn, CLAIM_TYPE, claim.ref.name)


def _is_made_for(maker: ObjectRef, claim: Props) -> bool:
    """True if a claim has the name or labels that a StatefulSet or an operator would give it."""
    ref = manifest_ref(claim)
    if maker.namespace != ref.namespace:
        return False
    if maker.kind == STATEFUL_SET:
        return statefulsets.is_its_claim(maker.name, ref.name)
    operator = OPERATORS.get(maker.kind)
    return operator is not None and operated.is_its_claim(operator, maker.name, claim)
