"""A harmful and a harmless edit for each entry of the table of operators. No operator runs.

In an entry, `e(deployed, harmful, harmless)` is a value that the edit changes, and
`e(harmful, harmless)` one that it leaves. An entry that gives None is not declared.
"""

from tests.e2e.support.case import BY_OPERATOR, allow, case, refuse

SHRINKS = refuse("no-shrink", "from 20Gi to 5Gi", "For a smaller disk", unguarded=BY_OPERATOR)
REMOVED = refuse("no-delete", "with it its data", unguarded=BY_OPERATOR)
DELETE = {"whenDeleted": "Delete"}


def loses(*words):
    return refuse("no-replace", "would lose data", *words, unguarded=BY_OPERATOR)


def claim(size="20Gi", **more):
    return {"resources": {"requests": {"storage": size}}, **more}


def size(e):
    return e("20Gi", "5Gi", "30Gi")


def unless_removed(e, spec, **metadata):
    return e((spec, metadata), None, None)


def postgres_sets(names, replicas=2):
    return [{"name": name, "replicas": replicas, "dataVolumeClaimSpec": claim()} for name in names]


def backups(*repos):
    volume = {"volumeClaimSpec": claim()}
    return {"pgbackrest": {"repos": [{"name": name, "volume": volume} for name in repos]}}


def jbod(*ids):
    disk = {"type": "persistent-claim", "size": "20Gi", "deleteClaim": True}
    return {"type": "jbod", "volumes": [disk | {"id": number} for number in ids]}


def prometheus(e):
    template = {"spec": claim(storageClassName=e("fast", "slow", "fast"))}
    spec = {"storage": {"volumeClaimTemplate": template}, "replicas": e(2, 2, 1)}
    return spec | {"persistentVolumeClaimRetentionPolicy": DELETE}


def clickhouse(e):
    layout = e({"shardsCount": 2}, {"shardsCount": 2}, {"shards": [{}, {}, {}]})
    return {
        "defaults": {"templates": {"dataVolumeClaimTemplate": "data"}},
        "configuration": {"clusters": [{"name": e("main", "prod", "main"), "layout": layout}]},
        "templates": {"volumeClaimTemplates": [{"name": "data", "spec": claim()}]},
    }


def mongodb(e):
    return {"podSpec": {"persistence": {"single": {"storage": size(e)}}}, "members": e(5, 5, 3)}


def backup(e):
    labels = e({}, {"longhorn.io/delete-custom-resource-only": "true"})
    return unless_removed(e, {"snapshotName": "a"}, labels=labels)


