"""What the end-to-end cases of operators and owners leave out."""

import json

import pytest

from policies.model.values import UNKNOWN, mark_secret, merge
from tests.e2e.cases.operator_edits import PROMETHEUS, prometheus
from tests.e2e.cases.operators import jbod, postgres_sets
from tests.e2e.cases.schemas import NUMBER, with_spec
from tests.e2e.support.cluster import crd_spec, crd_version
from tests.support.builders import FakeCluster, claim, config_map, custom, judge, patch_of, resource

CRUNCHY = "postgres-operator.crunchydata.com/PostgresCluster"
POOL, THING = "kafka.strimzi.io/KafkaNodePool", "a.example.com/Thing"


def verdict(report):
    return report.policies, report.advisories


LOST, ABANDONED, QUIET = (["no-replace"], []), (["abandoned-data"], []), ([], [])
UNDECIDED = ([], ["undecided-change"])
CLICKHOUSE = {
    "defaults": {"templates": {"dataVolumeClaimTemplate": "data"}},
    "templates": {"volumeClaimTemplates": [{"name": "data"}]},
}
KEEP = {"defaults": {"storageManagement": {"reclaimPolicy": "Retain"}}}


def layout(**given):
    return {"configuration": {"clusters": [{"name": "a", "layout": given}]}}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (layout(shardsCount=3), layout(shardsCount=2), LOST),
        (layout(shardsCount=2), layout(), LOST),
        (layout(shardsCount=2), layout(shardsCount=UNKNOWN), UNDECIDED),
        (layout(shards=[{"name": "a"}]), layout(shards=[{"name": "b"}]), LOST),
        (
            layout(shards=[{"name": "a"}, {"name": "b"}]),
            layout(shards=[{"name": "b"}, {"name": "a"}]),
            QUIET,
        ),
        (layout(replicasCount=3), layout(replicasCount=2), UNDECIDED),
        (layout(), layout(replicas=[{"name": "first"}]), LOST),
        ({}, layout(), LOST),
        ({}, {"configuration": {"clusters": [{"name": "cluster"}]}}, QUIET),
        ({}, {"defaults": {"templates": {"dataVolumeClaimTemplate": ""}}}, LOST),
        ({}, {"defaults": UNKNOWN}, UNDECIDED),
        (
            {},
            layout()
            | {"templates": {"volumeClaimTemplates": [{"name": "data", "spec": {"a": UNKNOWN}}]}},
            LOST,
        ),
        (layout(), layout(shards=[{"templates": {"dataVolumeClaimTemplate": ""}}]), QUIET),
        (layout(shardsCount=2) | KEEP, layout() | KEEP, ABANDONED),
        (layout(shardsCount=2), layout() | KEEP, LOST),
        (
            layout(shardsCount=2),
            layout() | {"reconcile": {"cleanup": {"unknownObjects": {"pvc": "Retain"}}}},
            ABANDONED,
        ),
    ],
)
def test_clickhouse_layouts(before, after, expected):
    kind = "clickhouse.altinity.com/ClickHouseInstallation"
    sides = (custom(kind, merge(CLICKHOUSE, side)) for side in (before, after))
    assert verdict(judge(*sides)) == expected


def test_each_volume_has_its_own_delete_claim():
    first, second = jbod(0, 1)["volumes"]
    kept = second | {"deleteClaim": False}

    def pool(*volumes):
        return custom(POOL, {"storage": {"type": "jbod", "volumes": [*volumes]}})

    assert verdict(judge(pool(first, kept), pool(first))) == ABANDONED
    assert verdict(judge(pool(first, kept), pool(kept))) == LOST
    assert judge(pool(first, kept), []).policies == ["no-delete"]
    assert verdict(judge(pool(kept), [])) == ABANDONED
    assert verdict(judge(pool({"id": 0, "type": "ephemeral"}), [])) == QUIET


def test_a_size_that_falls_back_to_the_operators_default_is_a_shrink():
    kind = "rabbitmq.com/RabbitmqCluster"
    sizes = ("20Gi", "5Gi")
    large, small = (custom(kind, {"persistence": {"storage": size}}) for size in sizes)
    assert judge(large, custom(kind, {"replicas": 1})).policies == ["no-shrink"]
    assert verdict(judge(small, custom(kind, {"replicas": 1}))) == QUIET


def test_a_patch_of_one_item_leaves_those_of_other_managers():
    def with_fields(fields):
        owner = {"manager": "other", "fieldsV1": {"f:spec": {"f:instances": fields}}}
        live = {"metadata": {"managedFields": [owner]}}
        return custom(CRUNCHY, {"instances": postgres_sets("ab")}, live=live)

    patch = patch_of(custom(CRUNCHY, {"instances": [{"name": "b", "replicas": 3}]}))
    keyed, atomic = with_fields({f"k:{json.dumps({'name': n})}": {} for n in "ab"}), with_fields({})
    assert verdict(judge(keyed, [keyed, patch])) == QUIET
    assert verdict(judge(atomic, [atomic, patch])) == LOST


def test_an_approval_is_of_those_parts_and_of_that_generation():
    def approval(after, generation=1):
        live = {"metadata": {"generation": generation}}
        before = custom(CRUNCHY, {"instances": postgres_sets("abc")}, live=live)
        return judge(before, custom(CRUNCHY, {"instances": postgres_sets(after)})).approval

    assert len({approval("ab"), approval("a"), approval("ac"), approval("ab", 2)}) == 4


