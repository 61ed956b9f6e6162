"""The table of operators: what each one does with the data of its custom resources.

`operator_types.py` explains the types and the patterns. `OPERATORS`, at the end, lists every kind.
`docs/operators.md` is generated from it.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...model.effects import Fate
from ...model.kinds import Kind
from .clickhouse import HostsLost
from .operator_types import (
    ANY,
    DEPLOY_FIRST,
    Becomes,
    Changed,
    Disk,
    Dropped,
    EditFinder,
    Fewer,
    Hazard,
    Operator,
    Switch,
)

_APP_LABEL = "app.kubernetes.io/name"
_INSTANCE_LABEL = "app.kubernetes.io/instance"
_DELETES_CLAIMS = "deletes its claims"
_LEAVES_CLAIMS = "leaves its claims, and starts on others"
_RETENTION_POLICY = "spec.persistentVolumeClaimRetentionPolicy"


def _has_finalizer(*names: str) -> Switch:
    """Returns a switch that is on while the object has one of these finalizers."""
    return Switch(at=("metadata.finalizers",), on=names, read_after_edit=True)


def _when(pattern: str, value: object, *, read_after_edit: bool = False) -> Switch:
    """Returns a switch that is on while the field has this value."""
    return Switch(at=(pattern,), on=(value,), read_after_edit=read_after_edit)


def _unless(pattern: str, value: object) -> Switch:
    """Returns a switch that is on unless the field has this value."""
    return Switch(at=(pattern,), off=(value,), default=True)


# CloudNativePG

_CNPG = "CloudNativePG 1.30.0 (a95a534db)"


def _cnpg_disk(pattern: str) -> Disk:
    return Disk(
        pattern,
        size=("size", "pvcTemplate.resources.requests.storage"),
        storage_class=("storageClass", "pvcTemplate.storageClassName"),
    )


def _cnpg_rejects_removal(pattern: str) -> Hazard:
    return Hazard(
        edit=Dropped(pattern), does="turns the edit down", route="keep it", fate=Fate.REJECTED
    )


_CNPG_CLUSTER = Operator(
    source=_CNPG,
    plural="clusters",
    disks=(
        _cnpg_disk("spec.storage"),
        _cnpg_disk("spec.walStorage"),
        _cnpg_disk("spec.tablespaces.{name}.storage"),
    ),
    deletes_only_as_owner=True,
    hazards=(
        _cnpg_rejects_removal("spec.walStorage"),
        _cnpg_rejects_removal("spec.tablespaces.{name}"),
    ),
    route_to_shrink="bootstrap a second Cluster from this one, and switch over to it",
    claim_labels={"cnpg.io/cluster": "NAME"},
)
_CNPG_DATABASE = Operator(
    source=_CNPG,
    plural="databases",
    holds_data_when=(_unless("spec.ensure", "absent"),),
    deletes_data_when=(_when("spec.databaseReclaimPolicy", "delete"),),
    route_to_keep=f"set spec.databaseReclaimPolicy to retain, {DEPLOY_FIRST}",
    hazards=(
        Hazard(
            edit=Becomes("spec.ensure", value="absent"),
            does="drops the database",
            route="to stop managing it, remove the resource under databaseReclaimPolicy: retain",
        ),
    ),
)


# Zalando's postgres-operator

_ZALANDO_POSTGRES = Operator(
    source="Zalando postgres-operator 2.0.1 (a7aaad0a)",
    plural="postgresqls",
    disks=(Disk("spec.volume", size=("size",), storage_class=("storageClass",)),),
    hazards=(
        Hazard(
            edit=Changed("spec.volume.subPath"),
            does="starts in another folder of the claim",
            route="move the files on the claim to that folder",
            fate=Fate.ABANDONED,
        ),
    ),
    route_to_shrink="clone it into a second cluster with spec.clone",
    claim_labels={"cluster-name": "NAME", "application": "spilo"},
)


# Crunchy's PGO

_ADD_INSTANCE_SET = (
    "add a second instance set, let it catch up, switch over to it, then remove this one"
)
_INSTANCE_SET_DROPPED = Hazard(
    edit=Dropped("spec.instances.{name}"),
    does="deletes its pods and claims at once, the primary's too",
    route=_ADD_INSTANCE_SET,
)
_BACKUP_REPO_DROPPED = Hazard(
    edit=Dropped("spec.backups.pgbackrest.repos.{name}.volume"),
    does="deletes the claim with those backups",
    route="add the new repository beside it, and take a full backup there first",
)
_TABLESPACE_DROPPED = Hazard(
    edit=Dropped("spec.instances.{name}.tablespaceVolumes.{name}"),
    does="no longer mounts that claim",
    route="move the tables out of that tablespace first",
    fate=Fate.ABANDONED,
)
_CRUNCHY_POSTGRES = Operator(
    source="Crunchy PGO 6.0.3 (0fbac3062)",
    plural="postgresclusters",
    disks=(
        Disk("spec.instances.{name}.dataVolumeClaimSpec"),
        Disk("spec.instances.{name}.walVolumeClaimSpec"),
        Disk("spec.instances.{name}.tablespaceVolumes.{name}.dataVolumeClaimSpec"),
        Disk("spec.backups.pgbackrest.repos.{name}.volume.volumeClaimSpec"),
    ),
    hazards=(_INSTANCE_SET_DROPPED, _BACKUP_REPO_DROPPED, _TABLESPACE_DROPPED),
    route_to_shrink=_ADD_INSTANCE_SET,
    claim_labels={"postgres-operator.crunchydata.com/cluster": "NAME"},
)


# Percona

_REMOVE_FINALIZER = f"remove that finalizer, {DEPLOY_FIRST}"

_PERCONA_POSTGRES = replace(
    _CRUNCHY_POSTGRES,
    source="Percona Operator for PostgreSQL 3.0.0 (adafb34ff)",
    plural="perconapgclusters",
    deletes_data_when=(_has_finalizer("percona.com/delete-pvc", "percona.com/delete-backups"),),
    route_to_keep=(
        f"remove the finalizers percona.com/delete-pvc and delete-backups, {DEPLOY_FIRST}"
    ),
    hazards=(
        replace(_INSTANCE_SET_DROPPED, does=_LEAVES_CLAIMS, fate=Fate.ABANDONED),
        _BACKUP_REPO_DROPPED,
        _TABLESPACE_DROPPED,
        Hazard(
            edit=Becomes("spec.backups.enabled", value=False),
            does="deletes the backups, once an annotation allows it",
            route="copy the backups elsewhere first",
        ),
    ),
)

_HAS_PSMDB_FINALIZER = _has_finalizer("percona.com/delete-psmdb-pvc", "delete-psmdb-pvc")
_PERCONA_MONGODB = Operator(
    source="Percona Operator for MongoDB 1.22.0 (b15af5003)",
    plural="perconaservermongodbs",
    disks=(
        Disk("spec.replsets.{name}.volumeSpec.persistentVolumeClaim"),
        Disk("spec.replsets.{name}.nonvoting.volumeSpec.persistentVolumeClaim"),
        Disk("spec.replsets.{name}.hidden.volumeSpec.persistentVolumeClaim"),
        Disk("spec.sharding.configsvrReplSet.volumeSpec.persistentVolumeClaim"),
    ),
    deletes_data_when=(_HAS_PSMDB_FINALIZER,),
    route_to_keep=f"remove the finalizer percona.com/delete-psmdb-pvc, {DEPLOY_FIRST}",
    hazards=(
        Hazard(
            edit=Fewer("spec.replsets.{name}.size", by=2),
            when=(_HAS_PSMDB_FINALIZER,),
            does="deletes each claim that has no pod",
            route=_REMOVE_FINALIZER,
        ),
        Hazard(
            edit=Becomes("spec.pause", value=True),
            when=(_HAS_PSMDB_FINALIZER,),
            does="deletes each claim that has no pod",
            route=_REMOVE_FINALIZER,
        ),
        Hazard(
            edit=Dropped("spec.replsets.{name}"),
            does=_LEAVES_CLAIMS,
            route="move its databases to another replica set first",
            fate=Fate.ABANDONED,
        ),
    ),
    claim_labels={_INSTANCE_LABEL: "NAME", _APP_LABEL: "percona-server-mongodb"},
)

_PXC_FINALIZERS = ("percona.com/delete-pxc-pvc", "delete-pxc-pvc")
_PROXYSQL_FINALIZERS = ("percona.com/delete-proxysql-pvc", "delete-proxysql-pvc")
_PERCONA_MYSQL = Operator(
    source="Percona Operator for MySQL 1.19.0 (b3b0b10a7)",
    plural="perconaxtradbclusters",
    disks=(
        Disk("spec.pxc.volumeSpec.persistentVolumeClaim"),
        Disk("spec.proxysql.volumeSpec.persistentVolumeClaim"),
    ),
    deletes_data_when=(_has_finalizer(*_PXC_FINALIZERS, *_PROXYSQL_FINALIZERS),),
    route_to_keep=(
        f"remove the finalizers percona.com/delete-pxc-pvc and delete-proxysql-pvc, {DEPLOY_FIRST}"
    ),
    hazards=(
        Hazard(
            edit=Becomes("spec.proxysql.enabled", value=False, default=False),
            when=(_has_finalizer(*_PROXYSQL_FINALIZERS),),
            does="deletes ProxySQL's claims",
            route=_REMOVE_FINALIZER,
        ),
    ),
    claim_labels={_INSTANCE_LABEL: "NAME", _APP_LABEL: "percona-xtradb-cluster"},
)


# MongoDB

_MONGODB_SOURCE = "mongodb-kubernetes 1.10.0 (67a92993f)"


def _mongodb(*, plural: str, pod_specs: tuple[str, ...]) -> Operator:
    """Returns the row of a `mongodb.com` kind that has its disks in these pod specs."""
    disks = []
    for pod_spec in pod_specs:
        for volume in ("single", "multiple.data", "multiple.journal", "multiple.logs"):
            pattern = f"{pod_spec}.persistence.{volume}"
            disks.append(Disk(pattern, size=("storage",), storage_class=("storageClass",)))
    return Operator(
        source=_MONGODB_SOURCE,
        plural=plural,
        disks=tuple(disks),
        holds_data_when=(_unless("spec.persistent", False),),
        deletes_data_when=None,
        claim_name=r"(data|journal|logs|head)-NAME(-\w+)*-\d+",
    )


_MONGODB_COMMUNITY = Operator(
    source=_MONGODB_SOURCE,
    plural="mongodbcommunity",
    disks=(Disk("spec.statefulSet.spec.volumeClaimTemplates.{metadata/name}.spec"),),
    deletes_data_when=None,
    claim_name=r"(data|logs)-volume-NAME-\d+",
)
_MONGODB = _mongodb(
    plural="mongodb", pod_specs=("spec.podSpec", "spec.shardPodSpec", "spec.configSrvPodSpec")
)
_MONGODB_MULTI_CLUSTER = _mongodb(
    plural="mongodbmulticluster",
    pod_specs=("spec.podSpec", "spec.clusterSpecList.{clusterName}.podSpec"),
)
_MONGODB_OPS_MANAGER = _mongodb(
    plural="opsmanagers", pod_specs=("spec.applicationDatabase.podSpec",)
)


# MariaDB

_MARIADB_SOURCE = "mariadb-operator 26.6.0 (8970edf8)"
_MARIADB_POLICY = "spec.storage.pvcRetentionPolicy"
_TO_RETAIN_IN_BOTH = (
    "to Retain, and with kubectl on its StatefulSet too, which the operator leaves as it is"
)
_MARIADB = Operator(
    source=_MARIADB_SOURCE,
    plural="mariadbs",
    disks=(
        Disk(
            "spec.storage",
            size=("size", "volumeClaimTemplate.resources.requests.storage"),
            storage_class=("storageClassName", "volumeClaimTemplate.storageClassName"),
        ),
    ),
    holds_data_when=(_unless("spec.storage.ephemeral", True),),
    deletes_data_when=(_when(f"{_MARIADB_POLICY}.whenDeleted", "Delete"),),
    route_to_keep=f"set {_MARIADB_POLICY}.whenDeleted {_TO_RETAIN_IN_BOTH}",
    hazards=(
        Hazard(
            edit=Fewer("spec.replicas", default=1),
            when=(_when(f"{_MARIADB_POLICY}.whenScaled", "Delete"),),
            does="has those replicas' claims deleted",
            route=f"first set {_MARIADB_POLICY}.whenScaled {_TO_RETAIN_IN_BOTH}",
        ),
    ),
    claim_labels={_INSTANCE_LABEL: "NAME", _APP_LABEL: "mariadb"},
    claim_name=r"storage-NAME-\d+",
)
_MARIADB_DATABASE = Operator(
    source=_MARIADB_SOURCE,
    plural="databases",
    deletes_data_when=(_unless("spec.cleanupPolicy", "Skip"),),
    route_to_keep=f"set spec.cleanupPolicy to Skip, {DEPLOY_FIRST}",
)


# Strimzi
#
# Its `storage` is either one volume, or has a list of `volumes`. In the functions below, `nodes` is
# the path of the part that has `storage` and `replicas`, such as `spec.kafka`.

_STRIMZI = "Strimzi 1.2.0 (8541da1e33)"
_ADD_NODE_POOL = "add a second node pool, move the partitions to it, then remove this one"
_TURN_OFF_DELETE_CLAIM = f"set deleteClaim to false, {DEPLOY_FIRST}"


def _strimzi_disks(nodes: str) -> tuple[Disk, ...]:
    return (
        Disk(f"{nodes}.storage", size=("size",), storage_class=("class",)),
        Disk(f"{nodes}.storage.volumes.{{id}}", size=("size",), storage_class=("class",)),
    )


def _strimzi_is_persistent(nodes: str) -> Switch:
    return Switch(
        at=(f"{nodes}.storage.volumes.{{id}}.type", f"{nodes}.storage.type"),
        off=("ephemeral",),
        default=True,
    )


def _strimzi_deletes_claims(nodes: str) -> Switch:
    return Switch(
        at=(f"{nodes}.storage.volumes.{{id}}.deleteClaim", f"{nodes}.storage.deleteClaim"),
        on=(True,),
        off=(False,),
    )


def _strimzi_volume_dropped(nodes: str) -> Hazard:
    return Hazard(
        edit=Dropped(f"{nodes}.storage.volumes.{{id}}"),
        when=(_strimzi_deletes_claims(nodes),),
        does=_DELETES_CLAIMS,
        route=(
            "empty the volume with a KafkaRebalance in mode remove-disks. "
            f"Then {_TURN_OFF_DELETE_CLAIM}"
        ),
        otherwise_abandons=True,
    )


def _strimzi_scaled_down(nodes: str) -> Hazard:
    return Hazard(
        edit=Fewer(f"{nodes}.replicas"),
        when=(_strimzi_deletes_claims(nodes),),
        does="deletes those nodes' claims",
        route=_TURN_OFF_DELETE_CLAIM,
    )


_KAFKA_NODE_POOL = Operator(
    source=_STRIMZI,
    plural="kafkanodepools",
    disks=_strimzi_disks("spec"),
    holds_data_when=(_strimzi_is_persistent("spec"),),
    deletes_data_when=(_strimzi_deletes_claims("spec"),),
    deletes_only_as_owner=True,
    route_to_keep=f"set deleteClaim to false on each volume, {DEPLOY_FIRST}",
    hazards=(
        _strimzi_volume_dropped("spec"),
        _strimzi_scaled_down("spec"),
        Hazard(
            edit=Changed('metadata.labels["strimzi.io/cluster"]'),
            when=(_strimzi_deletes_claims("spec"),),
            does="takes its nodes out of the old Kafka, and deletes their claims",
            route=_ADD_NODE_POOL,
            otherwise_abandons=True,
        ),
    ),
    route_to_shrink=_ADD_NODE_POOL,
    claim_labels={"strimzi.io/pool-name": "NAME"},
)
# A Kafka that uses node pools has no disks of its own. It is guarded all the same, since the disks
# of its node pools are of no use without its cluster ID.
_KAFKA = Operator(
    source=_STRIMZI,
    plural="kafkas",
    disks=(*_strimzi_disks("spec.kafka"), *_strimzi_disks("spec.zookeeper")),
    holds_data_when=(_strimzi_is_persistent("spec.kafka"),),
    hazards=(
        _strimzi_volume_dropped("spec.kafka"),
        _strimzi_scaled_down("spec.kafka"),
        _strimzi_scaled_down("spec.zookeeper"),
    ),
    edits_count_when=(_unless('metadata.annotations["strimzi.io/node-pools"]', "enabled"),),
    route_to_shrink=_ADD_NODE_POOL,
    claim_labels={"strimzi.io/cluster": "NAME"},
)
_KAFKA_TOPIC = Operator(
    source=_STRIMZI,
    plural="kafkatopics",
    deletes_data_when=(_unless('metadata.annotations["strimzi.io/managed"]', "false"),),
    route_to_keep=f'give it the annotation strimzi.io/managed: "false", {DEPLOY_FIRST}',
)


# Elastic Cloud on Kubernetes

_MOVES_SHARDS = "moves the shards to the other nodes, and then deletes those claims"
_CHECK_ROOM = "check that the other nodes have disks with room for the shards, and take a snapshot"
_ELASTICSEARCH = Operator(
    source="ECK 3.5.0 (7b93383d8)",
    plural="elasticsearches",
    disks=(Disk("spec.nodeSets.{name}.volumeClaimTemplates.{metadata/name}.spec"),),
    deletes_data_when=(_unless("spec.volumeClaimDeletePolicy", "DeleteOnScaledownOnly"),),
    route_to_keep=f"set spec.volumeClaimDeletePolicy to DeleteOnScaledownOnly, {DEPLOY_FIRST}",
    hazards=(
        Hazard(
            edit=Dropped("spec.nodeSets.{name}"),
            does=_MOVES_SHARDS,
            route=_CHECK_ROOM,
            fate=Fate.UNDECIDED,
        ),
        Hazard(
            edit=Fewer("spec.nodeSets.{name}.count", default=0),
            does=_MOVES_SHARDS,
            route=_CHECK_ROOM,
            fate=Fate.UNDECIDED,
        ),
    ),
    route_to_shrink="give the node set a new name too, and ECK moves the shards to the new disks",
    claim_labels={"elasticsearch.k8s.elastic.co/cluster-name": "NAME"},
)


# prometheus-operator

_PROMETHEUS_TEMPLATE = "spec.storage.volumeClaimTemplate"
_PROMETHEUS_NAME_LABEL = "operator.prometheus.io/name"
_DELETES_WITH_STATEFUL_SET = _when(f"{_RETENTION_POLICY}.whenDeleted", "Delete")
_RETAIN_WHEN_DELETED = f"set {_RETENTION_POLICY}.whenDeleted to Retain, {DEPLOY_FIRST}"
# After each of these edits, the pods start on another disk.
_EDITS_TO_ANOTHER_DISK = (
    Dropped(_PROMETHEUS_TEMPLATE),
    Becomes("spec.storage.emptyDir"),
    Becomes("spec.storage.ephemeral"),
    Changed(f"{_PROMETHEUS_TEMPLATE}.metadata.name"),
)


def _deletes_stateful_set(edit: EditFinder, *, otherwise_abandons: bool = False) -> Hazard:
    """Returns the hazard of an edit on which prometheus-operator deletes a StatefulSet."""
    return Hazard(
        edit=edit,
        when=(_DELETES_WITH_STATEFUL_SET,),
        does="deletes the StatefulSet, and with it the claims",
        route=_RETAIN_WHEN_DELETED,
        otherwise_abandons=otherwise_abandons,
    )


def _prometheus_hazards(
    default_service: str, keeps_shards: Switch | None = None
) -> tuple[Hazard, ...]:
    """Returns the hazards of a kind whose `serviceName` is `default_service` if it is not set.

    While `keeps_shards` is on, the operator leaves the StatefulSets of dropped shards running.
    """
    fewer_shards = _deletes_stateful_set(Fewer("spec.shards", default=1), otherwise_abandons=True)
    # These fields are immutable in a StatefulSet, so the operator recreates the StatefulSet.
    # The new one finds the claims if they are retained.
    template_defaults = {"spec": {"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}}
    edits_that_recreate = (
        Changed(_PROMETHEUS_TEMPLATE, nested_defaults=template_defaults),
        Changed("spec.serviceName", default=default_service),
        Changed("spec.podManagementPolicy", default="Parallel"),
    )
    return (
        *(_deletes_stateful_set(edit, otherwise_abandons=True) for edit in _EDITS_TO_ANOTHER_DISK),
        replace(fewer_shards, unless=keeps_shards),
        *(_deletes_stateful_set(edit) for edit in edits_that_recreate),
        Hazard(
            edit=Fewer("spec.replicas", default=1),
            when=(_when(f"{_RETENTION_POLICY}.whenScaled", "Delete", read_after_edit=True),),
            does="has those replicas' claims deleted",
            route=f"set {_RETENTION_POLICY}.whenScaled to Retain",
        ),
        Hazard(
            edit=Changed("spec.storage.disableMountSubPath"),
            does="starts in another folder of the claim",
            route="move the files on the claim to that folder",
            fate=Fate.ABANDONED,
        ),
    )


_PROMETHEUS = Operator(
    source="prometheus-operator 0.93.0 (6adcebc50)",
    plural="prometheuses",
    disks=(Disk(f"{_PROMETHEUS_TEMPLATE}.spec"),),
    holds_data_when=(
        _when(_PROMETHEUS_TEMPLATE, ANY),
        Switch(at=("spec.storage.emptyDir", "spec.storage.ephemeral"), off=(ANY,), default=True),
    ),
    deletes_data_when=(_DELETES_WITH_STATEFUL_SET,),
    deletes_only_as_owner=True,
    route_to_keep=_RETAIN_WHEN_DELETED,
    hazards=_prometheus_hazards(
        default_service="prometheus-operated",
        keeps_shards=_when("spec.shardRetentionPolicy.whenScaled", "Retain", read_after_edit=True),
    ),
    route_to_shrink="add a second one with the smaller disk, and copy a snapshot to it",
    claim_labels={_PROMETHEUS_NAME_LABEL: "NAME", _APP_LABEL: "prometheus"},
)
_PROMETHEUS_AGENT = replace(
    _PROMETHEUS,
    plural="prometheusagents",
    hazards=_prometheus_hazards(default_service="prometheus-agent-operated"),
    claim_labels={_PROMETHEUS_NAME_LABEL: "NAME", _APP_LABEL: "prometheus-agent"},
)
_ALERTMANAGER = replace(
    _PROMETHEUS,
    plural="alertmanagers",
    hazards=_prometheus_hazards(default_service="alertmanager-operated"),
    claim_labels={"alertmanager": "NAME"},
)
# A ThanosRuler has no retention policy, so its claims always stay.
_NEVER_ON = Switch(at=())
_THANOS_RULER = replace(
    _PROMETHEUS,
    plural="thanosrulers",
    deletes_data_when=(_NEVER_ON,),
    route_to_keep="",
    hazards=tuple(
        Hazard(edit=edit, does=_LEAVES_CLAIMS, route="undo that", fate=Fate.ABANDONED)
        for edit in _EDITS_TO_ANOTHER_DISK
    ),
    claim_labels={"thanos-ruler": "NAME"},
)


# RabbitMQ

_RABBITMQ_TEMPLATES = "spec.override.statefulSet.spec.volumeClaimTemplates.{metadata/name}"
_RABBITMQ_WHEN_SCALED = f"spec.override.statefulSet.{_RETENTION_POLICY}.whenScaled"
_RABBITMQ = Operator(
    source="RabbitMQ cluster-operator 2.22.3 (06cda8e8)",
    plural="rabbitmqclusters",
    disks=(
        Disk("spec.persistence", size=("storage",), default_size="10Gi"),
        Disk(f"{_RABBITMQ_TEMPLATES}.spec"),
    ),
    # A size of 0 turns persistence off, unless the override has a template named "persistence".
    holds_data_when=(
        Switch(
            at=(f"{_RABBITMQ_TEMPLATES}.metadata.name", "spec.persistence.storage"),
            on=("persistence",),
            off=(0, "0", "0Gi"),
            default=True,
        ),
    ),
    hazards=(
        Hazard(
            edit=Becomes("spec.replicas", value=0),
            when=(_when(_RABBITMQ_WHEN_SCALED, "Delete", read_after_edit=True),),
            does="has every claim deleted",
            route="set whenScaled to Retain in the override",
        ),
    ),
    route_to_shrink="add a second cluster, and move the queues to it by federation",
    claim_labels={_APP_LABEL: "NAME", "app.kubernetes.io/component": "rabbitmq"},
)


# Altinity's clickhouse-operator

_RECLAIM_POLICY_DELETES = Switch(
    at=(
        "spec.templates.volumeClaimTemplates.{name}.reclaimPolicy",
        "spec.defaults.storageManagement.reclaimPolicy",
    ),
    on=("Delete",),
    off=("Retain",),
    default=True,
)
_CLEANUP_DELETES = Switch(
    at=("spec.reconciling.cleanup.unknownObjects.pvc", "spec.reconcile.cleanup.unknownObjects.pvc"),
    on=("Delete",),
    off=("Retain",),
    default=True,
    read_after_edit=True,
)
_RETAIN_EACH_TEMPLATE = f"set reclaimPolicy to Retain on each claim template, {DEPLOY_FIRST}"
_CLICKHOUSE = Operator(
    source="Altinity clickhouse-operator 0.25.6 (50e8d0490)",
    plural="clickhouseinstallations",
    disks=(Disk("spec.templates.volumeClaimTemplates.{name}.spec"),),
    deletes_data_when=(_RECLAIM_POLICY_DELETES,),
    route_to_keep=_RETAIN_EACH_TEMPLATE,
    hazards=(
        Hazard(
            edit=HostsLost(whole_shard=True),
            when=(_RECLAIM_POLICY_DELETES, _CLEANUP_DELETES),
            does=_DELETES_CLAIMS,
            route=_RETAIN_EACH_TEMPLATE,
            otherwise_abandons=True,
        ),
        Hazard(
            edit=HostsLost(whole_shard=False),
            when=(_RECLAIM_POLICY_DELETES, _CLEANUP_DELETES),
            does="deletes those replicas' claims, with any table that is not replicated",
            route=_RETAIN_EACH_TEMPLATE,
            fate=Fate.UNDECIDED,
        ),
    ),
    claim_labels={"clickhouse.altinity.com/chi": "NAME"},
)
_CLICKHOUSE_KEEPER = replace(
    _CLICKHOUSE,
    plural="clickhousekeeperinstallations",
    deletes_data_when=None,
    route_to_keep="",
    claim_labels={"clickhouse-keeper.altinity.com/chk": "NAME"},
)


# Rook

_ROOK = "Rook 1.20.6 (d0c3b9ce6)"
_CEPH_CLUSTER = Operator(
    source=_ROOK,
    plural="cephclusters",
    disks=(
        Disk(
            "spec.storage.storageClassDeviceSets.{name}.volumeClaimTemplates.{metadata/name}.spec"
        ),
        Disk("spec.mon.volumeClaimTemplate.spec"),
    ),
    hazards=(
        Hazard(
            edit=Becomes("spec.cleanupPolicy.confirmation", value="yes-really-destroy-data"),
            does="stops managing the cluster, and wipes its disks once it is deleted",
            route="leave that out",
        ),
        Hazard(
            edit=Becomes("spec.cleanupPolicy.wipeDevicesFromOtherClusters", value=True),
            does="wipes the disks that another Ceph cluster has used",
            route="leave that out",
        ),
    ),
    route_to_shrink="add a second device set, then remove the old OSDs one at a time",
)
_CEPH_FILESYSTEM = Operator(
    source=_ROOK,
    plural="cephfilesystems",
    deletes_data_when=(_unless("spec.preserveFilesystemOnDelete", True),),
    route_to_keep=f"set spec.preserveFilesystemOnDelete to true, {DEPLOY_FIRST}",
)
_CEPH_OBJECT_STORE = Operator(
    source=_ROOK,
    plural="cephobjectstores",
    deletes_data_when=(_unless("spec.preservePoolsOnDelete", True),),
    route_to_keep=f"set spec.preservePoolsOnDelete to true, {DEPLOY_FIRST}",
)
_CEPH_BLOCK_POOL = Operator(source=_ROOK, plural="cephblockpools")


# Longhorn

_LONGHORN = "Longhorn 1.12.1 (5ddaa369f)"
_KEEP_BACKUP_LABEL = "longhorn.io/delete-custom-resource-only"
_LONGHORN_VOLUME = Operator(
    source=_LONGHORN, plural="volumes", disks=(Disk("spec", size=("size",), storage_class=()),)
)
_LONGHORN_BACKUP = Operator(
    source=_LONGHORN,
    plural="backups",
    deletes_data_when=(_unless(f'metadata.labels["{_KEEP_BACKUP_LABEL}"]', ANY),),
    route_to_keep=f"give it the label {_KEEP_BACKUP_LABEL}, {DEPLOY_FIRST}",
)
_LONGHORN_BACKUP_VOLUME = replace(_LONGHORN_BACKUP, plural="backupvolumes")


# KubeVirt

_DATA_VOLUME = Operator(
    source="CDI 1.66.0 (c07cdb6fb)",
    plural="datavolumes",
    disks=(Disk("spec.storage"), Disk("spec.pvc")),
    deletes_only_as_owner=True,
    route_to_shrink="add a second DataVolume, and copy the files to it",
    claim_name="NAME",
)
_VIRTUAL_MACHINE = Operator(
    source="KubeVirt 1.9.0 (d923fdb815)",
    plural="virtualmachines",
    disks=(
        Disk("spec.dataVolumeTemplates.{metadata/name}.spec.storage"),
        Disk("spec.dataVolumeTemplates.{metadata/name}.spec.pvc"),
    ),
    holds_data_when=(_when("spec.dataVolumeTemplates", ANY),),
    deletes_only_as_owner=True,
    hazards=(
        Hazard(
            edit=Dropped("spec.dataVolumeTemplates.{metadata/name}"),
            does=_LEAVES_CLAIMS,
            route="keep the template's name",
            fate=Fate.ABANDONED,
        ),
    ),
    route_to_shrink="add a second disk, and copy the files to it",
)


OPERATORS: Mapping[Kind, Operator] = {
    Kind("postgresql.cnpg.io", "Cluster"): _CNPG_CLUSTER,
    Kind("postgresql.cnpg.io", "Database"): _CNPG_DATABASE,
    Kind("acid.zalan.do", "postgresql"): _ZALANDO_POSTGRES,
    Kind("postgres-operator.crunchydata.com", "PostgresCluster"): _CRUNCHY_POSTGRES,
    Kind("pgv2.percona.com", "PerconaPGCluster"): _PERCONA_POSTGRES,
    Kind("psmdb.percona.com", "PerconaServerMongoDB"): _PERCONA_MONGODB,
    Kind("pxc.percona.com", "PerconaXtraDBCluster"): _PERCONA_MYSQL,
    Kind("mongodbcommunity.mongodb.com", "MongoDBCommunity"): _MONGODB_COMMUNITY,
    Kind("mongodb.com", "MongoDB"): _MONGODB,
    Kind("mongodb.com", "MongoDBMultiCluster"): _MONGODB_MULTI_CLUSTER,
    Kind("mongodb.com", "MongoDBOpsManager"): _MONGODB_OPS_MANAGER,
    Kind("k8s.mariadb.com", "MariaDB"): _MARIADB,
    Kind("k8s.mariadb.com", "Database"): _MARIADB_DATABASE,
    Kind("kafka.strimzi.io", "KafkaNodePool"): _KAFKA_NODE_POOL,
    Kind("kafka.strimzi.io", "Kafka"): _KAFKA,
    Kind("kafka.strimzi.io", "KafkaTopic"): _KAFKA_TOPIC,
    Kind("elasticsearch.k8s.elastic.co", "Elasticsearch"): _ELASTICSEARCH,
    Kind("monitoring.coreos.com", "Prometheus"): _PROMETHEUS,
    Kind("monitoring.coreos.com", "PrometheusAgent"): _PROMETHEUS_AGENT,
    Kind("monitoring.coreos.com", "Alertmanager"): _ALERTMANAGER,
    Kind("monitoring.coreos.com", "ThanosRuler"): _THANOS_RULER,
    Kind("rabbitmq.com", "RabbitmqCluster"): _RABBITMQ,
    Kind("clickhouse.altinity.com", "ClickHouseInstallation"): _CLICKHOUSE,
    Kind("clickhouse-keeper.altinity.com", "ClickHouseKeeperInstallation"): _CLICKHOUSE_KEEPER,
    Kind("ceph.rook.io", "CephCluster"): _CEPH_CLUSTER,
    Kind("ceph.rook.io", "CephFilesystem"): _CEPH_FILESYSTEM,
    Kind("ceph.rook.io", "CephObjectStore"): _CEPH_OBJECT_STORE,
    Kind("ceph.rook.io", "CephBlockPool"): _CEPH_BLOCK_POOL,
    Kind("longhorn.io", "Volume"): _LONGHORN_VOLUME,
    Kind("longhorn.io", "Backup"): _LONGHORN_BACKUP,
    Kind("longhorn.io", "BackupVolume"): _LONGHORN_BACKUP_VOLUME,
    Kind("cdi.kubevirt.io", "DataVolume"): _DATA_VOLUME,
    Kind("kubevirt.io", "VirtualMachine"): _VIRTUAL_MACHINE,
}
