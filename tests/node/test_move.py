"""An edit is refused, its printed command runs, and the same edit deploys on the same bytes."""

import pulumi_kubernetes as k8s
import pytest

from tests.e2e.support import lock
from tests.e2e.support.cluster import wait_for

from .support.files import is_sparse
from .support.programs import User, app, chart_templates_with, database

DELETES_ITS_CLAIMS = {"whenDeleted": "Delete", "whenScaled": "Delete"}


def class_changes(s):
    s.claim(storage_class=s.edit("fast", "slow"))
    app(s, replicas=s.edit(1, 1, 2))


@pytest.mark.ci
def test_a_claim_gets_another_class(begin, cluster):
    user = User(begin(class_changes))
    stack = user.stack
    before = user.checksums()
    old_folder = cluster.claim_folder(stack.name, "data")
    assert user.printed_commands() == [f"move {stack.name}/data --class slow"]

    output = user.run(f"move {stack.name}/data --class slow")
    assert "copied and checked" in output
    assert user.checksums() == before
    new_folder = cluster.claim_folder(stack.name, "data")
    assert new_folder.parent.name == "slow"
    assert is_sparse(new_folder / "sparse")
    assert "replace" not in user.deploy_quietly().output

    # Pulumi still owns the replicas that the move has set.
    user.deploy_quietly(2)
    assert user.checksums(2) == before * 2

    assert old_folder.exists()
    assert stack.workspace.shell(output.splitlines()[-1]).returncode == 0
    wait_for(lambda: not old_folder.exists(), "the old volume to be freed")
    assert new_folder.exists()


def shrinks(s):
    s.ns = s.namespace(labels={"k8s-guard/lock": "true"})
    s.claim(size=s.edit("10Gi", "1Gi"))
    app(s)


def test_a_claim_shrinks_under_the_lock(begin, cluster):
    user = User(begin(shrinks))
    before = user.checksums()
    lock.apply(cluster)
    try:
        user.follow_the_route()
    finally:
        lock.remove(cluster)
    assert user.checksums() == before
    assert user.stack.claim()["status"]["capacity"]["storage"] == "1Gi"


def is_renamed(s):
    app(s, s.claim(name=s.edit("data", "orders")).metadata.name)


def test_a_claim_gets_another_name_and_keeps_its_volume(begin):
    user = User(begin(is_renamed))
    before = user.checksums()
    volume = user.stack.claim()["spec"]["volumeName"]
    assert "Copying" not in user.follow_the_route()
    assert user.checksums() == before
    assert user.stack.claim("orders")["spec"]["volumeName"] == volume


def namespace_is_renamed(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")))
    app(s, s.claim().metadata.name)
    database(s, s.claim_spec())


@pytest.mark.ci
def test_a_namespace_is_renamed(begin):
    user = User(begin(namespace_is_renamed))
    name = user.stack.name
    before = user.checksums(2)
    assert user.printed_commands()[0] == f"move {name}/data {name}/data-db-0 --to {name}-new"
    user.run(user.printed_commands()[0])
    user.deploy_quietly()
    assert user.checksums(2, f"{name}-new") == before
    resources = user.stack.state()["deployment"]["resources"]
    assert not any(resource.get("retainOnDelete") for resource in resources)


def three_replicas_get_another_class_and_size(s):
    spec = s.claim_spec(s.edit("10Gi", "5Gi"), s.edit("fast", "slow"))
    database(s, spec, replicas=3, persistentVolumeClaimRetentionPolicy=DELETES_ITS_CLAIMS)


@pytest.mark.ci
def test_a_stateful_set_of_three(begin):
    user = User(begin(three_replicas_get_another_class_and_size))
    before = user.checksums(3)
    assert len(set(before)) == 3
    user.follow_the_route()
    assert user.checksums(3) == before
    assert user.stack.claim("data-db-2")["spec"]["storageClassName"] == "slow"


def stateful_set_is_renamed(s):
    database(s, s.claim_spec(), replicas=2, name=s.edit("db", "store"))


def test_a_stateful_set_is_renamed(begin):
    user = User(begin(stateful_set_is_renamed))
    before = user.checksums(2)
    user.follow_the_route()
    assert user.checksums(2) == before


def release_gets_another_class(s):
    s.own_release(chart_templates_with(s, s.edit("fast", "slow")))


def release_gets_another_namespace(s):
    other = s.namespace("other", s.named("new"))
    namespace = s.edit(s.ns, other).metadata.name
    s.own_release(chart_templates_with(s, "fast"), namespace=namespace)


def chart_gets_another_namespace(s):
    other = s.namespace("other", s.named("new"))
    k8s.helm.v4.Chart(
        s.named("chart"),
        chart=s.own_chart(chart_templates_with(s, "fast")),
        namespace=s.edit(s.ns, other).metadata.name,
        opts=s.options(),
    )


@pytest.mark.parametrize(
    ("program", "suffix"),
    [(release_gets_another_class, ""), (release_gets_another_namespace, "-new")],
)
def test_the_claims_of_a_release(begin, program, suffix):
    user = User(begin(program))
    before = user.checksums(2)
    user.follow_the_route()
    assert user.checksums(2, user.stack.name + suffix) == before


def test_the_claims_of_a_chart(begin):
    user = User(begin(chart_gets_another_namespace))
    name = user.stack.name
    before = user.checksums(2)
    user.run(f"move {name}/data {name}/data-db-0 --to {name}-new")
    user.deploy_quietly()
    assert user.checksums(2, f"{name}-new") == before
