"""Operators' objects however they are declared, and the claims that a message lists."""

import json

import pulumi
import pulumi_kubernetes as k8s

from tests.e2e.support.case import BY_OPERATOR, allow, case, refuse, stages, wait

from .names import COMPONENT
from .operators import DELETE, SHRINKS, claim, loses, postgres_sets

CLUSTER, PROMETHEUS = "postgresql.cnpg.io/Cluster", "monitoring.coreos.com/Prometheus"
HELM = "no-helm-data-loss"


def cluster(size):
    return {"storage": {"size": size}}


def prometheus(storage_class="fast", policy=DELETE):
    storage = {"volumeClaimTemplate": {"spec": claim(storageClassName=storage_class)}}
    return {"storage": storage, "persistentVolumeClaimRetentionPolicy": policy}


def manifest(kind, spec, **metadata):
    group, _, kind = kind.partition("/")
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": metadata, "spec": spec}


def with_its_claims(stack):
    stack.add_claim("db-1", size="20Gi", labels={"cnpg.io/cluster": "db"})
    stack.add_claim("db-2", [stack.get("cluster.postgresql.cnpg.io", "db")], size="20Gi")
    stack.add_claim("other-1", labels={"cnpg.io/cluster": "other"})


@case(
    refuse("no-shrink", "40Gi in all", "/db-2 (20Gi).", unguarded=BY_OPERATOR),
    prepare=with_its_claims,
)
def database_with_live_claims_shrinks(s):
    s.operated(CLUSTER, cluster(s.edit("20Gi", "5Gi")))


@case(
    refuse("no-shrink", "[secret] in all", "db-1 ([secret])", unguarded=BY_OPERATOR),
    prepare=with_its_claims,
)
def database_with_a_secret_size_shrinks(s):
    s.operated(CLUSTER, cluster(pulumi.Output.secret(s.edit("20480Mi", "5Gi"))))


def is_still_large(stack):
    assert stack.get("cluster.postgresql.cnpg.io", "db")["spec"]["storage"]["size"] == "20Gi"


@case(allow(), config={"no-shrink": "remediate"}, route=is_still_large)
def database_shrinks_and_is_remedied(s):
    s.operated(CLUSTER, cluster(s.edit("20Gi", "5Gi")) | {"instances": s.edit(1, 2)})


@case(wait())
def database_size_unknown_then_the_same(s):
    s.operated(CLUSTER, cluster(s.unknown("20Gi")))


@case(SHRINKS, real_only=COMPONENT, with_plan=True)
def database_in_yaml_shrinks(s):
    found = manifest(CLUSTER, cluster(s.edit("20Gi", "5Gi")), name="db", namespace=s.name)
    options = s.options(depends_on=[s.ns])
    k8s.yaml.v2.ConfigGroup(s.named("group"), yaml=json.dumps(found), opts=options)


@case(SHRINKS)
def database_shrinks_by_a_patch(s):
    database = s.operated(CLUSTER, cluster("20Gi"))
    if s.stage:
        k8s.apiextensions.CustomResourcePatch(
            s.named("patch"),
            api_version="postgresql.cnpg.io/v1",
            kind="Cluster",
            metadata=s.metadata("db", annotations={"pulumi.com/patchForce": "true"}),
            spec=cluster("5Gi"),
            opts=s.options(depends_on=[database]),
        )


@case(loses("instances[0]"), with_plan=True)
def instance_set_renamed(s):
    spec = {"instances": postgres_sets(s.edit("a", "b"))}
    s.operated("postgres-operator.crunchydata.com/PostgresCluster", spec)


@case(allow("undecided-change", "moves the shards"))
def node_set_renamed(s):
    spec = {"nodeSets": [{"name": s.edit("a", "b"), "count": 3}]}
    s.operated("elasticsearch.k8s.elastic.co/Elasticsearch", spec)


@case(refuse("abandoned-data", "would leave its claims behind", unguarded=BY_OPERATOR))
def prometheus_that_retains_is_renamed(s):
    s.operated(PROMETHEUS, prometheus(policy={}), name=s.edit("db", "new"))


@case(allow())
def prometheus_that_retains_changes_class(s):
    s.operated(PROMETHEUS, prometheus(s.edit("fast", "slow"), {}))


