"""Kubernetes kinds, and which of them hold data."""

from dataclasses import dataclass
from functools import cache

from .values import SEALED, Props, get, text_at

PROVIDER_TYPE = "pulumi:providers:kubernetes"
STACK_TYPE = "pulumi:pulumi:Stack"


@dataclass(frozen=True)
class Kind:
    group: str
    name: str


NAMESPACE = Kind("", "Namespace")
CLAIM = Kind("", "PersistentVolumeClaim")
VOLUME = Kind("", "PersistentVolume")
CONFIG_MAP = Kind("", "ConfigMap")
SECRET = Kind("", "Secret")
CRD = Kind("apiextensions.k8s.io", "CustomResourceDefinition")
STATEFUL_SET = Kind("apps", "StatefulSet")
RELEASE = Kind("helm.sh", "Release")

# Database operators whose resources own claims.
OPERATORS = frozenset(
    {
        Kind("acid.zalan.do", "postgresql"),
        Kind("clickhouse.altinity.com", "ClickHouseInstallation"),
        Kind("elasticsearch.k8s.elastic.co", "Elasticsearch"),
        Kind("k8s.mariadb.com", "MariaDB"),
        Kind("kafka.strimzi.io", "Kafka"),
        Kind("kafka.strimzi.io", "KafkaNodePool"),
        Kind("mongodbcommunity.mongodb.com", "MongoDBCommunity"),
        Kind("postgres-operator.crunchydata.com", "PostgresCluster"),
        Kind("postgresql.cnpg.io", "Cluster"),
        Kind("psmdb.percona.com", "PerconaServerMongoDB"),
        Kind("pxc.percona.com", "PerconaXtraDBCluster"),
        Kind("rabbitmq.com", "RabbitmqCluster"),
    }
)
BUILT_IN = frozenset({NAMESPACE, CLAIM, VOLUME, CRD, STATEFUL_SET}) | OPERATORS

# Components of the Kubernetes package. Their children are the objects.
_COMPONENT_GROUPS = frozenset({"yaml", "kustomize"})
_CHART = Kind("helm.sh", "Chart")


@dataclass(frozen=True)
class ObjectRef:
    """An object within one cluster."""

    kind: Kind
    namespace: str
    name: str

    def __str__(self) -> str:
        place = f"{self.namespace}/" if self.namespace else ""
        return f"{self.kind.name} {place}{self.name}"


@cache
def kind_of(type_token: str) -> Kind | None:
    """The kind of object that a resource type declares or patches; None for anything else."""
    package, _, rest = type_token.partition(":")
    module, _, name = rest.partition(":")
    group = module.partition("/")[0]
    kind = Kind("" if group in ("core", "v1") else group, name.removesuffix("Patch") or name)
    if package != "kubernetes" or group in _COMPONENT_GROUPS or kind == _CHART:
        return None
    return kind


def is_cluster_wide(kind: Kind) -> bool:
    """Known only for the kinds that a guarded object is, or commonly depends on."""
    return kind in (NAMESPACE, VOLUME, CRD) or kind.name.endswith(("Class", "ClusterRole"))


def is_patch(type_token: str) -> bool:
    kind = kind_of(type_token)
    return kind is not None and type_token.endswith(f":{kind.name}Patch")


def is_kubernetes(type_token: str) -> bool:
    return type_token == PROVIDER_TYPE or type_token.startswith("kubernetes:")


def manifest_ref(manifest: Props) -> ObjectRef:
    kind = Kind(text_at(manifest, "apiVersion").rpartition("/")[0], text_at(manifest, "kind"))
    return ObjectRef(
        kind, text_at(manifest, "metadata", "namespace"), text_at(manifest, "metadata", "name")
    )


def holds_data(kind: Kind | None, manifest: Props, guarded: frozenset[Kind]) -> bool:
    if kind == STATEFUL_SET:
        templates = get(manifest, "spec", "volumeClaimTemplates")
        return templates is SEALED or bool(templates)
    return kind in guarded
