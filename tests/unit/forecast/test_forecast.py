"""What is too slow, or too rare, to show end to end."""

import json

import pytest

from policies.model.answers import Unreadable
from policies.model.values import ENCRYPTED, UNKNOWN, mark_secret
from tests.support.builders import (
    DEFAULT,
    K8S,
    FakeCluster,
    claim,
    config_map,
    judge,
    kubeconfig,
    namespace,
    patch_of,
    provider,
    release,
    resource,
    stateful_set,
)


def test_an_unchanged_stack_asks_the_cluster_nothing():
    program, cluster = (
        [namespace(), claim(), stateful_set(), release(), config_map()],
        FakeCluster(),
    )
    assert judge(program, program, cluster=cluster).findings == []
    assert cluster.calls == 0


def test_three_hundred_resources_on_the_default_provider_are_explained_once():
    program = [DEFAULT, *(config_map(name=f"c{n}", on=DEFAULT) for n in range(300))]
    lines = [len(f.message.splitlines()) for f in judge([], program).findings]
    assert lines == [3] + [1] * 299


def test_a_provider_with_many_claims_is_one_short_message():
    claims = [claim(name=f"c{n}") for n in range(300)]
    moved = provider(kubeconfig=json.dumps(kubeconfig("https://b.example")))
    (finding,) = judge(claims, [moved, *claims]).findings
    assert "and 287 more" in finding.message
    assert len(finding.message.splitlines()) < 30


@pytest.mark.parametrize(
    ("after", "policies"),
    [
        (kubeconfig(), []),
        (kubeconfig(token="rotated"), []),
        (kubeconfig("https://a.example/"), ["no-replace"]),
        (kubeconfig(**{"certificate-authority-data": "QQ=="}), ["no-replace"]),
        (kubeconfig(**{"insecure-skip-tls-verify": True}), ["no-replace"]),
        (kubeconfig(**{"proxy-url": "http://proxy"}), ["no-replace"]),
        ("{not: [a kubeconfig", []),
    ],
)
def test_kubeconfigs_compare_by_their_active_cluster(after, policies):
    assert judge(claim(), [provider(kubeconfig=after), claim()]).policies == policies


@pytest.mark.parametrize(
    ("settings", "advisories"),
    [
        ({"kubeconfig": None}, ["no-ambient-cluster"]),
        ({"kubeconfig": "/home/me/kube"}, ["no-ambient-cluster"]),
        ({"kubeconfig": "~/.kube/config"}, ["no-ambient-cluster"]),
        ({"kubeconfig": None, "context": "prod"}, []),
        ({"kubeconfig": "prod.yaml"}, []),
        ({"kubeconfig": UNKNOWN}, []),
    ],
)
def test_ambient_providers(settings, advisories):
    report = judge([], provider("new", **settings), env={"KUBECONFIG": "/home/me/kube"})
    assert report.advisories == advisories


def test_a_crd_takes_its_guarded_objects_along():
    spec = {"spec": {"group": "postgresql.cnpg.io", "names": {"kind": "Cluster"}}}
    crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "clusters", "", spec)
    database = resource("postgresql.cnpg.io/v1", "Cluster", "pg", "shop", {})
    assert "Cluster shop/pg" in judge([crd, database], database).text


def test_a_namespace_leaves_the_claims_of_another_cluster():
    other = provider("other", kubeconfig=json.dumps(kubeconfig("https://b.example")))
    stays = [K8S, other, claim(on=other)]
    report = judge([*stays, namespace()], stays, cluster=FakeCluster(live={"orders": None}))
    assert report.findings == []
    here = [K8S, provider("other"), claim(on=other)]
    assert (
        "Lost with it:\n  PersistentVolumeClaim shop/orders"
        in judge([*here, namespace()], here).text
    )


@pytest.mark.parametrize("mark", ["external", "pendingReplacement", "retainOnDelete"])
def test_entries_that_delete_nothing(mark):
    assert judge(claim(**{mark: True}), []).findings == []


