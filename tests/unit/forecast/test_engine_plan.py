"""When the pack asks for the engine's plan, and what it makes of it."""

import pytest

from policies.model.plan import EnginePlan
from policies.model.resources import PlannedStep
from policies.model.values import UNKNOWN
from tests.support.builders import (
    FakeCluster,
    claim,
    config_map,
    custom,
    judge,
    judge_of,
    namespace,
    patch_of,
    register,
    release,
    stateful_set,
    urn,
)

CLAIM = claim()["urn"]
DISK = urn("cloud:index:Disk", "disk")


def disk(zone="a", **more):
    entry = {"urn": DISK, "type": "cloud:index:Disk", "custom": True, "id": "1"}
    return entry | {"inputs": {"zone": zone}, "outputs": {"zone": zone}, **more}


ON_THE_DISK = claim(propertyDependencies={"spec": [DISK]})
DISK_GOES_FIRST = EnginePlan(
    replaced={DISK: PlannedStep(True, ("zone",), True), CLAIM: PlannedStep(True, (), True)},
    deleted_first=(CLAIM, DISK),
)


def without_a_dry_run(entry):
    return entry | {"outputs": entry["inputs"]}


@pytest.mark.parametrize(
    ("before", "after", "asks"),
    [
        (claim(), claim(), False),
        (claim(), claim("20Gi"), False),
        (claim(), [], False),
        (claim(), claim(storage_class="gp3"), False),
        ([disk(), ON_THE_DISK], [disk(), ON_THE_DISK], False),
        ([disk(), claim()], [disk("b"), claim()], False),
        ([namespace(), config_map()], [namespace(), without_a_dry_run(config_map("b"))], False),
        (release(), without_a_dry_run(release("2.0.0")), False),
        (claim(), without_a_dry_run(claim("20Gi")), True),
        (claim(), config_map(dependencies=[CLAIM]), True),
        ([disk(), ON_THE_DISK], [disk("b"), ON_THE_DISK], True),
        ([config_map(), namespace()], [without_a_dry_run(config_map("b")), namespace()], True),
        (namespace(replacementTrigger="a"), namespace(), True),
        (release(), without_a_dry_run(release()), True),
        (release(), without_a_dry_run(release("2.0.0")) | {"deleteBeforeReplace": True}, True),
    ],
)
def test_the_plan_is_asked_for_only_where_a_policy_is_not_shown_enough(before, after, asks):
    verdicts = judge_of(before)
    assert verdicts.needs_plan(register(verdicts, after)[1]) == asks


def test_a_deletion_in_the_plan_is_refused_though_the_result_has_the_resource():
    plan = EnginePlan(deleted=frozenset({CLAIM}))
    assert judge(claim(), claim(), plan=plan).policies == ["no-delete"]


def test_a_replacement_that_the_forecast_has_reported_is_not_reported_again():
    plan = EnginePlan(replaced={CLAIM: PlannedStep(True, ("spec",), True)}, deleted_first=(CLAIM,))
    assert judge(claim(), claim(storage_class="gp3"), plan=plan).policies == ["no-replace"]


def test_a_replacement_in_the_plan_spares_a_retained_claim():
    plan, kept = EnginePlan(replaced={CLAIM: PlannedStep(True)}), claim(retainOnDelete=True)
    assert judge(kept, kept, plan=plan).findings == []


def test_an_unknown_input_leaves_a_planned_replacement_to_the_update():
    before, unknown = [disk(), ON_THE_DISK], [disk(UNKNOWN), ON_THE_DISK]
    report = judge(before, unknown, plan=DISK_GOES_FIRST)
    assert (report.policies, report.advisories) == ([], ["undecided-change"])
    preview = judge_of(before)
    preview.result(register(preview, unknown)[1], DISK_GOES_FIRST)
    certain = judge(before, [disk("b"), ON_THE_DISK], plan=DISK_GOES_FIRST)
    for zone, ids in (("a", []), ("b", [certain.approval])):
        update = judge_of(before, preview=False)
        update.learn_from_preview(preview.notes)
        assert [f.approval_id for f in register(update, [disk(zone), ON_THE_DISK])[0]] == ids


@pytest.mark.parametrize(("live", "said"), [({}, ["no-delete"]), ({"orders": None}, [])])
def test_an_update_says_was_deleted_only_of_what_its_preview_saw_as_a_loss(live, said):
    observe = {"all": "advisory"}
    preview = judge_of(claim(), observe, cluster=FakeCluster(live=live))
    preview.result(register(preview, [])[1])
    update = judge_of(claim(), observe, preview=False)
    update.learn_from_preview(preview.notes)
    assert [f.policy for f in update.result(register(update, [])[1])] == said


@pytest.mark.parametrize("level", ["advisory", "disabled"])
def test_an_undecided_loss_is_a_gap_at_any_level(level):
    verdicts = judge_of(claim(), {"undecided-change": level})
    register(verdicts, claim(storage_class=UNKNOWN))
    assert verdicts.rulings.has_gaps


@pytest.mark.parametrize(
    ("deployed", "is_exposed"),
    [
        (claim(), True),
        (release(), True),
        (custom("example.com/Thing", {}), True),
        ([stateful_set(protect=True), patch_of(stateful_set())], True),
        (claim(protect=True), False),
        (claim(retainOnDelete=True), False),
        (claim(external=True), False),
        (release(holds=()), False),
        (config_map(), False),
    ],
)
def test_an_update_needs_a_preview_only_if_a_deletion_could_cost_data(deployed, is_exposed):
    assert bool(judge_of(deployed).forecast.safeguards.exposed()) == is_exposed
