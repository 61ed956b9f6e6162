"""What a failed read of the cluster means for the verdict.

| Risk          | An update, or its preview | A preview alone | With `liveCluster` off |
|---------------|---------------------------|-----------------|------------------------|
| LOSS          | refuse                    | refuse          | advise                 |
| UNLIKELY_LOSS | refuse                    | advise          | advise                 |
| UNKNOWN_DATA  | refuse                    | nothing         | nothing                |
| FAILED_UPDATE | advise                    | advise          | advise                 |

A preview alone often runs with read-only credentials, or without a cluster. An update always
needs the cluster.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..model.causes import ClaimsNotListed, JudgedFromState, ReadFailed
from ..model.effects import Effect, Fate, Stake, Upgrade
from ..model.inventory import Inventory
from ..model.kinds import CLAIM_TYPE, CRD, NAMESPACE
from ..model.run import Run
from ..model.urn import sibling
from ..model.values import get
from ..model.world import FailedRead, Risk, World
from .objects.cluster import Cluster
from .objects.stakes import stake_of


def those_that_refuse(
    failures: Sequence[FailedRead], effects: Sequence[Effect], run: Run
) -> list[FailedRead]:
    """Returns the failures that stop the run, by the table above.

    It leaves out those of a resource that `effects` already refuse as unchecked.
    """
    risks = {Risk.LOSS}
    if run.deploys:
        risks |= {Risk.UNLIKELY_LOSS, Risk.UNKNOWN_DATA}
    unchecked: set[str] = set()
    for effect in effects:
        if effect.fate is Fate.UNCHECKED:
            unchecked.update(stake.urn for stake in effect.stakes)
    return [f for f in failures if f.is_fault and f.risk in risks and f.item.urn not in unchecked]


def refusal(
    inventory: Inventory,
    world: World,
    failures: Sequence[FailedRead],
    upgrade: Upgrade | None,
    *,
    in_result: bool,
) -> Effect:
    """Returns one effect for all the failed reads that could have shown a loss."""
    stakes: dict[tuple[str, str], Stake] = {}
    for failure in failures:
        own = _stake(inventory, world, failure)
        key = (own.token, own.stand_in_urn)
        stake = stakes.setdefault(key, own)
        token = _token(failure, in_result=in_result)
        if token not in stake.more_tokens:
            stakes[key] = stake.with_tokens(token)
    requests = tuple(dict.fromkeys(failure.request for failure in failures))
    cause = ReadFailed(requests, failures[0].reason)
    return Effect(Fate.UNCHECKED, cause, tuple(stakes.values()), upgrade, in_result)


def with_advice(effects: Sequence[Effect], failures: Sequence[FailedRead]) -> list[Effect]:
    """Returns the effects, with a word on the failed reads that do not stop the run.

    If an object was judged from the state, each effect says so. If there is no effect, an advisory
    does. If only a list of claims has failed, that gets an advisory of its own.
    """
    to_mention = [failure for failure in failures if failure.risk is not Risk.UNKNOWN_DATA]
    if not to_mention:
        return list(effects)
    unread = [failure for failure in to_mention if not failure.is_of_other_objects]
    if not unread:
        return [*effects, Effect(Fate.UNDECIDED, ClaimsNotListed(to_mention[0].reason), ())]
    caveat = JudgedFromState(unread[0].reason)
    if not effects:
        return [Effect(Fate.UNDECIDED, caveat, ())]
    return [replace(effect, caveats=(*effect.caveats, caveat)) for effect in effects]


def _token(failure: FailedRead, *, in_result: bool) -> str:
    """Returns the token by which an approval covers one failed read, and no later one.

    The object may outlive the change, so its generation counts. `in_result` keeps an approval for
    an edit from covering the object's removal.
    """
    generation = get(failure.item.last_known, "metadata", "generation")
    number = int(generation) if isinstance(generation, int | float) else 0
    return f"{failure.request.verb} {failure.request.kind.name} {number} {in_result}"


def _stake(inventory: Inventory, world: World, failure: FailedRead) -> Stake:
    """Returns the stake for the object whose verdict needed a failed read."""
    item = failure.item
    stake = stake_of(Cluster(inventory, world, replace(item, parts=())), item.last_known)
    # An exemption of a Namespace or a CRD does not cover the claims in it that were not listed.
    # They get the URN of a claim with no name, which an exemption of the whole stack does match.
    if failure.is_of_other_objects and item.ref.kind in (NAMESPACE, CRD):
        return replace(stake, stand_in_urn=sibling(item.urn, CLAIM_TYPE, ""))
    return stake
