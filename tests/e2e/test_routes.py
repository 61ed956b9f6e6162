"""Routes of several steps, followed as they are printed, to what the user wanted."""

import json
import re

import pulumi_kubernetes as k8s
import pytest

from tools.toolbox import NEW_CLI, OLD_CLI

from .cases import statefulsets
from .cases.mounts import workload
from .cases.releases import with_set
from .templates import claim, only_if
from .trial import fails_its_dry_run


@pytest.mark.parametrize("cli", [pytest.param(NEW_CLI, marks=pytest.mark.ci), OLD_CLI])
def test_a_sets_disks_are_grown(begin, cli):
    trial = begin(statefulsets.template_grown, cli=cli)
    before = trial.objects()
    trial.run(1, "preview")
    statefulsets.grow_as_printed(trial)
    assert trial.lost(before) == []


def grown_while_a_claim_is_removed(s):
    s.stateful_set(size=s.edit("10Gi", "20Gi"))
    if not s.stage:
        s.claim()


def class_changed_while_a_claim_is_removed(s):
    s.claim("cache", "cache", storage_class=s.edit("fast", "slow"))
    if not s.stage:
        s.claim()


@pytest.mark.ci
def test_growth_beside_a_deletion_deletes_nothing(begin):
    trial = begin(grown_while_a_claim_is_removed)
    before = trial.objects()
    assert fails_its_dry_run(trial.run(1, "preview"))
    trial.follow_steps()
    assert trial.run(1, "up", "--yes").refused_by == ["no-delete"]
    assert trial.lost(before) == []


@pytest.mark.ci
def test_the_way_past_a_failed_preview_deletes_nothing_else(begin):
    trial = begin(class_changed_while_a_claim_is_removed)
    before = trial.objects()
    trial.run(1, "preview")
    trial.follow("pulumi config set")
    assert fails_its_dry_run(trial.run(1, "preview"))
    assert "--skip-preview" not in trial.messages
    printed = re.search(r"\w+=true pulumi up", trial.messages)[0]
    done = trial.workspace.shell(f"{printed} --yes --policy-pack {trial.pack}", trial.at(1))
    assert (bool(done.returncode), "no-delete" in done.stdout) == (True, True)
    for command in ("preview", "up -- --yes", "up -- --skip-preview"):
        done = trial.guard(1, command)
        assert (bool(done.returncode), "no-delete" in done.stdout) == (True, True), done.stderr
    assert trial.lost(before) == []


def scaled_down_and_grown(s):
    s.release(with_set(replicas=s.edit(2, 2, 1), size=s.edit("10Gi", "20Gi", "10Gi", "")))


def test_growth_reaches_the_claims_of_a_scale_down_and_the_gap_is_guarded(begin):
    trial = begin(scaled_down_and_grown)
    trial.deploy(2)
    assert trial.run(1, "preview").refused_by == ["no-helm-data-loss"]
    trial.follow_steps()
    assert trial.run(3, "preview").refused_by == ["no-helm-data-loss"]
    assert "behind, with nothing to use them" in trial.messages
    assert trial.deploy(1).violations == ()
    assert trial.claim("data-app-1")["spec"]["resources"]["requests"]["storage"] == "20Gi"


def mounted(trial):
    (deployment,) = trial.mine("/apis/apps/v1/deployments")
    (volume,) = deployment["spec"]["template"]["spec"]["volumes"]
    return trial.claim(volume["persistentVolumeClaim"]["claimName"])


def moves_to_another_class(s):
    if s.stage < 4:
        s.claim(storage_class=s.edit("fast", "slow", "fast"))
    if s.stage > 1:
        s.claim("second", "second", storage_class="slow")
    s.deployment("second" if s.stage > 2 else "data")


def test_a_claim_moves_to_another_class(begin):
    """No pod runs here, so the copy itself is left out."""
    trial = begin(moves_to_another_class)
    before = trial.objects()
    assert trial.run(1, "preview").refused_by == ["no-replace"]
    assert 'add a second claim on "slow", copy the data over, mount the new one' in trial.messages
    assert trial.deploy(2).violations == ()
    assert trial.deploy(3).advised_by == ["abandoned-data"]
    assert trial.run(4, "preview").refused_by == ["no-delete"]
    assert trial.lost(before) == []
    trial.follow("pulumi config set")
    trial.deploy(4)
    assert mounted(trial)["spec"]["storageClassName"] == "slow"


_TEMPLATES = {
    "claim.yaml": only_if("not .Values.existingClaim", claim(storage_class="{{ .Values.class }}")),
    "web.yaml": json.dumps(
        workload({"persistentVolumeClaim": {"claimName": "{{ or .Values.existingClaim `data` }}"}}),
        indent=1,
    ),
}


def release_moves_to_another_class(s):
    if s.stage > 1:
        s.claim("second", "second", storage_class="slow")
    values = {
        "class": s.edit("fast", "slow", "fast"),
        "existingClaim": s.edit("", "", "", "second"),
    }
    s.own_release(_TEMPLATES, values=values)


def test_a_charts_claim_moves_to_another_class(begin):
    trial = begin(release_moves_to_another_class)
    before = trial.objects()
    assert trial.run(1, "preview").refused_by == ["no-helm-data-loss"]
    assert 'declare a second claim on "slow" outside the chart' in trial.messages
    assert trial.deploy(2).violations == ()
    trial.follow_steps()
    assert trial.deploy(3).advised_by == ["abandoned-data"]
    assert mounted(trial)["spec"]["storageClassName"] == "slow"
    assert trial.lost(before) == []


def release_hands_its_claim_over(s):
    s.own_release(_TEMPLATES, values={"class": "fast", "existingClaim": s.edit("", "data")})


def chart_hands_its_claim_over(s):
    k8s.helm.v4.Chart(
        s.named("chart"),
        chart=s.own_chart(_TEMPLATES),
        namespace=s.ns.metadata.name,
        values={"class": "fast", "existingClaim": s.edit("", "data")},
        skip_await=True,
        opts=s.options(**s.pasted()),
    )


def annotate(trial):
    trial.follow("kubectl annotate")


def retain(trial):
    assert "on the Chart that makes it" in trial.messages
    trial.paste("retain_on_delete")
    trial.deploy(0)


@pytest.mark.parametrize(
    ("program", "step"),
    [(release_hands_its_claim_over, annotate), (chart_hands_its_claim_over, retain)],
)
def test_a_charts_claim_is_handed_over_to_existing_claim(begin, program, step):
    trial = begin(program)
    before = trial.objects()
    assert trial.run(1, "preview").refused_by
    step(trial)
    assert trial.deploy(1).violations == ()
    assert mounted(trial)["metadata"]["uid"] in before
    assert trial.lost(before) == []
