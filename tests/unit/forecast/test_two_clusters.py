"""Objects with the same name in two clusters are kept apart."""

import json

from policies.model.values import merge
from tests.support.builders import (
    K8S,
    FakeCluster,
    claim,
    deployment,
    judge,
    kubeconfig,
    live_claim,
    namespace,
    patch_of,
    provider,
    stateful_set,
)


def with_spec(entry, **spec):
    return merge(entry, {"inputs": {"spec": spec}, "outputs": {"spec": spec}})


OTHER = provider("other", kubeconfig=json.dumps(kubeconfig("https://b.example")))


def elsewhere(entry):
    """Returns the entry's namesake in another cluster."""
    moved = entry | {"urn": f"{entry['urn']}-b", "provider": f"{OTHER['urn']}::1"}
    return merge(moved, {"outputs": {"metadata": {"uid": f"uid-b-{entry['id']}"}}})


def test_an_edit_in_one_cluster_does_not_hold_the_replicas_in_another():
    here = stateful_set(replicas=3, retention={"whenScaled": "Delete"})
    there = elsewhere(here)
    patch = patch_of(there) | {"inputs": {"spec": {"replicas": 3}}}
    both = [K8S, OTHER, there]
    edited = with_spec(here, minReadySeconds=5)
    assert judge([*both, here, patch], [*both, edited]).policies == ["no-delete"]
    assert judge([*both, here, patch], [*both, edited, patch]).findings == []


def test_a_claim_of_one_cluster_is_not_in_the_namespace_of_another():
    stays = [K8S, OTHER, claim()]
    cluster = FakeCluster(live={"made": live_claim("made")})
    assert judge([*stays, elsewhere(namespace())], stays, cluster=cluster).findings == []


def test_the_deletion_of_a_namesake_does_not_excuse_an_empty_disk():
    stays = [K8S, OTHER, claim()]
    before = [*stays, elsewhere(claim()), deployment("orders")]
    report = judge(before, [*stays, deployment({"emptyDir": {}})])
    assert sorted(report.policies) == ["abandoned-data", "no-delete"]
