"""Approvals and exemptions."""

import pytest

from tools.toolbox import NEW_CLI, OLD_CLI

from .cases import claims, deletions, names, providers, releases, statefulsets
from .cluster import wait_for


@pytest.mark.parametrize(
    ("program", "cli"),
    [
        pytest.param(claims.storage_class_changed, NEW_CLI, marks=pytest.mark.ci),
        (claims.storage_class_changed, OLD_CLI),
        (deletions.claim_removed, NEW_CLI),
        (names.namespace_name_dropped, NEW_CLI),
        (providers.secret_kubeconfig_names_another_cluster, NEW_CLI),
        (releases.release_persistence_turned_off, NEW_CLI),
        (statefulsets.replicas_lowered_when_scaled_delete, NEW_CLI),
    ],
)
def test_an_approval_lets_the_loss_through_and_is_then_unused(begin, program, cli):
    trial = begin(program, cli=cli)
    before = trial.objects()
    assert trial.run(1, "preview").code
    trial.follow("pulumi config set")
    trial.deploy(1)
    assert "): on purpose" in trial.messages
    wait_for(lambda: trial.lost(before), "the approved loss")
    assert trial.run(1, "preview").advised_by == ["unused-approval"]
    trial.follow("pulumi config rm")
    assert "k8s-guard" not in (trial.workspace.project / "Pulumi.dev.yaml").read_text()


def claim_renamed(s):
    s.claim(name=s.edit("data", "new"))


def test_an_exempt_object_may_go(begin):
    trial = begin(claim_renamed, config={"setup": {"exempt": ["no-* *-data"]}})
    before = trial.objects()
    assert trial.deploy(1).violations == ()
    assert trial.lost(before) == ["persistentvolumeclaims/data"]


def provider_gets_a_context(s):
    s.base(s.provider(kubeconfig=None, context=s.edit(None, "a")))


def test_naming_the_context_of_an_ambient_provider_keeps_the_data(begin):
    trial = begin(provider_gets_a_context)
    before = trial.objects()
    assert trial.run(0, "preview").advised_by == ["no-ambient-cluster"]
    assert trial.deploy(1).violations == ()
    assert trial.lost(before) == []
