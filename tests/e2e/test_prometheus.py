"""The table's entry for Prometheus, held to the real operator. It runs on the second cluster."""

import pytest

from .cases.operator_edits import PROMETHEUS, prometheus
from .cluster import wait_for
from .operator import running
from .trial import CLAIMS, SETS, Trial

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
def trial(edit, world, tmp_path):
    trial = Trial(tmp_path, world, monitored)
    trial.workspace.env["EDIT"] = edit
    with running(world.clusters["b"], trial.name, tmp_path):
        trial.begin()
        wait_for(lambda: [*map(is_owned, trial.mine(CLAIMS))] == [True, True], "its claims")
        yield trial


def is_owned(claim):
    return bool(claim["metadata"].get("ownerReferences"))


def has_acted(trial, before):
    """Once the operator has changed or deleted the set, and its controller has followed."""

    def version():
        return [(s["metadata"]["uid"], s["metadata"]["generation"]) for s in trial.mine(SETS)]

    wait_for(lambda: version() != before, "the operator")
    trial.settle()
    return version()


@pytest.mark.parametrize("edit", [pytest.param("class", marks=pytest.mark.ci), *[*EDITS][1:]])
def test_the_pack_refuses_just_what_the_operator_deletes(trial, edit):
    before, sets, harmful = trial.objects(), has_acted(trial, None), EDITS[edit][1]
    assert bool(trial.run(1, "preview").refused_by) == harmful
    assert ("40Gi in all" in trial.messages) == harmful
    assert trial.run(1, "up", "--skip-preview", guarded=False).code == 0
    has_acted(trial, sets)
    if harmful:
        wait_for(lambda: trial.lost(before), "the loss")
    else:
        assert trial.lost(before) == []


@pytest.mark.parametrize("edit", [pytest.param("class", marks=pytest.mark.ci), "removed"])
def test_the_operators_own_route_keeps_the_claims(trial):
    before, sets = trial.objects(), has_acted(trial, None)
    assert trial.run(1, "preview").refused_by
    assert "whenDeleted to Retain, and deploy that on its own first" in trial.messages
    trial.deploy(2)
    sets = has_acted(trial, sets)
    wait_for(lambda: not any(map(is_owned, trial.mine(CLAIMS))), "the claims to be let go")
    trial.deploy(3)
    has_acted(trial, sets)
    assert trial.lost(before) == []