@case(allow())
def prometheus_without_storage_is_renamed(s):
    s.operated(PROMETHEUS, {"persistentVolumeClaimRetentionPolicy": DELETE}, s.edit("db", "new"))


def monitoring(s, spec):
    """As kube-prometheus-stack has it."""
    text = json.dumps(manifest(PROMETHEUS, "SPEC", name="db"))
    text = text.replace('"SPEC"', "{{ toJson .Values.spec }}")
    template = "{{- if .Values.enabled }}\n" + text + "\n{{- end }}"
    s.own_release({"db.yaml": template}, values={"enabled": bool(spec), "spec": spec or {}})


@case(
    refuse(HELM, "whenDeleted", "spec.storage", unguarded=BY_OPERATOR),
    route=stages(2),
    real_only="a chart",
)
def prometheus_in_a_release_changes_class(s):
    retain = {"whenDeleted": "Retain"}
    policy = s.edit(DELETE, DELETE, retain)
    monitoring(s, prometheus(s.edit("fast", "slow", "fast", "slow"), policy))


@case(
    refuse(
        HELM, "no longer renders it", "prometheus.monitoring.coreos.com db", unguarded=BY_OPERATOR
    ),
    real_only="a chart",
    route=lambda t: (t.follow("kubectl annotate"), t.deploy(1)),
)
def prometheus_in_a_release_is_turned_off(s):
    monitoring(s, s.edit(prometheus(), None))


@case(allow(), real_only="a chart")
def prometheus_in_a_release_gets_a_longer_retention(s):
    monitoring(s, prometheus() | {"retention": s.edit("10d", "30d")})


def grown_with_kubectl(stack):
    patch = {"spec": {"storage": {"volumeClaimTemplate": {"spec": claim("50Gi")}}}}
    stack.kubectl("patch", "prometheus", "db", "--type=merge", "-p", json.dumps(patch))


def is_still_grown(stack):
    assert "50Gi" in json.dumps(stack.get("prometheus", "db")["spec"])


@case(allow(), prepare=grown_with_kubectl, route=is_still_grown)
def helm_leaves_a_size_that_its_manifest_does_not_change(s):
    monitoring(s, prometheus() | {"retention": s.edit("10d", "30d")})


@case(refuse("no-delete", "with it Prometheus", unguarded=BY_OPERATOR), real_only="a chart")
def release_with_a_prometheus_removed(s):
    s.ns = s.namespace()
    if not s.stage:
        monitoring(s, prometheus())


def node_pool(s, cluster, **storage):
    spec = {"replicas": 3, "storage": {"type": "persistent-claim", "size": "20Gi", **storage}}
    labels = {"strimzi.io/cluster": cluster, "team": s.edit("a", "b")}
    s.operated("kafka.strimzi.io/KafkaNodePool", spec, meta={"labels": labels})


@case(refuse("no-replace", "strimzi.io/cluster", "deleteClaim is true", unguarded=BY_OPERATOR))
def node_pool_joins_another_kafka(s):
    node_pool(s, s.edit("orders", "events"), deleteClaim=True)


@case(allow())
def node_pool_gets_another_label(s):
    node_pool(s, "orders", deleteClaim=True)


@case(refuse("abandoned-data", "spec.volume.subPath", unguarded=BY_OPERATOR))
def zalando_starts_in_another_folder(s):
    s.operated("acid.zalan.do/postgresql", {"volume": {"size": "5Gi", "subPath": s.edit("a", "b")}})


def fewer_shards(s, when_scaled):
    template = {"spec": {"resources": {"requests": {"storage": "5Gi"}}}}
    spec = {
        "shards": s.edit(3, 2),
        "storage": {"volumeClaimTemplate": template},
        "shardRetentionPolicy": {"whenScaled": when_scaled},
    }
    s.operated(PROMETHEUS, spec)


@case(allow())
def prometheus_retains_the_shards_that_it_drops(s):
    fewer_shards(s, "Retain")


@case(refuse("abandoned-data", "spec.shards", unguarded=BY_OPERATOR))
def prometheus_deletes_the_shards_that_it_drops(s):
    fewer_shards(s, "Delete")