def test_a_release_without_data_is_not_in_the_way_of_a_preview():
    cluster = FakeCluster(down="the cluster is unreachable", rendered=Unreadable("it fails"))
    before = release(holds=())
    for after in ([], release("2.0.0"), release(name="other")):
        assert judge(before, after, cluster=cluster).findings == []


@pytest.mark.parametrize("before", [[], release(holds=())], ids=["install", "upgrade"])
def test_hooks_that_could_not_be_checked_are_said_in_the_update_alone(before):
    def report(**run):
        cluster = FakeCluster(rendered=Unreadable("it fails"))
        return judge(before, release("2.0.0", holds=()), cluster=cluster, **run)

    assert report().findings == []
    assert report(preview=False).advisories == ["undecided-change"]
    assert "its hooks were not checked: it fails" in report(preview=False).text


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ({}, {"persistence": None}, "persistence"),
        ({"db": {"port": 1}}, {"db": {"port": 1, "disk": None}}, "db.disk"),
        ({"existingClaim": None}, {}, "existingClaim"),
    ],
)
def test_a_null_among_helm_values_is_a_change(before, after, named):
    """Since provider 4.30, which passes it on to Helm."""
    cluster = FakeCluster(manifest=(claim()["outputs"],))
    report = judge(release(values=before), release(values=after), cluster=cluster)
    assert report.policies == ["no-helm-data-loss"]
    assert named in report.text
    assert judge(release(values=after), release(values=after), cluster=cluster).findings == []


def test_a_fault_in_the_pack_refuses_and_quotes_no_value():
    cluster = FakeCluster(manifest=(claim()["outputs"],), rendered=KeyError("canary"))
    report = judge(release(), release("2.0.0"), cluster=cluster)
    assert report.policies == ["setup"]
    assert "KeyError at builders.py" in report.text
    assert "canary" not in report.text


def test_a_size_that_could_not_be_decrypted_is_not_taken_for_unchanged():
    live = FakeCluster(live={"orders": claim("10Gi")["outputs"]})
    assert judge(claim(ENCRYPTED), claim("5Gi"), cluster=live).policies == ["no-shrink"]
    assert judge(claim(ENCRYPTED), claim("5Gi"), cluster=FakeCluster(down="off")).policies == [
        "setup"
    ]


def test_an_encrypted_value_matters_only_if_a_replacement_would_lose_something():
    uses = {"propertyDependencies": {"spec": [config_map()["urn"]]}}
    for dependent, policies in ((stateful_set(**uses), []), (claim(**uses), ["setup"])):
        report = judge([config_map(ENCRYPTED), dependent], [config_map("a"), dependent])
        assert report.policies == policies


def scaled(before, after, policy="Delete"):
    retention = {"whenScaled": policy}
    return judge(*(stateful_set(replicas=n, retention=retention) for n in (before, after)))


@pytest.mark.parametrize(("before", "after"), [(1001, 1000), (1500, 1200), (10**9, 10**9 - 1)])
def test_a_scale_down_is_seen_beyond_the_claims_that_a_message_lists(before, after):
    report = scaled(before, after)
    assert report.policies == ["no-replace"]
    assert f"would lose the claims data-db-{after} (10Gi)" in report.text
    assert scaled(after, before).findings == scaled(before, after, "Retain").findings == []


def test_each_scale_down_of_a_large_set_has_an_id_of_its_own():
    assert len({scaled(1500, after).approval for after in (999, 1000, 1200, 1300)}) == 4


def test_an_encrypted_kubeconfig_refuses_a_release_that_waits_for_the_result():
    other = provider("other", kubeconfig=json.dumps(kubeconfig("https://b.example")))
    moved = release() | {"provider": f"{other['urn']}::1"}
    before = [provider(kubeconfig=ENCRYPTED), release(values={"a": 1})]
    assert judge(before, [other, moved]).policies == ["setup"]


def test_a_patch_does_not_print_a_name_that_its_holder_keeps_secret():
    held = claim(name=mark_secret("orders"), called="data") | {"id": "shop/orders"}
    report = judge(held, [held, patch_of(claim("5Gi"))])
    assert report.policies == ["no-shrink"]
    assert "orders" not in report.text
