"""The values of a Flux HelmRelease or an Argo CD Application, with and without a render."""

import pytest

from policies.forecast.objects.storage_guesses import value_changes
from policies.model.answers import Unreadable
from policies.model.values import mark_secret, merge
from tests.support.builders import (
    FakeCluster,
    claim,
    custom,
    deployment,
    judge,
    live_claim,
    release,
    stateful_set,
)

ON = {"enabled": True, "size": "5Gi"}
REFUSED = ["no-helm-data-loss"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"persistence": ON}, {"persistence": ON | {"enabled": False}}),
        ({"persistence": ON}, {}),
        ({}, {"primary": {"persistence": {"enabled": False}}}),
        ({"persistence": True}, {"persistence": False}),
        ({"persistence": ON}, {"persistence": ON | {"size": "1Gi"}}),
        ({"persistence": ON}, {"persistence": ON | {"storageClass": "slow"}}),
        ({"global": {"storageClass": "a"}}, {"global": {"storageClass": "b"}}),
        ({"persistence": {"data": {"existingClaim": "a"}}}, {"persistence": {"data": {}}}),
        ({"persistence": {"type": "pvc"}}, {"persistence": {"type": "emptyDir"}}),
        ({"controller": {"type": "statefulset"}}, {"controller": {"type": "deployment"}}),
        ({}, {"kind": "StatefulSet"}),
        ({"useStatefulSet": False}, {"useStatefulSet": True}),
        ({}, {"fullnameOverride": "db"}),
        ({}, {"persistence": {"enabled": True, "existingClaim": "other"}}),
        ({"persistence": {"a": {"enabled": True}}}, {"persistence": {"a": {"enabled": False}}}),
        ({"persistence": {"config": ON}}, {"persistence": {"data": ON}}),
    ],
)
def test_values_that_look_harmful(before, after):
    assert value_changes(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"image": {"tag": "1"}}, {"image": {"tag": "2"}}),
        ({"persistence": ON}, {"persistence": ON | {"size": "9Gi"}}),
        ({}, {"persistence": ON | {"storageClass": "fast"}}),
        ({"persistence": {"enabled": False}}, {"persistence": ON | {"storageClass": "fast"}}),
        ({"persistence": {"a": ON}}, {"persistence": {"a": ON, "b": {"existingClaim": "b"}}}),
        ({"persistence": {"tmp": {"enabled": True, "type": "emptyDir"}}}, {"persistence": {}}),
        ({"ingress": {"enabled": True, "className": "a"}}, {"ingress": {"className": "b"}}),
        ({"volumePermissions": {"enabled": True}}, {}),
        ({"service": {"type": "ClusterIP"}}, {"service": {"type": "NodePort"}}),
        ({}, {"kind": "Deployment"}),
    ],
)
def test_values_that_look_harmless(before, after):
    assert value_changes(before, after) == []


def application(helm, prune=True, server="https://kubernetes.default.svc"):
    spec = {
        "sources": [{"ref": "values"}, {"repoURL": "charts.example", "chart": "db", "helm": helm}],
        "destination": {"namespace": "shop", "server": server},
        "syncPolicy": {"automated": {"prune": prune}},
    }
    return custom("argoproj.io/Application", spec)


def parameter(enabled):
    return {"parameters": [{"name": "persistence.enabled", "value": enabled}]}


def chart(request):
    assert request.release["chart"] == "oci://charts.example/db"
    if request.values["persistence"]["enabled"]:
        return [claim(name="db")["inputs"], deployment("db")["inputs"]]
    return [deployment({"emptyDir": {}})["inputs"]]


def turn_off(live, rendered=chart, **more):
    cluster = FakeCluster(live=live, rendered=rendered)
    edit = (application(parameter(enabled), **more) for enabled in ("true", "false"))
    return judge(*edit, cluster=cluster)


def test_a_claim_that_is_not_pruned_is_abandoned():
    live = {"db": live_claim("db")}
    assert turn_off(live).policies == REFUSED
    assert turn_off(live, prune=False).policies == ["abandoned-data"]
    live["db"]["metadata"]["annotations"] = {"argocd.argoproj.io/sync-options": "Prune=false"}
    assert turn_off(live).policies == ["abandoned-data"]


def test_no_chart_is_fetched_for_a_namespace_without_claims():
    assert turn_off({}, rendered=AssertionError()).findings == []


def test_without_the_chart_only_the_releases_own_claims_count():
    missing = Unreadable("it could not be downloaded")
    assert turn_off({"data-db-0": live_claim("data-db-0")}, missing).policies == REFUSED
    assert turn_off({"other": live_claim("other")}, missing).findings == []


def test_in_another_cluster_the_values_show_that_it_has_claims():
    assert turn_off({}, AssertionError(), server="https://b.example").policies == REFUSED


def test_secret_values_are_not_printed():
    texts = (f"persistence:\n  storageClass: canary-{each}" for each in "ab")
    edit = (application({"values": mark_secret(text)}) for text in texts)
    report = judge(*edit, cluster=FakeCluster(down="liveCluster is off"))
    assert report.policies == REFUSED
    assert "canary" not in report.text


@pytest.mark.parametrize(("takes_ownership", "policies"), [(True, REFUSED), (False, [])])
def test_a_release_that_takes_ownership_adopts_any_object(takes_ownership, policies):
    retention = {"whenScaled": "Delete"}
    live = {"db": stateful_set(replicas=3, retention=retention)["outputs"]}
    rendered = (stateful_set(replicas=1, retention=retention)["inputs"],)
    new = release(holds=(), takeOwnership=takes_ownership)
    assert judge([], new, cluster=FakeCluster(live=live, rendered=rendered)).policies == policies


def test_another_namespace_without_pruning_starts_empty():
    before = application(parameter("true"), prune=False)
    moved = {"spec": {"destination": {"namespace": "store"}}}
    after = before | {"inputs": merge(before["inputs"], moved)}

    def without_namespaces(request):
        return [each | {"metadata": {"name": each["metadata"]["name"]}} for each in chart(request)]

    cluster = FakeCluster(live={"db": live_claim("db")}, rendered=without_namespaces)
    assert judge(before, after, cluster=cluster).policies == ["abandoned-data"]


def test_a_number_may_be_a_key_of_the_values():
    edit = (application({"values": f"tcp: {{5432: a}}\nnameOverride: {each}"}) for each in "ab")
    assert judge(*edit, cluster=FakeCluster(down="liveCluster is off")).findings == []


def test_helms_keep_does_not_stop_argo_cd_from_pruning():
    kept = merge(
        live_claim("db"), {"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}
    )
    report = turn_off({"db": kept})
    assert report.policies == REFUSED
    assert "db argocd.argoproj.io/sync-options=Prune=false" in report.text


@pytest.mark.parametrize(("size", "policies"), [("5Gi", REFUSED), ("10Gi", [])])
def test_a_first_size_is_compared_with_the_live_claims(size, policies):
    cluster = FakeCluster(live={"db": live_claim("db")}, rendered=Unreadable("not found"))
    sized = application({"valuesObject": {"persistence": {"size": size}}})
    assert judge(application({}), sized, cluster=cluster).policies == policies
