import pytest

from policies.model.values import mark_secret, merge
from tests.support.builders import (
    FakeCluster,
    claim,
    config_map,
    judge,
    namespace,
    release,
    resource,
    stateful_set,
)

NEW_CLASS = claim(), claim(storage_class="gp3")
ID = judge(*NEW_CLASS).approval


def test_ids_never_change():
    """Users have these in their stack config."""
    scaled = {"whenScaled": "Delete"}
    dropped = FakeCluster(manifest=(claim(name="grafana")["outputs"],))
    assert [
        ID,
        judge(claim(), claim("5Gi")).approval,
        judge(claim(), claim(spec={"volumeMode": "Block"})).approval,
        judge(stateful_set(retention=scaled), stateful_set(replicas=1, retention=scaled)).approval,
        judge(release(), release("2.0.0"), cluster=dropped).approval,
    ] == ["a45390f2", "92b0af91", "fc5e086d", "cd9fce82", "72dc7f07"]


def test_an_approved_loss_is_shown_and_passes():
    report = judge(*NEW_CLASS, approvals={ID: "restored"})
    assert (report.policies, report.advisories) == ([], ["no-replace"])
    assert "restored" in report.text


@pytest.mark.parametrize("after", [[], claim(called="renamed"), claim(storage_class="io2")])
def test_the_cause_is_not_part_of_the_id(after):
    assert judge(claim(), after).approval == ID


def test_an_approval_covers_one_loss_only():
    assert judge(claim(), claim("5Gi"), approvals={ID: "yes"}).policies == ["no-shrink"]
    assert judge(claim(), claim("5Gi")).approval != judge(claim(), claim("6Gi")).approval
    assert judge(claim(), claim("5Gi")).approval == judge(claim(), claim("5120Mi")).approval


def test_an_approval_dies_with_the_object():
    reborn = merge(claim(), {"outputs": {"metadata": {"uid": "another"}}})
    report = judge(reborn, NEW_CLASS[1], approvals={ID: "yes"})
    assert (report.policies, report.advisories) == (["no-replace"], ["unused-approval"])


def test_approving_a_namespace_does_not_cover_a_claim_added_since():
    stays = config_map()
    given = {judge([namespace(), stays], stays).approval: "no data"}
    assert judge([namespace(), stays], stays, approvals=given).policies == []
    assert judge([namespace(), stays, claim()], stays, approvals=given).policies == ["no-delete"]


@pytest.mark.parametrize("reason", ["", "  \n", "<reason>", '"<reason>"'])
def test_an_empty_reason_approves_nothing(reason):
    report = judge(*NEW_CLASS, approvals={ID: reason})
    assert report.policies == ["no-replace"]
    assert "has no reason" in report.text


def test_a_central_approval_needs_a_reason_too():
    report = judge(*NEW_CLASS, {"setup": {"approvals": [f"{ID} <reason>"]}})
    assert report.policies == ["no-replace"]
    assert "Write yours in place of <reason>" in report.text
    assert judge(*NEW_CLASS, approvals={ID: "<reason> is in the ticket"}).policies == []


def test_the_id_of_a_release_counts_the_databases_that_it_lists():
    spec = {"spec": {"group": "postgresql.cnpg.io", "names": {"kind": "Cluster"}}}
    crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "clusters", "", spec)
    database = resource("postgresql.cnpg.io/v1", "Cluster", "pg", "shop", {})

    def removed(*others, **more):
        cluster = FakeCluster(manifest=(crd["outputs"],))
        return judge([release(), *others], [*others], cluster=cluster, **more)

    assert "Lost with it:\n  Cluster shop/pg" in removed(database).text
    assert removed(database).approval != removed().approval
    exempt = {"setup": {"exempt": ["* *::grafana"]}}
    assert removed(database, config=exempt).policies == ["no-delete"]
    assert removed(config=exempt).policies == []


def test_only_central_approvals_count_where_stacks_may_not_approve():
    central = {"allowStackApprovals": False}
    refused = judge(*NEW_CLASS, {"setup": central}, approvals={ID: "mine"})
    assert refused.policies == ["no-replace"]
    assert "pulumi config set" not in refused.text
    assert judge(*NEW_CLASS, {"setup": central | {"approvals": [f"{ID} agreed"]}}).policies == []


def test_a_secret_reason_is_not_shown():
    report = judge(*NEW_CLASS, approvals={ID: mark_secret("canary")})
    assert report.advisories == ["no-replace"]
    assert "canary" not in report.text


def test_a_secret_size_cannot_be_guessed_from_the_id():
    ids = {judge(claim(), claim(mark_secret(size))).approval for size in ("5Gi", "6Gi")}
    assert len(ids) == 1


def test_a_targeted_run_does_not_call_an_approval_unused():
    assert judge(*NEW_CLASS, approvals={ID: "later"}, targets=("other",)).findings == []
