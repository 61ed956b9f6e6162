"""An approval or an exemption reaches only what its finding has listed, for that outcome."""

import pytest

from policies.model.values import merge
from tests.support.builders import (
    FakeCluster,
    claim,
    custom,
    judge,
    live_claim,
    namespace,
    release,
    resource,
    stateful_set,
)

THING = custom("example.com/Thing", {})
DATABASE = custom("postgresql.cnpg.io/Cluster", {"instances": 1})
CRD = resource(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "things.example.com",
    "",
    {
        "spec": {
            "group": "example.com",
            "names": {"kind": "Thing"},
            "versions": [{"name": "v1", "served": True, "storage": True}],
        }
    },
)


def having(*objects, **more):
    return FakeCluster(live={o["metadata"]["name"]: o for o in objects}, **more)


def assert_asked_again(first, second):
    """Each is the deployed entries, the new ones and the cluster. `first` is then approved."""

    def report(edit, approvals=None):
        before, after, cluster = edit
        return judge(before, after, None, approvals, cluster)

    approvals = {f.approval_id: "yes" for f in report(first).findings}
    assert report(first).policies
    assert report(first, approvals).policies == []
    assert report(second, approvals).policies


@pytest.mark.parametrize("holder", [namespace(), THING, DATABASE], ids=lambda entry: entry["type"])
def test_a_claim_that_has_come_since(holder):
    old, new = (live_claim(name, owner=holder) for name in ("old", "new"))
    assert_asked_again((holder, [], having(old)), (holder, [], having(old, new)))


def test_a_namespace_that_had_no_claims_and_can_no_longer_be_listed():
    blind = FakeCluster(forbidden=("PersistentVolumeClaim",))
    assert_asked_again((namespace(), [], having(THING["outputs"])), (namespace(), [], blind))


def test_an_object_of_a_crd_that_has_come_since():
    assert_asked_again((CRD, [], having()), (CRD, [], having(THING["outputs"])))
    assert "things.example.com (1 object)" in judge(CRD, [], cluster=having(THING["outputs"])).text


def test_a_claim_that_was_made_anew_outside_pulumi():
    reborn = merge(claim()["outputs"], {"metadata": {"uid": "another"}})
    assert_asked_again((claim(), [], having()), (claim(), [], having(reborn)))


@pytest.mark.parametrize(
    "drifted", [stateful_set(replicas=5), stateful_set(retention={"whenDeleted": "Delete"})]
)
def test_a_stateful_set_that_was_changed_outside_pulumi(drifted):
    assert_asked_again(
        (stateful_set(), [], having()), (stateful_set(), [], having(drifted["outputs"]))
    )


def test_claims_that_were_to_be_left_behind_and_would_now_be_deleted():
    def renumbered(**retention):
        moved = {"inputs": {"spec": {"ordinals": {"start": 10}}}}
        return stateful_set(), merge(stateful_set(retention=retention), moved), having()

    assert_asked_again(renumbered(), renumbered(whenScaled="Delete"))


def test_a_volume_that_was_to_be_rebound_and_would_now_be_deleted():
    def volume(name):
        spec = {"claimRef": {"namespace": "shop", "name": name}}
        bound = {"status": {"phase": "Bound"}}
        return resource("v1", "PersistentVolume", "disk", "", {"spec": spec}, live=bound)

    assert_asked_again((volume("a"), volume("b"), having()), (volume("a"), [], having()))


def test_a_kustomization_that_was_to_move_and_would_now_be_removed():
    def flux(held, target="shop"):
        entries = [{"id": f"shop_{held}__PersistentVolumeClaim", "v": "v1"}]
        spec = {"prune": True, "targetNamespace": target}
        status = {"status": {"inventory": {"entries": entries}}}
        return custom("kustomize.toolkit.fluxcd.io/Kustomization", spec, live=status)

    move = (flux("scratch"), flux("scratch", "store"), having(live_claim("scratch")))
    for held in ("scratch", "orders"):
        assert_asked_again(move, (flux(held), [], having(live_claim(held))))


