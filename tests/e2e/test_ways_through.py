"""Approvals and exemptions."""

import pytest

from tools.toolbox import NEW_CLI, OLD_CLI

from .cases import claims, deletions, names, providers, releases, statefulsets
from .support.cluster import wait_for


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
    stack = begin(program, cli=cli)
    before = stack.objects()
    assert stack.run(1, "preview").code
    stack.follow("pulumi config set")
    stack.deploy(1)
    assert "): on purpose" in stack.messages
    wait_for(lambda: stack.lost(before), "the approved loss")
    assert stack.run(1, "preview").advised_by == ["unused-approval"]
    stack.follow("pulumi config rm")
    assert "k8s-guard" not in (stack.workspace.project / "Pulumi.dev.yaml").read_text()


def claim_renamed(s):
    s.claim(name=s.edit("data", "new"))


def test_an_exempt_object_may_go(begin):
    stack = begin(claim_renamed, config={"setup": {"exempt": ["no-* *-data"]}})
    before = stack.objects()
    assert stack.deploy(1).violations == ()
    assert stack.lost(before) == ["persistentvolumeclaims/data"]


def provider_gets_a_context(s):
    s.base(s.provider(kubeconfig=None, context=s.edit(None, "a")))


def test_naming_the_context_of_an_ambient_provider_keeps_the_data(begin):
    stack = begin(provider_gets_a_context)
    before = stack.objects()
    assert stack.run(0, "preview").advised_by == ["no-ambient-cluster"]
    assert stack.deploy(1).violations == ()
    assert stack.lost(before) == []


def namespace_removed(s):
    if not s.stage:
        s.namespace()


@pytest.mark.ci
def test_an_approved_namespace_is_refused_again_once_it_has_another_claim(begin):
    stack = begin(namespace_removed)
    stack.add_claim("first", size="30Gi")
    stack.approve(stack.run(1, "preview"))
    assert stack.run(1, "preview").refused_by == []

    stack.add_claim("second", size="200Gi")
    before = stack.objects()
    refused = stack.run(1, "up", "--yes")
    assert (refused.refused_by, stack.lost(before)) == (["no-delete"], [])

    stack.approve(refused)
    stack.messages = ""
    stack.deploy(1)
    # The update cannot list the claims any more, and still knows the approval.
    assert "was deleted" in stack.messages
    assert "): on purpose" in stack.messages
