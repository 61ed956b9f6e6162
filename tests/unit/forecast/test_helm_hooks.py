"""Helm's rules for hooks and records that need a failure, or the helm CLI, to show end to end."""

import pytest

from policies.model.answers import Hook
from tests.support.builders import FakeCluster, claim, judge, release, resource

CLAIM = claim()["outputs"]
CRD = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things.a.io", "", {})


def with_hook(event, manifest=CLAIM, kind=None, policies=()):
    hook = Hook(kind or manifest["kind"], {event}, set(policies), (manifest,))
    return FakeCluster(hooks=(hook,))


def upgraded(cluster, stays=None, **more):
    stays = stays or claim()
    before, after = (release(version, holds=(), **more) for version in ("1.0.0", "2.0.0"))
    return judge([stays, before], [stays, after], cluster=cluster).policies


@pytest.mark.parametrize(("kind", "policies"), [(None, []), ("List", ["no-helm-data-loss"])])
def test_a_crd_is_spared_unless_it_is_in_a_list(kind, policies):
    assert upgraded(with_hook("pre-upgrade", CRD["outputs"], kind), CRD) == policies


@pytest.mark.parametrize(
    ("policies", "refused"),
    [((), True), (("before-hook-creation", "hook-failed"), True), (("hook-succeeded",), False)],
)
def test_only_one_delete_policy_reaches_an_object_that_is_there(policies, refused):
    assert bool(upgraded(with_hook("post-upgrade", policies=policies))) == refused


@pytest.mark.parametrize("atomic", [True, False])
def test_a_rollback_hook_counts_under_atomic(atomic):
    assert bool(upgraded(with_hook("pre-rollback"), atomic=atomic)) == atomic


@pytest.mark.parametrize("atomic", [True, False])
def test_a_delete_hook_counts_in_an_atomic_install(atomic):
    after = [claim(), release(holds=(), atomic=atomic)]
    assert bool(judge(claim(), after, cluster=with_hook("post-delete")).policies) == atomic


@pytest.mark.parametrize(
    ("status", "policies"),
    [("uninstalled", []), ("uninstalling", ["no-delete"]), ("pending-upgrade", ["no-delete"])],
)
def test_an_uninstall_by_the_state_of_the_last_revision(status, policies):
    cluster = FakeCluster(manifest=(CLAIM,), status=status)
    assert judge(release(), [], cluster=cluster).policies == policies