def test_a_release_that_the_helm_cli_has_upgraded_since():
    manifest = (claim(name="grafana")["outputs"],)
    upgraded = FakeCluster(manifest=(*manifest, claim()["outputs"]), revision=2)
    assert_asked_again((release(), [], FakeCluster(manifest=manifest)), (release(), [], upgraded))


def test_an_id_stays_where_the_state_shows_all_that_is_lost():
    """These are the IDs that commit 5946246 gave."""
    of_the_set = [live_claim(f"data-db-{number}") for number in (0, 1)]
    in_release = FakeCluster(manifest=(stateful_set()["outputs"], claim(name="grafana")["outputs"]))
    assert [
        judge([namespace(), claim(), stateful_set()], [], cluster=having(*of_the_set)).approval,
        judge(stateful_set(), [], cluster=having(*of_the_set)).approval,
        judge(release(), [], cluster=in_release).approval,
        judge(DATABASE, []).approval,
        judge(CRD, []).approval,
    ] == ["e26a42fd", "5d42a2e7", "a2d88658", "4904ef3c", "e6cbba44"]


def test_a_claim_that_only_the_cluster_has_is_listed_with_the_stacks_own():
    report = judge([namespace(), claim()], [], cluster=having(live_claim("extra", "7Gi")))
    assert (
        "Lost with it:\n"
        "  PersistentVolumeClaim shop/orders (10Gi, bound)\n"
        "  PersistentVolumeClaim shop/extra (7Gi, only in the cluster)\n"
    ) in report.text


def exempting(*entries):
    return {"setup": {"exempt": [*entries]}}


@pytest.mark.parametrize("container", [namespace(), CRD], ids=["namespace", "crd"])
def test_an_exempt_container_does_not_take_a_claim_along(container):
    config = exempting(f"no-delete {container['urn']}")
    made = live_claim("made", owner=THING)
    report = judge(container, [], config, cluster=having(made))
    assert report.policies == ["no-delete"]
    assert (
        "PersistentVolumeClaim shop/made (10Gi, only in the cluster) would be deleted"
        in report.text
    )
    assert judge(container, [], config).findings == []
    assert judge(
        container, [], config, cluster=having(forbidden=("PersistentVolumeClaim",))
    ).policies


def test_an_exempt_stack_covers_the_claims_that_only_the_cluster_has():
    config = exempting("* urn:pulumi:prod::*")
    assert judge(namespace(), [], config, cluster=having(live_claim("made"))).findings == []


def test_an_exempt_stateful_set_covers_its_own_claims():
    config = exempting("* *::shop", "* *::db")
    cluster = having(live_claim("data-db-0"), live_claim("data-db-7"))
    assert judge([namespace(), stateful_set()], [], config, cluster=cluster).findings == []


@pytest.mark.parametrize("after", [claim("5Gi"), claim(spec={"volumeMode": "Block"})])
def test_no_approval_is_offered_for_what_the_api_server_rejects(after):
    (finding,) = judge(claim(), after).findings
    assert (finding.mandatory, finding.approval_command) == (True, None)
    assert "k8s-guard:approve" not in finding.message


def test_an_approval_is_offered_for_a_smaller_template_which_the_update_can_apply():
    assert "k8s-guard:approve" in judge(stateful_set(), stateful_set("5Gi")).text


def test_a_chart_drops_a_namespace_that_is_exempt_and_takes_a_claim_along():
    cluster = having(live_claim("stray"), manifest=(namespace()["outputs"],))
    config = {"setup": {"exempt": ["no-helm-data-loss *::grafana"]}}
    report = judge(release(holds=()), release("2.0.0", holds=()), config, cluster=cluster)
    assert report.policies == ["no-helm-data-loss"]
    assert "shop/stray" in report.text
