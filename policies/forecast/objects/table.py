"""The table of kinds: what an object of each holds, and how its changes are judged."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from ...model.causes import NotKnown
from ...model.effects import Effect
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, CRD, NAMESPACE, STATEFUL_SET, VOLUME, Kind, ObjectRef
from ...model.resources import Deployed, State
from ...model.values import Path, Props, get, text_at
from . import claims, statefulsets
from .comparison import Comparison

Check = Callable[[Comparison], Iterable[Effect]]


@dataclass(frozen=True)
class Claims:
    """For a kind whose data is in claims of its own, which can outlive it."""

    names: Callable[[Props], tuple[str, ...]]
    stay: Callable[[Props], bool]
    # Whether a successor of the same name finds them, and what then does not carry over.
    found_again: Callable[[Props, Props], bool | NotKnown]
    recreated: Check
    # The fields that decide whether it finds them.
    naming: tuple[Path, ...]


@dataclass(frozen=True)
class Traits:
    """By default, deleting or replacing the object loses data, and no edit does."""

    # It holds data only if this is set.
    data: Path = ()
    size: Path = ()
    facts: Callable[[Props], tuple[str, ...]] = lambda _: ()
    edited: Check | None = None
    # Whether the state alone cannot vouch for the edit from the first to the second.
    needs_live: Callable[[Props, Props], bool] = lambda *_: True
    claims: Claims | None = None
    # What the cluster deletes with it, besides what it owns.
    contains: Callable[[Inventory, ObjectRef, Props], Iterable[Deployed]] = lambda *_: ()


def _instances(inventory: Inventory, crd: ObjectRef, manifest: Props) -> Iterable[Deployed]:
    """Where only its name is known, `PLURAL.GROUP`, those of every kind in the group."""
    group = text_at(manifest, "spec", "group") or crd.name.partition(".")[2]
    name = text_at(manifest, "spec", "names", "kind")
    return (r for r in inventory.guarded if r.kind and r.kind == Kind(group, name or r.kind.name))


KINDS: Mapping[Kind, Traits] = {
    NAMESPACE: Traits(contains=lambda stock, ref, _: stock.by_namespace.get(ref.name, ())),
    CLAIM: Traits(size=claims.SIZE, facts=claims.facts, edited=claims.edited),
    VOLUME: Traits(size=("spec", "capacity", "storage")),
    CRD: Traits(contains=_instances),
    STATEFUL_SET: Traits(
        data=statefulsets.TEMPLATES,
        edited=statefulsets.edited,
        needs_live=statefulsets.may_scale_away,
        claims=Claims(
            statefulsets.claim_names,
            statefulsets.leaves_claims,
            statefulsets.finds_claims,
            statefulsets.recreated,
            statefulsets.NAMING,
        ),
    ),
    Kind("acid.zalan.do", "postgresql"): Traits(),
    Kind("clickhouse.altinity.com", "ClickHouseInstallation"): Traits(),
    Kind("elasticsearch.k8s.elastic.co", "Elasticsearch"): Traits(),
    Kind("k8s.mariadb.com", "MariaDB"): Traits(),
    Kind("kafka.strimzi.io", "Kafka"): Traits(),
    Kind("kafka.strimzi.io", "KafkaNodePool"): Traits(),
    Kind("mongodbcommunity.mongodb.com", "MongoDBCommunity"): Traits(),
    Kind("postgres-operator.crunchydata.com", "PostgresCluster"): Traits(),
    Kind("postgresql.cnpg.io", "Cluster"): Traits(),
    Kind("psmdb.percona.com", "PerconaServerMongoDB"): Traits(),
    Kind("pxc.percona.com", "PerconaXtraDBCluster"): Traits(),
    Kind("rabbitmq.com", "RabbitmqCluster"): Traits(),
}
_PLAIN = Traits()


def traits_of(kind: Kind | None) -> Traits:
    return KINDS.get(kind, _PLAIN) if kind else _PLAIN


def take_stock(state: State, kinds: frozenset[Kind]) -> Inventory:
    def holds_data(kind: Kind | None, manifest: Props) -> bool:
        path = traits_of(kind).data
        return kind in kinds and (not path or bool(get(manifest, *path)))

    return Inventory(state, kinds, holds_data)
