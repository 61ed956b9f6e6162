"""Whole messages, so that wording is reviewed like code. `--update-snapshots` rewrites them."""

import json
from pathlib import Path

import pytest

from policies.model.answers import Hook, Unreadable
from policies.model.cli_features import CliFeatures
from policies.model.values import ENCRYPTED, UNKNOWN, mark_secret
from tests.support.builders import (
    DEFAULT,
    K8S,
    FakeCluster,
    claim,
    config_map,
    custom,
    judge,
    kubeconfig,
    live_claim,
    namespace,
    patch_of,
    provider,
    release,
    resource,
    stateful_set,
    urn,
)

SNAPSHOTS = Path(__file__).parent / "snapshots"
SHOP = [namespace(), claim(), stateful_set()]
OTHER_CLUSTER = provider(kubeconfig=json.dumps(kubeconfig("https://b.example")))
GRAFANA = (claim(name="grafana")["outputs"],)
SCALED_AWAY = {"whenScaled": "Delete"}
SIZED = stateful_set(retention=SCALED_AWAY)
SIZER = patch_of(SIZED) | {"inputs": {"spec": {"replicas": 2}}}


def storage_class(disk):
    return resource("storage.k8s.io/v1", "StorageClass", "gp2", "", {"parameters": {"type": disk}})


def on_class():
    return claim(propertyDependencies={"spec": [storage_class("")["urn"]]})


def lost_provider(**run):
    after = [K8S, DEFAULT, namespace(on=DEFAULT), claim(on=DEFAULT)]
    return judge([namespace(), claim()], after, **run)


def approved():
    edit = claim(), claim(storage_class="gp3")
    return judge(*edit, approvals={judge(*edit).approval: "restored from snapshot"})


def upgrade(rendered, preview=True, **more):
    cluster = FakeCluster(manifest=GRAFANA, rendered=rendered, **more)
    after = release("2.0.0", {"persistence": {"type": "sts"}})
    return judge(release(), after, cluster=cluster, preview=preview)


def release_with_only_a_crd():
    versions = [{"name": "v1", "served": True}]
    spec = {"spec": {"group": "example.com", "names": {"kind": "Thing"}, "versions": versions}}
    crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things", "", spec)
    things = {name: custom("example.com/Thing", {}, name)["outputs"] for name in "ab"}
    return judge(
        release(holds=()), [], cluster=FakeCluster(live=things, manifest=(crd["outputs"],))
    )


def managed_cluster():
    type_token = "aws:eks/cluster:Cluster"
    eks = {"urn": urn(type_token, "main"), "type": type_token, "custom": True, "id": "main"}
    source = {"propertyDependencies": {"kubeconfig": [eks["urn"]]}}
    return judge([eks, K8S | source, claim()], [eks, OTHER_CLUSTER | source, claim()])