def test_a_kind_in_guarded_kinds_is_refused_whatever_its_settings():
    config = {"setup": {"guardedKinds": [PROMETHEUS]}}
    for spec, otherwise in (({"replicas": 1}, []), (prometheus(policy={}), ["abandoned-data"])):
        assert judge(custom(PROMETHEUS, spec), []).policies == otherwise
        assert judge(custom(PROMETHEUS, spec), [], config).policies == ["no-delete"]


def owned(name, *owners):
    references = [
        {key: owner[key] for key in ("apiVersion", "kind")} | owner["metadata"] for owner in owners
    ]
    return merge(claim(name=name)["outputs"], {"metadata": {"ownerReferences": references}})


def test_a_pods_ephemeral_volume_is_no_data():
    thing = custom(THING, {})
    pod = owned("pod", thing["outputs"]) | {"kind": "Pod"}
    for name, expected in (("pod-scratch", []), ("data-pod", ["no-delete"])):
        cluster = FakeCluster(live={"pod": pod, name: owned(name, pod)})
        assert judge(thing, [], cluster=cluster).policies == expected


def test_owners_that_own_each_other_end():
    first, second = (config_map(name=name)["outputs"] for name in "ab")
    loop = {"a": owned("a", second), "b": owned("b", first)}
    live = {
        n: merge(o, {"kind": "ConfigMap", "metadata": {"uid": f"uid-ConfigMap-{n}"}})
        for n, o in loop.items()
    }
    cluster = FakeCluster(live=live | {"made": owned("made", first)})
    assert verdict(judge(custom(THING, {}), [], cluster=cluster)) == QUIET


def test_nothing_is_listed_for_an_unchanged_or_edited_resource_or_a_rolled_config_map():
    cluster = FakeCluster()
    same = [claim(), custom(PROMETHEUS, prometheus())]
    before, after = ([*same, config_map(v), custom(THING, {"a": v}, "thing")] for v in "ab")
    assert verdict(judge(before, after, cluster=cluster)) == QUIET
    assert cluster.lists == []


def test_flux_lists_itself_and_another_kustomization():
    kind, group = "kustomize.toolkit.fluxcd.io/Kustomization", "kustomize.toolkit.fluxcd.io"

    def applying(name, *ids):
        status = {"inventory": {"entries": [{"id": each, "v": "v1"} for each in ids]}}
        return custom(kind, {"prune": True}, name, live={"status": status})

    both = [f"shop_{name}_{group}_Kustomization" for name in ("root", "apps")]
    inner = applying("apps", *both, "shop_made__PersistentVolumeClaim")["outputs"]
    report = judge(applying("root", *both), [], cluster=FakeCluster(live={"apps": inner}))
    assert "and with it PersistentVolumeClaim shop/made" in report.text


APPLIED = {"status": {"inventory": {"entries": [{"id": "shop_made__PersistentVolumeClaim"}]}}}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"targetNamespace": "shop"}, {"targetNamespace": "store"}, LOST),
        ({"suspend": True}, {"suspend": True, "namePrefix": "a-"}, LOST),
        ({"targetNamespace": "shop"}, {"targetNamespace": "store", "prune": False}, QUIET),
        ({}, {"targetNamespace": "shop"}, QUIET),
    ],
)
def test_a_kustomization_moves_what_it_has_applied(before, after, expected):
    kind = "kustomize.toolkit.fluxcd.io/Kustomization"
    sides = (custom(kind, {"prune": True} | side, live=APPLIED) for side in (before, after))
    assert verdict(judge(*sides)) == expected


def test_a_kafka_with_node_pools_may_drop_its_own_storage():
    for annotations, expected in (({"strimzi.io/node-pools": "enabled"}, QUIET), ({}, LOST)):
        specs = ({"kafka": {"storage": jbod(0), "version": "4"}}, {"kafka": {"version": "4"}})
        sides = (
            custom("kafka.strimzi.io/Kafka", s, metadata={"annotations": annotations})
            for s in specs
        )
        assert verdict(judge(*sides)) == expected


@pytest.mark.parametrize(("mode", "expected"), [("ReadWriteOnce", QUIET), ("ReadWriteMany", LOST)])
def test_a_prometheus_spells_out_its_access_mode(mode, expected):
    spelled = {"storage": {"volumeClaimTemplate": {"spec": {"accessModes": [mode]}}}}
    sides = (custom(PROMETHEUS, merge(prometheus(), more)) for more in ({}, spelled))
    assert verdict(judge(*sides)) == expected


def test_a_secret_in_the_spec_stays_out_of_the_claims_names():
    made = merge(
        claim(name="db-hunter2")["outputs"],
        {"metadata": {"labels": {"postgres-operator.crunchydata.com/cluster": "db"}}},
    )
    sides = (
        custom(CRUNCHY, {"instances": postgres_sets([name])})
        for name in (mark_secret("hunter2"), "b")
    )
    text = judge(*sides, cluster=FakeCluster(live={"db-hunter2": made})).text
    assert "shop/[secret] (10Gi)" in text
    assert "hunter2" not in text


def test_a_version_that_objects_are_still_stored_in_is_narrowed():
    def crd(*fields):
        first = crd_version(with_spec(**dict.fromkeys(fields, NUMBER)), storage=False)
        body = {"spec": crd_spec("a.example.com", "Thing", [first, crd_version(name="v2")])}
        live = {"status": {"storedVersions": ["v1", "v2"]}}
        return resource(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", "things", "", body, live=live
        )

    thing = custom(THING, {"a": 1, "only_in_v2": 1})
    assert verdict(judge([crd("a", "b"), thing], [crd("b"), thing])) == LOST
    assert verdict(judge([crd("a", "b"), thing], [crd("a"), thing])) == QUIET
