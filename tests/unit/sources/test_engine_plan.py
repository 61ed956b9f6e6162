"""How the engine's plan is read from the output of a preview."""

import json

import pytest

from policies.model.plan import EnginePlan
from policies.model.resources import PlannedStep
from policies.sources import event_log
from policies.sources.engine_plan import engine_plan
from tests.support.builders import (
    claim,
    urn,
)

CLAIM = claim()["urn"]
DISK = urn("cloud:index:Disk", "disk")


def steps(*given):
    new = {"newState": {"id": "its ID"}}
    listed = [{"op": op, "urn": u, "oldState": {"urn": u, **old}} | new for op, u, old in given]
    return {"steps": listed}


def test_the_steps_of_a_plan():
    plan = engine_plan(
        steps(
            *(("delete-replaced", name, {}) for name in ("dependent", "root")),
            ("replace", "root", {}),
            ("replace", "created first", {"delete": True}),
            ("delete", "found gone by a refresh", {}),
            ("create", "found gone by a refresh", {}),
            ("read", "now a read", {}),
            ("delete", "removed", {}),
            ("delete-replaced", "created first", {"delete": True}),
            ("delete-replaced", "left pending", {"delete": True}),
        )
    )
    assert plan == EnginePlan(
        replaced={
            "root": PlannedStep(True, (), True),
            "created first": PlannedStep(True, (), False),
        },
        deleted_first=("dependent", "root"),
        deleted=frozenset({"removed"}),
        read={"now a read": "its ID"},
    )


def step(planning=True):
    metadata = {"op": "create-replacement", "urn": CLAIM}
    return {"resourcePreEvent": {"planning": planning, "metadata": metadata}}


def error(message, where=CLAIM):
    return {"diagnosticEvent": {"severity": "error", "urn": where, "message": message}}


IMMUTABLE = error("spec: Forbidden: spec is immutable after creation")


@pytest.mark.parametrize(
    ("events", "again"),
    [
        ([step(), IMMUTABLE, error("context canceled", DISK), error("preview failed", "")], True),
        ([step(planning=False), IMMUTABLE], False),
        ([step(), error('is forbidden: User "ci" cannot patch')], False),
        ([step(), IMMUTABLE, error("cancel-orders: quota exceeded", DISK)], False),
        ([], False),
    ],
)
def test_a_run_is_repeated_only_for_the_dry_run_of_a_replacement(events, again, tmp_path):
    file = tmp_path / "events.json"
    file.write_text("".join(f"{json.dumps(event)}\n" for event in events) + '{"cut off')
    assert event_log.only_replacements_failed(file) == again


def test_a_violation_with_an_exception_has_not_refused(tmp_path):
    mandatory = {"enforcementLevel": "mandatory"}
    violations = (
        mandatory | {"policyName": "refuses"},
        mandatory | {"policyName": "excepted", "exceptions": [{"reason": "agreed"}]},
        {"policyName": "advises", "enforcementLevel": "advisory"},
    )
    file = tmp_path / "events.json"
    file.write_text("".join(f"{json.dumps({'policyEvent': each})}\n" for each in violations))
    assert event_log.refusing_policies(file) == ["refuses"]
