"""Plain `pulumi up`, on stacks for which an administrator has enabled the pack."""

import shutil

import pulumi
import pytest

from policies import __version__
from tests.e2e.cases import claims, deletions, providers
from tests.e2e.support.automation import automate
from tests.support import leaks
from tools.workspace import STACK

from .conftest import GROUP, PACK
from .service import NO_ANSWER

pytestmark = pytest.mark.xdist_group("cloud")


def up(stack, *flags, stage=1):
    return stack.run(stage, "up", "--yes", *flags, guarded=False)


@pytest.mark.ci
def test_a_new_machine_downloads_the_pack_and_refuses(acme, tmp_path):
    stack = acme.deploy(tmp_path, claims.storage_class_changed)
    before = stack.objects()
    shutil.rmtree(acme.home)
    acme.enable("enforce")
    outcome = up(stack, "--stack", STACK)
    assert outcome.refused_by == ["no-replace"], outcome.output
    assert list(acme.home.glob("policies/**/venv/pyvenv.cfg"))
    (reported,) = acme.service.violations
    assert reported["resourceUrn"].endswith(f"PersistentVolumeClaim::{stack.name}-data")
    assert stack.lost(before) == []

    acme.admin.must("policy", "disable", PACK, "--policy-group", GROUP, "--version", __version__)
    assert up(stack, "--stack", STACK, stage=0).code == 0
    assert acme.service.groups == {}


@pytest.mark.parametrize("credentials", ["token", "login"])
def test_a_secret_kubeconfig_is_compared_in_an_update(acme, tmp_path, credentials):
    stack = acme.deploy(tmp_path, providers.secret_kubeconfig_names_another_cluster)
    before = stack.objects()
    if credentials == "login":
        stack.workspace.must("login", stack.workspace.env.pop("PULUMI_BACKEND_URL"))
        del stack.workspace.env["PULUMI_ACCESS_TOKEN"]
    acme.enable({})
    outcome = up(stack, "--skip-preview")
    assert outcome.refused_by == ["no-replace"], outcome.output
    assert "another server" in stack.messages
    assert any("decrypt" in called for called in acme.service.export_calls)
    assert stack.lost(before) == []


def test_only_a_central_approval_works_where_stacks_may_not_approve(acme, tmp_path):
    stack = acme.deploy(tmp_path, claims.storage_class_changed)
    before = stack.objects()
    acme.enable({})
    assert up(stack).code
    key = stack.messages.partition("approve-")[2][:8]
    stack.follow("pulumi config set")
    acme.enable({"setup": {"allowStackApprovals": False}})
    assert up(stack).refused_by == ["no-replace"]
    # A local copy of the pack, which takes the stack's approval, does not outvote the central one.
    both = stack.run(1, "up", "--yes")
    assert (both.refused_by, both.advised_by) == (["no-replace"], ["no-replace"]), both.output
    assert stack.lost(before) == []
    acme.enable({"setup": {"allowStackApprovals": False, "approvals": [f"{key} change 812"]}})
    assert up(stack, "--skip-preview").code == 0
    assert stack.lost(before) == ["persistentvolumeclaims/data"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [(403, "[403]"), (429, "rate-limit"), (500, "[500]"), (NO_ANSWER, "did not finish in 5 s")],
)
def test_a_service_that_fails_refuses_a_kubernetes_update(acme, tmp_path, fault, words):
    stack = acme.deploy(tmp_path, claims.storage_class_changed)
    before = stack.objects()
    acme.enable({})
    acme.service.export_fault = fault
    stack.workspace.env |= {"K8S_GUARD_TIMEOUT": "5"} if fault == NO_ANSWER else {}
    outcome = up(stack, "--skip-preview")
    assert outcome.refused_by == ["setup"], outcome.output
    assert words in stack.messages
    assert stack.lost(before) == []
    leaks.assert_none(stack.workspace)


def no_kubernetes(s):
    pulumi.export("password", pulumi.Output.secret(s.edit("one", "two")))
    s.stage or pulumi.ComponentResource("tests:index:Thing", "thing")


def test_a_stack_without_kubernetes_is_never_refused_or_decrypted(acme, tmp_path):
    stack = acme.deploy(tmp_path, no_kubernetes)
    acme.enable("strict")
    passed = up(stack)
    assert (passed.code, passed.violations) == (0, ())
    assert "export" in acme.service.export_calls
    assert not any("decrypt" in called for called in acme.service.export_calls)
    acme.service.export_fault = 403
    assert up(stack, stage=0).code == 0


def on_the_default_provider(s):
    s.k8s = None
    s.claim(name=s.edit("data", "new", "data"))


