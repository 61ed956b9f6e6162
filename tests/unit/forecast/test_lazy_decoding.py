"""The pack decodes only what a verdict needs."""

from policies.assembly import build_judge
from policies.forecast.engine.diff import needs_secrets
from policies.forecast.objects.table import build_inventory
from policies.model.resources import Proposed
from policies.model.run import Run
from policies.model.values import ENCRYPTED
from policies.sources import state
from policies.verdict import config
from tests.e2e.cases.mounts import CLAIM, workload
from tests.support.builders import (
    K8S,
    ROOT,
    FakeCluster,
    claim,
    config_map,
    provider,
    resource,
    urn,
)

BUCKET = {"urn": urn("aws:s3:Bucket", "b"), "type": "aws:s3:Bucket", "custom": True}


def inventory(*entries):
    document = {"version": 3, "deployment": {"resources": [*entries]}}
    return build_inventory(state.from_document(document), frozenset())


def decoded(*entries):
    names = []

    def lazy(entry, side):
        def load():
            names.append(entry["urn"].rpartition("::")[2])
            return entry.get(side, {})

        return Proposed(entry["urn"], entry["type"], load)

    parsed = config.parse({"all": "remediate"})
    judge = build_judge(parsed, Run({}), FakeCluster(), inventory(*entries).state)
    for entry in entries:
        assert judge.sizes_to_keep(lazy(entry, "inputs")) == []
        assert judge.resource(lazy(entry, "inputs")) == []
    assert judge.result([lazy(entry, "outputs") for entry in entries]) == []
    return set(names)


def test_a_stack_without_kubernetes_decodes_nothing():
    assert decoded(ROOT, BUCKET) == set()


def test_only_what_can_reach_data_is_decoded():
    service = resource("v1", "Service", "web", "shop", {})
    assert decoded(ROOT, K8S, BUCKET, service, claim()) == {"k8s", "orders"}


def test_a_workload_is_decoded_only_if_it_mounts_a_claim():
    def deployment(name, source):
        return resource("apps/v1", "Deployment", name, "shop", {"spec": workload(source)["spec"]})

    assert decoded(ROOT, K8S, deployment("a", CLAIM), deployment("b", {"emptyDir": {}})) == {
        "k8s",
        "a",
    }


def test_secrets_are_needed_only_for_what_can_reach_data():
    sealed = provider(kubeconfig=ENCRYPTED)
    assert needs_secrets(inventory(sealed, claim()))
    assert not needs_secrets(inventory(sealed, config_map()))
    assert not needs_secrets(
        inventory(K8S, claim(), config_map(ENCRYPTED), BUCKET | {"inputs": {"a": ENCRYPTED}})
    )