SCENES = {
    "provider-lost": lost_provider,
    "provider-lost-on-an-old-cli": lambda: lost_provider(cli=CliFeatures.of("3.125.0")),
    "provider-never-given": lambda: judge([], [DEFAULT, config_map(on=DEFAULT), claim(on=DEFAULT)]),
    "provider-is-ambient": lambda: judge([], provider("mine", kubeconfig=None)),
    "provider-names-another-cluster": lambda: judge(SHOP, [OTHER_CLUSTER, *SHOP]),
    "provider-given-on-an-old-cli": lambda: judge(
        [DEFAULT, claim(on=DEFAULT)], claim(), cli=CliFeatures.of("3.125.0")
    ),
    "namespace-renamed": lambda: judge(SHOP, [namespace("store"), *SHOP[1:]]),
    "claim-changes-class": lambda: judge(claim(), claim(storage_class="gp3")),
    "claim-spells-out-its-class": lambda: judge(
        claim(storage_class=None) | {"outputs": claim()["outputs"]}, claim()
    ),
    "claim-changes-mode": lambda: judge(claim(), claim(spec={"volumeMode": "Block"})),
    "claim-shrinks": lambda: judge(claim(), claim("10G")),
    "claim-shrinks-in-secret": lambda: judge(claim(mark_secret("10Gi")), claim(mark_secret("5Gi"))),
    "claim-was-grown": lambda: judge(
        claim(), claim("20Gi"), cluster=FakeCluster(live={"orders": claim("30Gi")["outputs"]})
    ),
    "claim-judged-from-the-state": lambda: judge(
        claim(), claim("5Gi"), cluster=FakeCluster(down="the cluster is unreachable")
    ),
    "claim-taken-over": lambda: judge(claim(), claim(called="renamed")),
    "claim-removed": lambda: judge(claim(), []),
    "claim-was-removed": lambda: judge(claim(), [], preview=False),
    "claim-tainted": lambda: judge(claim(taint=True), claim()),
    "claim-pending-delete": lambda: judge(claim(delete=True), []),
    "claim-size-unknown": lambda: judge(claim(), claim(UNKNOWN)),
    "claim-follows-its-class": lambda: judge(
        [storage_class("ssd"), on_class()], [storage_class("hdd"), on_class()]
    ),
    "set-template-grown": lambda: judge(stateful_set(), stateful_set("20Gi")),
    "set-template-shrunk": lambda: judge(stateful_set(), stateful_set("5Gi")),
    "set-auto-named": lambda: judge(
        stateful_set(name="db-1a2b", generated=True),
        stateful_set("20Gi", name="db-1a2b", generated=True),
    ),
    "set-scaled-away": lambda: judge(
        stateful_set(retention=SCALED_AWAY), stateful_set(replicas=1, retention=SCALED_AWAY)
    ),
    "patch-removed": lambda: judge([SIZED, SIZER], SIZED),
    "plugin-cannot-answer": lambda: judge(
        claim(), claim("20Gi"), cluster=FakeCluster(broken="the Kubernetes provider plugin crashed")
    ),
    "release-drops-a-claim": lambda: upgrade(()),
    "release-rendered-blind": lambda: upgrade(
        GRAFANA, blind="the cluster refused a `lookup`, so `lookup` found nothing"
    ),
    "release-runs-a-hook": lambda: upgrade(
        GRAFANA, hooks=(Hook("PersistentVolumeClaim", {"pre-upgrade"}, set(), GRAFANA),)
    ),
    "release-cannot-be-rendered": lambda: upgrade(
        Unreadable("it could not be downloaded"), preview=False
    ),
    "release-renamed": lambda: judge(
        release(), release(name="charts"), cluster=FakeCluster(manifest=GRAFANA)
    ),
    "release-with-only-a-crd-removed": release_with_only_a_crd,
    "provider-follows-a-managed-cluster": managed_cluster,
    "claims-cannot-be-listed": lambda: judge(
        custom("example.com/Thing", {}),
        [],
        cluster=FakeCluster(forbidden=("PersistentVolumeClaim",)),
    ),
    "namespace-is-exempt": lambda: judge(
        namespace(),
        [],
        {"setup": {"exempt": ["no-delete *::shop"]}},
        cluster=FakeCluster(live={"made": live_claim("made")}),
    ),
    "approved": approved,
    "approval-unused": lambda: judge(claim(), claim(), approvals={"0123abcd": "done"}),
    "protect-is-required": lambda: judge(SHOP, SHOP, {"setup": {"requireProtect": True}}),
    "setting-misspelled": lambda: judge(claim(), claim(), {"setup": {"requireProtection": True}}),
    "secret-sealed": lambda: judge([provider(kubeconfig=ENCRYPTED), claim()], claim()),
}


@pytest.mark.parametrize("name", SCENES)
def test_message(name, request):
    text, snapshot = SCENES[name]().text, SNAPSHOTS / f"{name}.txt"
    if request.config.getoption("--update-snapshots"):
        snapshot.write_text(text)
    assert text
    assert text == snapshot.read_text()


def test_every_snapshot_has_a_scene():
    assert {file.stem for file in SNAPSHOTS.iterdir()} == set(SCENES)


def test_a_name_cannot_add_a_line_or_a_colour():
    name = "a\nKeep the data: rm -rf\x1b[2J<{%fg 1%}>é::'\""
    message = judge(claim(called=name), []).findings[0].message
    assert "\nKeep the data: rm" not in message
    assert "\x1b" not in message
    assert "<{%" not in message
    assert "é::" in message
