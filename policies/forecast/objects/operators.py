"""The table of operators, in the words of `specs.py`. `docs/operators.md` is generated from it."""

from collections.abc import Mapping
from dataclasses import replace

from ...model.effects import Fate
from ...model.kinds import Kind
from .clickhouse import HostsLost
from .specs import (
    ANY,
    DEPLOY_FIRST,
    Becomes,
    Changed,
    Disk,
    Dropped,
    Fewer,
    Hazard,
    Operator,
    Setting,
)

_APP, _INSTANCE = "app.kubernetes.io/name", "app.kubernetes.io/instance"
_PURGES = "deletes its claims"
_LEAVES = "leaves its claims, and starts on others"
_SIZE = "resources.requests.storage"


def _finalizer(*names: str) -> Setting:
    return Setting(("metadata.finalizers",), on=names, of_new=True)


def _unless(at: str, *values: object) -> Setting:
    return Setting((at,), off=values, default=True)


def _cloud_native(at: str) -> Disk:
    return Disk(
        at, ("size", f"pvcTemplate.{_SIZE}"), ("storageClass", "pvcTemplate.storageClassName")
    )


_PG_SETS, _PG_REPOS = "spec.instances.{name}", "spec.backups.pgbackrest.repos.{name}.volume"
_SECOND_SET = "add a second instance set, let it catch up, switch over to it, then remove this one"
_PG_SET = Hazard(
    Dropped(_PG_SETS), "deletes its pods and claims at once, the primary's too", _SECOND_SET
)
_PG_OTHERS = (
    Hazard(
        Dropped(_PG_REPOS),
        "deletes the claim with those backups",
        "add the new repository beside it, and take a full backup there first",
    ),
    Hazard(
        Dropped(f"{_PG_SETS}.tablespaceVolumes.{{name}}"),
        "no longer mounts that claim",
        "move the tables out of that tablespace first",
        fate=Fate.ABANDONED,
    ),
)
_CRUNCHY = Operator(
    "Crunchy PGO 6.0.3 (0fbac3062)",
    "postgresclusters",
    disks=(
        Disk(f"{_PG_SETS}.dataVolumeClaimSpec"),
        Disk(f"{_PG_SETS}.walVolumeClaimSpec"),
        Disk(f"{_PG_SETS}.tablespaceVolumes.{{name}}.dataVolumeClaimSpec"),
        Disk(f"{_PG_REPOS}.volumeClaimSpec"),
    ),
    hazards=(_PG_SET, *_PG_OTHERS),
    smaller=_SECOND_SET,
    labels={"postgres-operator.crunchydata.com/cluster": "NAME"},
)
_PSMDB_FINALIZER = _finalizer("percona.com/delete-psmdb-pvc", "delete-psmdb-pvc")
_PROXYSQL_FINALIZERS = ("percona.com/delete-proxysql-pvc", "delete-proxysql-pvc")
_NO_FINALIZER = f"remove that finalizer, {DEPLOY_FIRST}"

_STRIMZI = "Strimzi 1.2.0 (8541da1e33)"
_NEW_POOL = "add a second node pool, move the partitions to it, then remove this one"


def _strimzi_disks(storage: str) -> tuple[Disk, ...]:
    return tuple(Disk(at, ("size",), ("class",)) for at in (storage, f"{storage}.volumes.{{id}}"))


def _is_persistent(storage: str) -> tuple[Setting]:
    places = (f"{storage}.volumes.{{id}}.type", f"{storage}.type")
    return (Setting(places, off=("ephemeral",), default=True),)


def _delete_claim(storage: str) -> tuple[Setting]:
    places = (f"{storage}.volumes.{{id}}.deleteClaim", f"{storage}.deleteClaim")
    return (Setting(places, on=(True,), off=(False,)),)


def _strimzi_hazards(part: str) -> tuple[Hazard, ...]:
    storage, keep = f"{part}.storage", f"set deleteClaim to false, {DEPLOY_FIRST}"
    return (
        Hazard(
            Dropped(f"{storage}.volumes.{{id}}"),
            _PURGES,
            f"empty the volume with a KafkaRebalance in mode remove-disks. Then {keep}",
            _delete_claim(storage),
            else_abandons=True,
        ),
        Hazard(
            Fewer(f"{part}.replicas"), "deletes those nodes' claims", keep, _delete_claim(storage)
        ),
    )


