"""The table's entry for Prometheus, held to the real operator. It runs on the second cluster."""

import pytest

from .cases.operator_edits import PROMETHEUS, prometheus
from .support.cluster import wait_for
from .support.prometheus_operator import running
from .support.stack import CLAIMS, SETS, StackUnderTest

RETAIN = {"whenDeleted": "Retain"}
BOTH = {"whenDeleted": "Delete", "whenScaled": "Delete"}
GROWN = {
    "storage": {"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": "30Gi"}}}}}
}
# What the edit adds to the spec, or None if it removes the object; and whether claims are lost.
EDITS = {
    "class": (prometheus("slow", BOTH), True),
    "class-and-retain-at-once": (prometheus("slow", RETAIN), True),
    "growth": (GROWN, True),
    "empty-dir": ({"storage": prometheus()["storage"] | {"emptyDir": {}}}, True),
    "fewer-replicas": ({"replicas": 1}, True),
    "removed": (None, True),
    "fewer-replicas-and-retain": (
        {"replicas": 1, "persistentVolumeClaimRetentionPolicy": RETAIN},
        False,
    ),
    "more-replicas": ({"replicas": 3}, False),
}


def monitored(s):
    s.k8s = s.provider(kubeconfig=s.kubeconfig("b"))
    s.ns, edit = s.namespace(), EDITS[s.env("EDIT")][0]
    deployed = prometheus(policy=BOTH) | {"replicas": 2}
    retained = {"persistentVolumeClaimRetentionPolicy": RETAIN}
    edited = edit and deployed | edit
    if spec := s.edit(deployed, edited, deployed | retained, edited and edited | retained):
        s.operated(PROMETHEUS, spec)


@pytest.fixture
def stack(edit, environment, tmp_path):
    stack = StackUnderTest(tmp_path, environment, monitored)
    stack.workspace.env["EDIT"] = edit
    with running(environment.clusters["b"], stack.name, tmp_path):
        stack.begin()
        wait_for(lambda: [*map(is_owned, stack.mine(CLAIMS))] == [True, True], "its claims")
        yield stack


def is_owned(claim):
    return bool(claim["metadata"].get("ownerReferences"))


def has_acted(stack, before):
    """Once the operator has changed or deleted the set, and its controller has followed."""

    def version():
        return [(s["metadata"]["uid"], s["metadata"]["generation"]) for s in stack.mine(SETS)]

    wait_for(lambda: version() != before, "the operator")
    stack.settle()
    return version()


@pytest.mark.parametrize("edit", [pytest.param("class", marks=pytest.mark.ci), *[*EDITS][1:]])
def test_the_pack_refuses_just_what_the_operator_deletes(stack, edit):
    before, sets, harmful = stack.objects(), has_acted(stack, None), EDITS[edit][1]
    assert bool(stack.run(1, "preview").refused_by) == harmful
    assert ("40Gi in all" in stack.messages) == harmful
    assert stack.run(1, "up", "--skip-preview", guarded=False).code == 0
    has_acted(stack, sets)
    if harmful:
        wait_for(lambda: stack.lost(before), "the loss")
    else:
        assert stack.lost(before) == []


@pytest.mark.parametrize("edit", [pytest.param("class", marks=pytest.mark.ci), "removed"])
def test_the_operators_own_route_keeps_the_claims(stack, edit):
    before, sets = stack.objects(), has_acted(stack, None)
    assert stack.run(1, "preview").refused_by
    assert "whenDeleted to Retain, and deploy that on its own first" in stack.messages
    stack.deploy(2)
    sets = has_acted(stack, sets)
    wait_for(lambda: not any(map(is_owned, stack.mine(CLAIMS))), "the claims to be let go")
    refused = stack.run(3, "preview")
    assert refused.refused_by == (["abandoned-data"] if edit == "removed" else []), refused.output
    if refused.refused_by:
        stack.approve(refused)
    stack.deploy(3)
    has_acted(stack, sets)
    assert stack.lost(before) == []
