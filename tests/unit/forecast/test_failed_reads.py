"""A read that fails lets no possible loss pass, and stops no harmless edit."""

import pytest

from policies.forecast.objects.operators import OPERATORS
from policies.model.values import merge
from tests.support.builders import (
    FakeCluster,
    claim,
    custom,
    deployment,
    judge,
    namespace,
    release,
    resource,
    stateful_set,
)

DOWN = "the cluster is unreachable"
CLAIMS = ("PersistentVolumeClaim",)
THING = custom("example.com/Thing", {})
GRAFANA = (claim(name="grafana")["outputs"],)


def with_spec(entry, **spec):
    return merge(entry, {"inputs": {"spec": spec}, "outputs": {"spec": spec}})


def volume(policy):
    spec = {"persistentVolumeReclaimPolicy": policy}
    return resource("v1", "PersistentVolume", "disk", "", {"spec": spec})


def test_a_custom_resource_whose_claims_cannot_be_listed():
    things = [custom("example.com/Thing", {}, name) for name in "abc"]
    report = judge(things, [], cluster=FakeCluster(forbidden=CLAIMS))
    assert report.policies == ["no-delete"]
    assert "Thing shop/a, Thing shop/b, Thing shop/c" in report.text
    assert "may list persistentvolumeclaims in namespace shop" in report.text

    approved = {report.approval: "checked with kubectl"}
    assert judge(things, [], None, approved, FakeCluster(forbidden=CLAIMS)).policies == []
    assert judge(things, []).findings == []


def test_a_recreated_stateful_set_whose_claims_cannot_be_listed():
    edit = stateful_set(), with_spec(stateful_set(), serviceName="other")
    assert judge(*edit, cluster=FakeCluster(forbidden=CLAIMS)).policies == ["no-replace"]
    assert judge(*edit).findings == []


@pytest.mark.parametrize("kind", OPERATORS, ids="/".join)
@pytest.mark.parametrize("reason", [DOWN, "liveCluster is off"])
def test_a_release_with_an_operators_resource_is_removed_unread(kind, reason):
    holding = release(holds=())
    holding["outputs"]["resourceNames"] = {f"{kind.name}.{kind.group}/v1": ["shop/db"]}
    assert "no-delete" in judge(holding, [], cluster=FakeCluster(down=reason)).policies


def test_a_volume_whose_phase_cannot_be_read():
    down = FakeCluster(down=DOWN)
    assert judge(volume("Retain"), volume("Delete"), cluster=down).policies == ["no-replace"]
    assert judge(volume("Delete"), volume("Retain"), cluster=down).findings == []


def test_a_refresh_that_the_pack_cannot_follow():
    report = judge(claim(), claim(), cluster=FakeCluster(down=DOWN), refresh=True)
    assert report.policies == ["no-replace"]
    assert "may get persistentvolumeclaims in namespace shop" in report.text


@pytest.mark.parametrize(
    ("before", "after", "policy"),
    [
        (stateful_set(), stateful_set(replicas=1), "no-replace"),
        (release(), release("2.0.0"), "no-helm-data-loss"),
    ],
)
def test_an_unlikely_loss_is_refused_only_where_it_would_be_deployed(before, after, policy):
    def report(**run):
        return judge(before, after, cluster=FakeCluster(down=DOWN, rendered=GRAFANA), **run)

    assert (report().policies, report().advisories) == ([], ["undecided-change"])
    assert report(leads_to_update=True).policies == [policy]
    assert report(preview=False).policies == [policy]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (claim(), claim("20Gi")),
        (namespace(), merge(namespace(), {"inputs": {"metadata": {"labels": {"a": "b"}}}})),
        (stateful_set(), stateful_set(replicas=3)),
        (stateful_set(), stateful_set(replicas=1, retention={"whenScaled": "Retain"})),
        ([claim(), deployment("orders")], [claim(), deployment("orders", image="postgres:17")]),
        (THING, with_spec(THING, size=2)),
        ([], [namespace(), claim(), stateful_set(), THING, release()]),
    ],
)
@pytest.mark.parametrize("preview", [True, False])
def test_a_harmless_edit_passes_with_the_cluster_down(before, after, preview):
    assert judge(before, after, cluster=FakeCluster(down=DOWN), preview=preview).policies == []


def test_a_chart_drops_a_mount_while_helms_records_are_forbidden():
    web = deployment("grafana")["outputs"]
    deployed = release()
    deployed["outputs"]["resourceNames"]["Deployment.apps/apps/v1"] = ["shop/web"]
    rendered = (*GRAFANA, deployment({"emptyDir": {}})["inputs"])
    cluster = FakeCluster(manifest=(*GRAFANA, web), rendered=rendered, forbidden=("Secret",))
    assert judge(deployed, release("2.0.0"), cluster=cluster).policies == ["abandoned-data"]