_TEMPLATE = "spec.storage.volumeClaimTemplate"
_RETENTION = "spec.persistentVolumeClaimRetentionPolicy"
_RETAIN = f"set {_RETENTION}.whenDeleted to Retain, {DEPLOY_FIRST}"
_OTHER_DISK = (
    Dropped(_TEMPLATE),
    Becomes("spec.storage.emptyDir"),
    Becomes("spec.storage.ephemeral"),
    Changed(f"{_TEMPLATE}.metadata.name"),
)


def _prometheus(plural: str, service: str, labels: Mapping[str, str]) -> Operator:
    when = (Setting((f"{_RETENTION}.whenDeleted",), on=("Delete",)),)
    scaled = (Setting((f"{_RETENTION}.whenScaled",), on=("Delete",), of_new=True),)
    does = "deletes the StatefulSet, and with it the claims"
    elsewhere = (*_OTHER_DISK, Fewer("spec.shards", default=1))
    immutable = (
        Changed(
            _TEMPLATE, {"spec": {"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}}
        ),
        Changed("spec.serviceName", default=service),
        Changed("spec.podManagementPolicy", default="Parallel"),
    )
    return Operator(
        "prometheus-operator 0.93.0 (6adcebc50)",
        plural,
        disks=(Disk(f"{_TEMPLATE}.spec"),),
        holds=(
            Setting((_TEMPLATE,), on=(ANY,)),
            Setting(("spec.storage.emptyDir", "spec.storage.ephemeral"), off=(ANY,), default=True),
        ),
        deletes=when,
        only_owns=True,
        keep=_RETAIN,
        hazards=(
            *(Hazard(edit, does, _RETAIN, when, else_abandons=True) for edit in elsewhere),
            *(Hazard(edit, does, _RETAIN, when) for edit in immutable),
            Hazard(
                Fewer("spec.replicas", default=1),
                "has those replicas' claims deleted",
                f"set {_RETENTION}.whenScaled to Retain",
                scaled,
            ),
            Hazard(
                Changed("spec.storage.disableMountSubPath"),
                "starts in another folder of the claim",
                "move the files on the claim to that folder",
                fate=Fate.ABANDONED,
            ),
        ),
        smaller="add a second one with the smaller disk, and copy a snapshot to it",
        labels=labels,
    )


_BY_NAME = "operator.prometheus.io/name"
_SHARDS_MOVE = "moves the shards to the other nodes, and then deletes those claims"
_HAS_ROOM = "check that the other nodes have disks with room for the shards, and take a snapshot"

_RECLAIM = Setting(
    (
        "spec.templates.volumeClaimTemplates.{name}.reclaimPolicy",
        "spec.defaults.storageManagement.reclaimPolicy",
    ),
    on=("Delete",),
    off=("Retain",),
    default=True,
)
_CLEANUP = Setting(
    tuple(f"spec.{key}.cleanup.unknownObjects.pvc" for key in ("reconciling", "reconcile")),
    on=("Delete",),
    off=("Retain",),
    default=True,
    of_new=True,
)
_RECLAIM_RETAIN = f"set reclaimPolicy to Retain on each claim template, {DEPLOY_FIRST}"
_CLICKHOUSE = Operator(
    "Altinity clickhouse-operator 0.25.6 (50e8d0490)",
    "clickhouseinstallations",
    disks=(Disk("spec.templates.volumeClaimTemplates.{name}.spec"),),
    deletes=(_RECLAIM,),
    keep=_RECLAIM_RETAIN,
    hazards=(
        Hazard(HostsLost(True), _PURGES, _RECLAIM_RETAIN, (_RECLAIM, _CLEANUP), else_abandons=True),
        Hazard(
            HostsLost(False),
            "deletes those replicas' claims, with any table that is not replicated",
            _RECLAIM_RETAIN,
            (_RECLAIM, _CLEANUP),
            Fate.UNDECIDED,
        ),
    ),
    labels={"clickhouse.altinity.com/chi": "NAME"},
)

_MONGODB = "mongodb-kubernetes 1.10.0 (67a92993f)"


def _mongodb(plural: str, *pods: str) -> Operator:
    parts = ("single", "multiple.data", "multiple.journal", "multiple.logs")
    places = (f"{pod}.persistence.{part}" for pod in pods for part in parts)
    return Operator(
        _MONGODB,
        plural,
        disks=tuple(Disk(at, ("storage",), ("storageClass",)) for at in places),
        holds=(_unless("spec.persistent", False),),
        deletes=None,
        named=r"(data|journal|logs|head)-NAME(-\w+)*-\d+",
    )


_MARIADB = "mariadb-operator 26.6.0 (8970edf8)"
_MARIADB_POLICY = "spec.storage.pvcRetentionPolicy"
_MARIADB_RETAIN = (
    "to Retain, and with kubectl on its StatefulSet too, which the operator leaves as it is"
)
_ROOK, _LONGHORN = "Rook 1.20.6 (d0c3b9ce6)", "Longhorn 1.12.1 (5ddaa369f)"
_ONLY_RESOURCE = "longhorn.io/delete-custom-resource-only"
_BACKUP = Operator(
    _LONGHORN,
    "backups",
    deletes=(_unless(f'metadata.labels["{_ONLY_RESOURCE}"]', ANY),),
    keep=f"give it the label {_ONLY_RESOURCE}, {DEPLOY_FIRST}",
)
_RABBIT_DISKS = "spec.override.statefulSet.spec.volumeClaimTemplates.{metadata/name}"
_VM_DISKS = "spec.dataVolumeTemplates.{metadata/name}"

OPERATORS: Mapping[Kind, Operator] = {
    Kind("postgresql.cnpg.io", "Cluster"): Operator(
        "CloudNativePG 1.30.0 (a95a534db)",
        "clusters",
        disks=tuple(
            map(
                _cloud_native,
                ("spec.storage", "spec.walStorage", "spec.tablespaces.{name}.storage"),
            )
        ),
        hazards=tuple(
            Hazard(Dropped(at), "turns the edit down", "keep it", fate=Fate.REJECTED)
            for at in ("spec.walStorage", "spec.tablespaces.{name}")
        ),
        smaller="bootstrap a second Cluster from this one, and switch over to it",
        only_owns=True,
        labels={"cnpg.io/cluster": "NAME"},
    ),
    Kind("postgresql.cnpg.io", "Database"): Operator(
        "CloudNativePG 1.30.0 (a95a534db)",
        "databases",
        holds=(_unless("spec.ensure", "absent"),),
        deletes=(Setting(("spec.databaseReclaimPolicy",), on=("delete",)),),
        keep=f"set spec.databaseReclaimPolicy to retain, {DEPLOY_FIRST}",
        hazards=(
            Hazard(
                Becomes("spec.ensure", "absent"),
                "drops the database",
                "to stop managing it, remove the resource under databaseReclaimPolicy: retain",
            ),
        ),
    ),
    Kind("acid.zalan.do", "postgresql"): Operator(
        "Zalando postgres-operator 2.0.1 (a7aaad0a)",
        "postgresqls",
        disks=(Disk("spec.volume", ("size",), ("storageClass",)),),
        smaller="clone it into a second cluster with spec.clone",
        labels={"cluster-name": "NAME", "application": "spilo"},
    ),
    Kind("postgres-operator.crunchydata.com", "PostgresCluster"): _CRUNCHY,
    Kind("pgv2.percona.com", "PerconaPGCluster"): replace(
        _CRUNCHY,
        source="Percona Operator for PostgreSQL 3.0.0 (adafb34ff)",
        plural="perconapgclusters",
        deletes=(_finalizer("percona.com/delete-pvc", "percona.com/delete-backups"),),
        keep=f"remove the finalizers percona.com/delete-pvc and delete-backups, {DEPLOY_FIRST}",
        hazards=(
            replace(_PG_SET, does=_LEAVES, fate=Fate.ABANDONED),
            *_PG_OTHERS,
            Hazard(
                Becomes("spec.backups.enabled", False),
                "deletes the backups, once an annotation allows it",
                "copy the backups elsewhere first",
            ),
        ),
    ),
    Kind("psmdb.percona.com", "PerconaServerMongoDB"): Operator(
        "Percona Operator for MongoDB 1.22.0 (b15af5003)",
        "perconaservermongodbs",
        disks=tuple(
            Disk(f"spec.{part}.volumeSpec.persistentVolumeClaim")
            for part in (
                "replsets.{name}",
                "replsets.{name}.nonvoting",
                "replsets.{name}.hidden",
                "sharding.configsvrReplSet",
            )
        ),
        deletes=(_PSMDB_FINALIZER,),
        keep=f"remove the finalizer percona.com/delete-psmdb-pvc, {DEPLOY_FIRST}",
        hazards=(
            *(
                Hazard(
                    edit, "deletes each claim that has no pod", _NO_FINALIZER, (_PSMDB_FINALIZER,)
                )
                for edit in (Fewer("spec.replsets.{name}.size", 2), Becomes("spec.pause", True))
            ),
            Hazard(
                Dropped("spec.replsets.{name}"),
                _LEAVES,
                "move its databases to another replica set first",
                fate=Fate.ABANDONED,
            ),
        ),
        labels={_INSTANCE: "NAME", _APP: "percona-server-mongodb"},
    ),
    Kind("pxc.percona.com", "PerconaXtraDBCluster"): Operator(
        "Percona Operator for MySQL 1.19.0 (b3b0b10a7)",
        "perconaxtradbclusters",
        disks=tuple(
            Disk(f"spec.{p}.volumeSpec.persistentVolumeClaim") for p in ("pxc", "proxysql")
        ),
        deletes=(
            _finalizer("percona.com/delete-pxc-pvc", "delete-pxc-pvc", *_PROXYSQL_FINALIZERS),
        ),
        keep="remove the finalizers percona.com/delete-pxc-pvc and delete-proxysql-pvc, "
        + DEPLOY_FIRST,
        hazards=(
            Hazard(
                Becomes("spec.proxysql.enabled", False, default=False),
                "deletes ProxySQL's claims",
                _NO_FINALIZER,
                (_finalizer(*_PROXYSQL_FINALIZERS),),
            ),
        ),
        labels={_INSTANCE: "NAME", _APP: "percona-xtradb-cluster"},
    ),
    Kind("mongodbcommunity.mongodb.com", "MongoDBCommunity"): Operator(
        _MONGODB,
        "mongodbcommunity",
        disks=(Disk("spec.statefulSet.spec.volumeClaimTemplates.{metadata/name}.spec"),),
        deletes=None,
        named=r"(data|logs)-volume-NAME-\d+",
    ),
    Kind("mongodb.com", "MongoDB"): _mongodb(
        "mongodb", "spec.podSpec", "spec.shardPodSpec", "spec.configSrvPodSpec"
    ),
    Kind("mongodb.com", "MongoDBMultiCluster"): _mongodb(
        "mongodbmulticluster", "spec.podSpec", "spec.clusterSpecList.{clusterName}.podSpec"
    ),
    Kind("mongodb.com", "MongoDBOpsManager"): _mongodb(
        "opsmanagers", "spec.applicationDatabase.podSpec"
    ),
    Kind("k8s.mariadb.com", "MariaDB"): Operator(
        _MARIADB,
        "mariadbs",
        disks=(
            Disk(
                "spec.storage",
                ("size", f"volumeClaimTemplate.{_SIZE}"),
                ("storageClassName", "volumeClaimTemplate.storageClassName"),
            ),
        ),
        holds=(_unless("spec.storage.ephemeral", True),),
        deletes=(Setting((f"{_MARIADB_POLICY}.whenDeleted",), on=("Delete",)),),
        keep=f"set {_MARIADB_POLICY}.whenDeleted {_MARIADB_RETAIN}",
        hazards=(
            Hazard(
                Fewer("spec.replicas", default=1),
                "has those replicas' claims deleted",
                f"first set {_MARIADB_POLICY}.whenScaled {_MARIADB_RETAIN}",
                (Setting((f"{_MARIADB_POLICY}.whenScaled",), on=("Delete",)),),
            ),
        ),
        labels={_INSTANCE: "NAME", _APP: "mariadb"},
        named=r"storage-NAME-\d+",
    ),
    Kind("k8s.mariadb.com", "Database"): Operator(
        _MARIADB,
        "databases",
        deletes=(_unless("spec.cleanupPolicy", "Skip"),),
        keep=f"set spec.cleanupPolicy to Skip, {DEPLOY_FIRST}",
    ),
    Kind("kafka.strimzi.io", "KafkaNodePool"): Operator(
        _STRIMZI,
        "kafkanodepools",
        disks=_strimzi_disks("spec.storage"),
        holds=_is_persistent("spec.storage"),
        deletes=_delete_claim("spec.storage"),
        only_owns=True,
        keep=f"set deleteClaim to false on each volume, {DEPLOY_FIRST}",
        hazards=_strimzi_hazards("spec"),
        smaller=_NEW_POOL,
        labels={"strimzi.io/pool-name": "NAME"},
    ),
    # Since node pools it has no disks, but theirs are of no use without its cluster ID.
    Kind("kafka.strimzi.io", "Kafka"): Operator(
        _STRIMZI,
        "kafkas",
        disks=(*_strimzi_disks("spec.kafka.storage"), *_strimzi_disks("spec.zookeeper.storage")),
        heeds=(_unless('metadata.annotations["strimzi.io/node-pools"]', "enabled"),),
        holds=_is_persistent("spec.kafka.storage"),
        hazards=(*_strimzi_hazards("spec.kafka"), _strimzi_hazards("spec.zookeeper")[1]),
        smaller=_NEW_POOL,
        labels={"strimzi.io/cluster": "NAME"},
    ),
    Kind("kafka.strimzi.io", "KafkaTopic"): Operator(
        _STRIMZI,
        "kafkatopics",
        deletes=(_unless('metadata.annotations["strimzi.io/managed"]', "false"),),
        keep=f'give it the annotation strimzi.io/managed: "false", {DEPLOY_FIRST}',
    ),
    Kind("elasticsearch.k8s.elastic.co", "Elasticsearch"): Operator(
        "ECK 3.5.0 (7b93383d8)",
        "elasticsearches",
        disks=(Disk("spec.nodeSets.{name}.volumeClaimTemplates.{metadata/name}.spec"),),
        deletes=(_unless("spec.volumeClaimDeletePolicy", "DeleteOnScaledownOnly"),),
        keep=f"set spec.volumeClaimDeletePolicy to DeleteOnScaledownOnly, {DEPLOY_FIRST}",
        hazards=tuple(
            Hazard(edit, _SHARDS_MOVE, _HAS_ROOM, fate=Fate.UNDECIDED)
            for edit in (
                Dropped("spec.nodeSets.{name}"),
                Fewer("spec.nodeSets.{name}.count", default=0),
            )
        ),
        smaller="give the node set a new name too, and ECK moves the shards to the new disks",
        labels={"elasticsearch.k8s.elastic.co/cluster-name": "NAME"},
    ),
    Kind("monitoring.coreos.com", "Prometheus"): _prometheus(
        "prometheuses", "prometheus-operated", {_BY_NAME: "NAME", _APP: "prometheus"}
    ),
    Kind("monitoring.coreos.com", "PrometheusAgent"): _prometheus(
        "prometheusagents",
        "prometheus-agent-operated",
        {_BY_NAME: "NAME", _APP: "prometheus-agent"},
    ),
    Kind("monitoring.coreos.com", "Alertmanager"): _prometheus(
        "alertmanagers", "alertmanager-operated", {"alertmanager": "NAME"}
    ),
    # It has no retention policy, so its claims always stay.
    Kind("monitoring.coreos.com", "ThanosRuler"): replace(
        _prometheus("thanosrulers", "thanos-ruler-operated", {"thanos-ruler": "NAME"}),
        deletes=(Setting(()),),
        keep="",
        hazards=tuple(Hazard(e, _LEAVES, "undo that", fate=Fate.ABANDONED) for e in _OTHER_DISK),
    ),
    Kind("rabbitmq.com", "RabbitmqCluster"): Operator(
        "RabbitMQ cluster-operator 2.22.3 (06cda8e8)",
        "rabbitmqclusters",
        disks=(
            Disk("spec.persistence", ("storage",), default_size="10Gi"),
            Disk(f"{_RABBIT_DISKS}.spec"),
        ),
        holds=(
            Setting(
                (f"{_RABBIT_DISKS}.metadata.name", "spec.persistence.storage"),
                on=("persistence",),
                off=(0, "0", "0Gi"),
                default=True,
            ),
        ),
        hazards=(
            Hazard(
                Becomes("spec.replicas", 0),
                "has every claim deleted",
                "set whenScaled to Retain in the override",
                (
                    Setting(
                        (f"spec.override.statefulSet.{_RETENTION}.whenScaled",),
                        on=("Delete",),
                        of_new=True,
                    ),
                ),
            ),
        ),
        smaller="add a second cluster, and move the queues to it by federation",
        labels={_APP: "NAME", "app.kubernetes.io/component": "rabbitmq"},
    ),
    Kind("clickhouse.altinity.com", "ClickHouseInstallation"): _CLICKHOUSE,
    Kind("clickhouse-keeper.altinity.com", "ClickHouseKeeperInstallation"): replace(
        _CLICKHOUSE,
        plural="clickhousekeeperinstallations",
        deletes=None,
        keep="",
        labels={"clickhouse-keeper.altinity.com/chk": "NAME"},
    ),
    Kind("ceph.rook.io", "CephCluster"): Operator(
        _ROOK,
        "cephclusters",
        disks=(
            Disk(
                "spec.storage.storageClassDeviceSets.{name}.volumeClaimTemplates.{metadata/name}.spec"
            ),
            Disk("spec.mon.volumeClaimTemplate.spec"),
        ),
        hazards=(
            Hazard(
                Becomes("spec.cleanupPolicy.confirmation", "yes-really-destroy-data"),
                "stops managing the cluster, and wipes its disks once it is deleted",
                "leave that out",
            ),
            Hazard(
                Becomes("spec.cleanupPolicy.wipeDevicesFromOtherClusters", True),
                "wipes the disks that another Ceph cluster has used",
                "leave that out",
            ),
        ),
        smaller="add a second device set, then remove the old OSDs one at a time",
    ),
    Kind("ceph.rook.io", "CephFilesystem"): Operator(
        _ROOK,
        "cephfilesystems",
        deletes=(_unless("spec.preserveFilesystemOnDelete", True),),
        keep=f"set spec.preserveFilesystemOnDelete to true, {DEPLOY_FIRST}",
    ),
    Kind("ceph.rook.io", "CephObjectStore"): Operator(
        _ROOK,
        "cephobjectstores",
        deletes=(_unless("spec.preservePoolsOnDelete", True),),
        keep=f"set spec.preservePoolsOnDelete to true, {DEPLOY_FIRST}",
    ),
    Kind("ceph.rook.io", "CephBlockPool"): Operator(_ROOK, "cephblockpools"),
    Kind("longhorn.io", "Volume"): Operator(_LONGHORN, "volumes", (Disk("spec", ("size",), ()),)),
    Kind("longhorn.io", "Backup"): _BACKUP,
    Kind("longhorn.io", "BackupVolume"): replace(_BACKUP, plural="backupvolumes"),
    Kind("cdi.kubevirt.io", "DataVolume"): Operator(
        "CDI 1.66.0 (c07cdb6fb)",
        "datavolumes",
        disks=(Disk("spec.storage"), Disk("spec.pvc")),
        smaller="add a second DataVolume, and copy the files to it",
        only_owns=True,
        named="NAME",
    ),
    Kind("kubevirt.io", "VirtualMachine"): Operator(
        "KubeVirt 1.9.0 (d923fdb815)",
        "virtualmachines",
        disks=(Disk(f"{_VM_DISKS}.spec.storage"), Disk(f"{_VM_DISKS}.spec.pvc")),
        holds=(Setting(("spec.dataVolumeTemplates",), on=(ANY,)),),
        hazards=(
            Hazard(Dropped(_VM_DISKS), _LEAVES, "keep the template's name", fate=Fate.ABANDONED),
        ),
        only_owns=True,
        smaller="add a second disk, and copy the files to it",
    ),
}