ENTRIES = {
    "postgresql.cnpg.io/Cluster": (
        SHRINKS,
        lambda e: {"instances": e(3, 3, 5), "storage": {"size": size(e)}},
    ),
    "postgresql.cnpg.io/Database": (
        loses("drops the database"),
        lambda e: {"ensure": e("present", "absent", "present"), "owner": e("a", "a", "b")},
    ),
    "acid.zalan.do/postgresql": (
        SHRINKS,
        lambda e: {"numberOfInstances": e(3, 3, 2), "volume": {"size": size(e)}},
    ),
    "postgres-operator.crunchydata.com/PostgresCluster": (
        loses('(name "a") is removed or renamed', "add a second instance set"),
        lambda e: {"instances": postgres_sets(e("ab", "cb", "ba"), e(2, 2, 1))},
    ),
    "pgv2.percona.com/PerconaPGCluster": (
        loses("those backups"),
        lambda e: {"instances": postgres_sets("a"), "backups": backups(*e("1", "2", "21"))},
    ),
    "psmdb.percona.com/PerconaServerMongoDB": (
        loses("percona.com/delete-psmdb-pvc"),
        lambda e: (
            {"replsets": [{"name": "rs0", "size": e(5, 3, 3)}]},
            {"finalizers": e(["percona.com/delete-psmdb-pvc"], [])},
        ),
    ),
    "pxc.percona.com/PerconaXtraDBCluster": (
        SHRINKS,
        lambda e: {
            "pxc": {"size": e(5, 5, 3), "volumeSpec": {"persistentVolumeClaim": claim(size(e))}}
        },
    ),
    "mongodbcommunity.mongodb.com/MongoDBCommunity": (
        SHRINKS,
        lambda e: {
            "statefulSet": {
                "spec": {
                    "volumeClaimTemplates": [
                        {"metadata": {"name": "data-volume"}, "spec": claim(size(e))}
                    ]
                }
            }
        },
    ),
    "mongodb.com/MongoDB": (SHRINKS, mongodb),
    "mongodb.com/MongoDBMultiCluster": (
        SHRINKS,
        lambda e: {"clusterSpecList": [{"clusterName": "a", **mongodb(e)}]},
    ),
    "mongodb.com/MongoDBOpsManager": (SHRINKS, lambda e: {"applicationDatabase": mongodb(e)}),
    "k8s.mariadb.com/MariaDB": (
        loses("whenScaled"),
        lambda e: {
            "replicas": e(3, 1, 1),
            "storage": {"size": "1Gi", "pvcRetentionPolicy": {"whenScaled": e("Delete", "Retain")}},
        },
    ),
    "k8s.mariadb.com/Database": (
        REMOVED,
        lambda e: unless_removed(e, e({"name": "shop"}, {"cleanupPolicy": "Skip"})),
    ),
    "kafka.strimzi.io/KafkaNodePool": (
        loses("(id 1) is removed", "deleteClaim is true"),
        lambda e: {"replicas": 3, "storage": jbod(*e((0, 1), (0,), (2, 1, 0)))},
    ),
    "kafka.strimzi.io/Kafka": (
        loses("spec.kafka.storage.volumes"),
        lambda e: {"kafka": {"replicas": e(3, 3, 5), "storage": jbod(*e((0,), (1,), (0,)))}},
    ),
    "kafka.strimzi.io/KafkaTopic": (
        REMOVED,
        lambda e: unless_removed(
            e, {"partitions": 1}, annotations={"strimzi.io/managed": e("true", "false")}
        ),
    ),
    "elasticsearch.k8s.elastic.co/Elasticsearch": (
        SHRINKS,
        lambda e: {
            "nodeSets": [
                {
                    "name": "hot",
                    "count": e(3, 3, 5),
                    "volumeClaimTemplates": [
                        {"metadata": {"name": "data"}, "spec": claim(size(e))}
                    ],
                }
            ]
        },
    ),
    "monitoring.coreos.com/Prometheus": (loses('from "fast" to "slow"'), prometheus),
    "monitoring.coreos.com/PrometheusAgent": (loses("whenDeleted to Retain"), prometheus),
    "monitoring.coreos.com/Alertmanager": (loses("deletes the StatefulSet"), prometheus),
    "monitoring.coreos.com/ThanosRuler": (
        SHRINKS,
        lambda e: {"storage": {"volumeClaimTemplate": {"spec": claim(size(e))}}},
    ),
    "rabbitmq.com/RabbitmqCluster": (SHRINKS, lambda e: {"persistence": {"storage": size(e)}}),
    "clickhouse.altinity.com/ClickHouseInstallation": (loses('cluster "main"'), clickhouse),
    "clickhouse-keeper.altinity.com/ClickHouseKeeperInstallation": (loses(), clickhouse),
    "ceph.rook.io/CephCluster": (
        loses("wipes its disks"),
        lambda e: {
            "cleanupPolicy": {"confirmation": e("", "yes-really-destroy-data", "")},
            "storage": {"storageClassDeviceSets": [{"name": "a", "count": e(3, 3, 2)}]},
        },
    ),
    "ceph.rook.io/CephFilesystem": (
        REMOVED,
        lambda e: unless_removed(e, {"preserveFilesystemOnDelete": e(False, True)}),
    ),
    "ceph.rook.io/CephObjectStore": (
        REMOVED,
        lambda e: unless_removed(e, {"preservePoolsOnDelete": e(False, True)}),
    ),
    "ceph.rook.io/CephBlockPool": (
        REMOVED,
        lambda e: e({"replicated": {"size": 3}}, None, {"replicated": {"size": 2}}),
    ),
    "longhorn.io/Volume": (SHRINKS, lambda e: {"size": size(e), "numberOfReplicas": e(3, 3, 2)}),
    "longhorn.io/Backup": (REMOVED, backup),
    "longhorn.io/BackupVolume": (REMOVED, backup),
    "cdi.kubevirt.io/DataVolume": (SHRINKS, lambda e: {"storage": claim(size(e))}),
    "kubevirt.io/VirtualMachine": (
        REMOVED,
        lambda e: unless_removed(
            e, e({"dataVolumeTemplates": [{"spec": {"storage": claim()}}]}, {"running": True})
        ),
    ),
}


def _register(kind, entry, verdict, side):
    def program(s):
        def e(*values):
            return values[side] if len(values) == 2 else s.edit(values[0], values[1 + side])

        s.ns, found = s.namespace(), entry(e)
        if found is not None:
            spec, metadata = found if isinstance(found, tuple) else (found, None)
            s.operated(kind, spec, meta=metadata)

    words = (kind.split(".")[-2], kind.partition("/")[2], ("harmful", "harmless")[side])
    program.__name__ = "_".join(words).replace("-", "_")
    globals()[program.__name__] = case(verdict)(program)


for _kind, (_verdict, _entry) in ENTRIES.items():
    _register(_kind, _entry, _verdict, 0)
    _register(_kind, _entry, allow(), 1)
