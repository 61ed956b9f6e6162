"""Where nothing proves a change harmless there is a finding, and where something does, none."""

import json

import pytest

from policies.model.values import ENCRYPTED, UNKNOWN, mark_secret, merge
from tests.support.builders import (
    DEFAULT,
    K8S,
    FakeCluster,
    claim,
    config_map,
    judge,
    kubeconfig,
    provider,
    resource,
    stateful_set,
    urn,
)

BROKEN = "the Kubernetes provider plugin crashed"
ROTATED = provider(kubeconfig=json.dumps(kubeconfig(token="rotated")))
FED = claim(propertyDependencies={"metadata": [config_map()["urn"]]})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (claim(), claim("20Gi")),
        ([claim()], [ROTATED, claim()]),
        ([config_map("a"), FED], [config_map("b"), FED]),
    ],
    ids=["object", "provider", "what-feeds-it"],
)
def test_a_plugin_that_cannot_answer_gives_a_refusal_that_can_be_approved(before, after):
    report = judge(before, after, cluster=FakeCluster(broken=BROKEN))
    assert report.policies == ["no-replace"]
    assert "shop/orders (10Gi, bound) may be deleted" in report.text
    assert BROKEN in report.text
    approved = {report.approval: "checked"}
    assert judge(before, after, None, approved, FakeCluster(broken=BROKEN)).policies == []
    assert judge(claim(), [], approvals=approved).policies == ["no-delete"]


def test_a_plugin_that_cannot_answer_does_not_matter_to_the_rest():
    before, after = [claim(), config_map("a")], [claim(), config_map("b")]
    assert judge(before, after, cluster=FakeCluster(broken=BROKEN)).findings == []


def test_equal_inputs_prove_nothing_where_the_outputs_differ():
    mutated = merge(claim(), {"outputs": {"spec": {"storageClassName": "gp3"}}})
    assert judge(mutated, claim()).policies == ["no-replace"]


def test_a_refresh_that_cannot_be_followed_is_said():
    report = judge(claim(), claim(), cluster=FakeCluster(down="liveCluster is off"), refresh=True)
    assert (report.policies, report.advisories) == ([], ["undecided-change"])


def test_a_refresh_passes_over_what_is_not_targeted_in_the_state():
    def run(**flags):
        cluster = FakeCluster(live={"orders": claim(storage_class="gp3")["outputs"]})
        return judge(claim(), claim(storage_class="gp3"), cluster=cluster, refresh=True, **flags)

    assert run().findings == []
    assert run(targets=("other",), target_dependents=True).policies == ["no-replace"]


def test_a_drifted_value_is_as_secret_as_the_one_before_it():
    held = claim(storage_class=mark_secret("gp2"))
    cluster = FakeCluster(live={"orders": claim(storage_class="canary")["outputs"]})
    report = judge(held, held, cluster=cluster, refresh=True)
    assert report.policies == ["no-replace"]
    assert "canary" not in report.text


def test_a_sealed_value_refuses_only_where_it_can_replace():
    def with_pods(password):
        pods = {"spec": {"template": {"spec": {"containers": [{"env": [{"value": password}]}]}}}}
        return merge(stateful_set(), {"inputs": pods, "outputs": pods})

    assert judge(with_pods(ENCRYPTED), with_pods(mark_secret("a"))).findings == []
    assert judge(claim(storage_class=ENCRYPTED), claim()).policies == ["setup"]


def test_a_field_that_is_missing_beside_an_unknown_waits_for_the_update():
    after = merge(claim(storage_class=None), {"inputs": {"metadata": {"labels": UNKNOWN}}})
    assert judge(claim(), after).policies == []
    assert judge(claim(), claim(storage_class=None)).policies == ["no-replace"]


def test_an_owner_takes_its_claim_along_on_any_provider():
    other = provider("other", kubeconfig=None, context="elsewhere")
    references = {"metadata": {"ownerReferences": [{"uid": "uid-ConfigMap-settings"}]}}
    stays = [K8S, other, merge(claim(on=other), {"outputs": references})]
    assert judge([*stays, config_map()], stays).policies == ["no-delete"]


def test_a_set_that_has_gained_claims_outside_pulumi_is_guarded():
    bare = resource("apps/v1", "StatefulSet", "db", "shop", {"spec": {"replicas": 2}})
    assert judge(bare, []).findings == []
    assert judge(bare, [], cluster=FakeCluster(down="off")).findings == []
    cluster = FakeCluster(live={"db": stateful_set()["outputs"]})
    assert judge(bare, [], cluster=cluster).policies == ["no-delete"]


def packaged(name, **more):
    token = "acme:postgresql.cnpg.io/v1:Cluster"
    entry = resource("postgresql.cnpg.io/v1", "Cluster", name, "shop", {}, **more)
    return entry | {"type": token, "urn": urn(token, "pg")}


def test_a_custom_resource_of_another_package_is_as_any_other():
    assert judge(packaged("a"), packaged("a")).findings == []
    assert judge(packaged("a"), packaged("b")).policies == ["no-replace"]
    assert judge(packaged("a"), []).policies == ["no-delete"]
    assert judge([], [DEFAULT, packaged("a", on=DEFAULT)]).policies == ["no-default-provider"]


def test_a_provider_with_a_kubeconfig_by_mapping_is_not_ambient():
    mapped = provider(kubeconfig=None, __internal={"envVarMappings": {"PROD": "KUBECONFIG"}})
    assert judge([], mapped, env={"PROD": "/prod"}).findings == []
    assert judge([], mapped).advisories == ["no-ambient-cluster"]