def test_the_three_stages(acme, tmp_path):
    stack = acme.deploy(tmp_path, on_the_default_provider)

    def verdicts(config, stage, *command):
        acme.enable(config)
        outcome = stack.run(stage, *command, guarded=False)
        assert bool(outcome.code) == bool(outcome.refused_by), outcome.output
        return outcome.refused_by, outcome.advised_by

    assert verdicts("observe", 1, "preview") == ([], ["no-default-provider", "no-replace"])
    assert verdicts("enforce", 1, "preview") == (["no-replace"], [])
    assert verdicts("enforce", 2, "up", "--skip-preview") == ([], [])
    strict = (["no-default-provider", "unprotected-data"], [])
    assert verdicts("strict", 2, "preview") == strict
    assert verdicts("strict", 2, "up", "--skip-preview") == strict


@pytest.mark.ci
@pytest.mark.parametrize(("kind", "previews"), [("local", 1), ("inline", 2)])
def test_automation_api_is_previewed_beside_its_update(acme, tmp_path, kind, previews):
    stack = acme.deploy(tmp_path, deletions.claim_removed)
    before, how = stack.objects(), {"stack_name": "acme/shop/dev", "with_pack": False}
    acme.enable({})
    acme.service.started.clear()
    done = automate(stack, 0, kind, "up", **how)
    assert (done.returncode, acme.service.violations) == (0, []), done.stdout
    assert acme.service.started == ["update", *["preview beside an update"] * previews]
    done = automate(stack, 1, kind, "up", **how)
    assert (done.returncode, "no-delete" in done.stdout) == (1, True), done.stdout
    assert stack.lost(before) == []


def test_a_central_and_a_local_pack_each_preview_once(acme, tmp_path):
    stack = acme.deploy(tmp_path, deletions.claim_removed)
    acme.enable({})
    acme.service.started.clear()
    outcome = stack.run(1, "up", "--skip-preview")
    assert [v.policy for v in outcome.violations] == ["no-delete"] * 2, outcome.output
    assert acme.service.started == ["update", *["preview beside an update"] * 2]


def some_on_the_default_provider(s):
    s.k8s = s.provider(kubeconfig=pulumi.Output.secret(s.kubeconfig()))
    s.base()
    s.release()
    s.config_map("a", provider=None)


@pytest.mark.ci
def test_policy_analyze_reports_default_providers_and_nothing_else(acme, tmp_path):
    stack = acme.deploy(tmp_path, some_on_the_default_provider)
    stack.workspace.must("config", "set", "k8s-guard:approve-0123abcd", "for later")
    output = stack.run(0, "policy", "analyze", "--json").output
    findings = [line for line in output.splitlines() if '"policyEvent"' in line]
    assert len(findings) == 1, output
    assert "no-default-provider" in findings[0]
    assert f"ConfigMap::{stack.name}-settings" in findings[0]


def excepted(acme, policy, urn):
    match = [{"policies": [policy], "targets": [urn]}]
    acme.service.exceptions["one"] = {"reason": "agreed", "match": match}


def two_claims_renamed(s):
    s.claim("data", s.edit("data", "new-data"))
    s.claim("other", s.edit("other", "new-other", "other"))


def test_an_exception_excuses_its_own_resource_only(acme, tmp_path):
    stack = acme.deploy(tmp_path, two_claims_renamed)
    acme.enable({})
    excepted(acme, "no-replace", stack.urn("data"))
    assert stack.run(1, "preview", guarded=False).code
    assert stack.run(2, "preview", guarded=False).code == 0
    assert stack.run(1, "up", "--skip-preview", guarded=False).code
    assert stack.run(2, "up", "--skip-preview", guarded=False).code == 0


def test_an_excepted_replacement_whose_dry_run_fails_is_deployed(acme, tmp_path):
    stack = acme.deploy(tmp_path, claims.storage_class_changed)
    acme.enable({})
    excepted(acme, "no-replace", stack.urn("data"))
    outcome = stack.run(1, "up", "--skip-preview", guarded=False)
    assert outcome.code == 0, outcome.output
    assert stack.claim()["spec"]["storageClassName"] == "slow"


def test_an_exception_for_a_deletion_would_have_to_excuse_them_all(acme, tmp_path):
    stack = acme.deploy(tmp_path, deletions.everything_removed)
    acme.enable({})
    excepted(acme, "no-delete", stack.urn("ns"))
    assert stack.run(1, "preview", guarded=False).code
    excepted(acme, "no-delete", "urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev")
    assert stack.run(1, "preview", guarded=False).code == 0
