"""The table of kinds: what an object of each holds, and how its changes are judged."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from ...model.causes import NotKnown
from ...model.effects import Effect, Stake, Unread
from ...model.frozen import dataclass
from ...model.inventory import Inventory
from ...model.kinds import (
    CLAIM,
    CLAIM_SIZE,
    CRD,
    NAMESPACE,
    STATEFUL_SET,
    VOLUME,
    Kind,
    ObjectRef,
    is_custom,
)
from ...model.resources import Deployed, State
from ...model.values import Path, Props, get
from . import claims, crds, operated, statefulsets, volumes
from .comparison import Comparison
from .operators import OPERATORS
from .specs import Operator, are_on


@dataclass(frozen=True)
class Claims:
    """For a kind whose data is in claims of its own, which can outlive it."""

    # The stake, with the claims that this manifest gives it.
    listed: Callable[[Stake, Props], Stake]
    stay: Callable[[Props], bool]
    # Where to look for claims that it no longer uses and may still own, until a place has none.
    left_over: Callable[[Props], Iterable[list[str]]]
    # Whether a successor of the same name finds them, and what then does not carry over.
    found_again: Callable[[Props, Props], bool | NotKnown]
    recreated: Callable[[Comparison], Iterable[Effect]]
    # The same, for an edit of one that is gone from the cluster.
    made_again: Callable[[Comparison], Iterable[Effect]]
    # The fields that decide whether it finds them.
    naming: tuple[Path, ...]


@dataclass(frozen=True)
class Traits:
    """By default, deleting or replacing the object loses data, and no edit does."""

    holds: Callable[[Props], bool] = lambda _: True
    size: Path = ()
    facts: Callable[[Props], tuple[str, ...]] = lambda _: ()
    edited: Callable[[Comparison], Iterable[Effect | Unread]] | None = None
    # Whether the state alone cannot vouch for the edit from the first to the second.
    needs_live: Callable[[Props, Props], bool] = lambda *_: True
    claims: Claims | None = None
    # What the cluster deletes with it, besides what it owns.
    contains: Callable[[Inventory, ObjectRef, Props], Iterable[Deployed]] = lambda *_: ()
    operator: Operator | None = None


KINDS: Mapping[Kind, Traits] = {
    NAMESPACE: Traits(contains=lambda stock, ref, _: stock.by_namespace.get(ref.name, ())),
    CLAIM: Traits(size=CLAIM_SIZE, facts=claims.facts, edited=claims.edited),
    VOLUME: Traits(size=volumes.SIZE, edited=volumes.edited, needs_live=volumes.may_lose),
    CRD: Traits(contains=crds.instances, edited=crds.edited, needs_live=lambda *_: False),
    STATEFUL_SET: Traits(
        holds=lambda manifest: bool(get(manifest, *statefulsets.TEMPLATES)),
        edited=statefulsets.edited,
        needs_live=statefulsets.may_scale_away,
        claims=Claims(
            lambda stake, manifest: statefulsets.with_claims(
                stake, statefulsets.claims_of(manifest)
            ),
            statefulsets.leaves_claims,
            statefulsets.left_over,
            statefulsets.finds_claims,
            statefulsets.recreated,
            statefulsets.made_again,
            statefulsets.NAMING,
        ),
    ),
    **{
        kind: Traits(
            holds=partial(are_on, operator.holds),
            edited=partial(operated.edited, operator)
            if operator.disks or operator.hazards
            else None,
            operator=operator,
        )
        for kind, operator in OPERATORS.items()
    },
}
GUARDED = frozenset(KINDS)
# The operators' kinds that count in an approval ID. Users store those, so this list never grows.
_IN_IDS = """acid.zalan.do/postgresql clickhouse.altinity.com/ClickHouseInstallation
    elasticsearch.k8s.elastic.co/Elasticsearch k8s.mariadb.com/MariaDB kafka.strimzi.io/Kafka
    kafka.strimzi.io/KafkaNodePool mongodbcommunity.mongodb.com/MongoDBCommunity
    postgres-operator.crunchydata.com/PostgresCluster postgresql.cnpg.io/Cluster
    psmdb.percona.com/PerconaServerMongoDB pxc.percona.com/PerconaXtraDBCluster
    rabbitmq.com/RabbitmqCluster"""
_COUNTED = GUARDED.difference(OPERATORS) | {Kind(*name.split("/")) for name in _IN_IDS.split()}
_PLAIN = Traits()


def traits_of(kind: Kind | None) -> Traits:
    return KINDS.get(kind, _PLAIN) if kind else _PLAIN


def take_stock(state: State, listed: frozenset[Kind]) -> Inventory:
    """A custom kind that `guardedKinds` has `listed` is guarded, whatever its spec says."""
    kinds = GUARDED | listed

    def holds_data(kind: Kind | None, manifest: Props) -> bool:
        is_asked_for = kind in listed and is_custom(kind)
        return is_asked_for or (kind in kinds and traits_of(kind).holds(manifest))

    return Inventory(state, kinds, listed, _COUNTED | listed, holds_data)
