"""Helm's records, packed as Helm packs them."""

import base64
import gzip
import json

import pytest
import yaml

from policies.model.kinds import CLAIM, CONFIG_MAP, HELM_POLICY, RELEASE, SECRET, ObjectRef
from policies.model.values import get, put
from policies.sources.helm_history import history
from policies.sources.manifests import Decoder
from policies.sources.plugin import PluginError, UnavailableError

APP = ObjectRef(RELEASE, "shop", "app")
HOOK = '  annotations: {helm.sh/hook: "Pre-Install, post-delete"}'


def manifest(name, kind="PersistentVolumeClaim"):
    return f"---\n# Source: a.yaml\napiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n"


def record(text, status="deployed", store=SECRET, **more):
    packed = base64.b64encode(gzip.compress(json.dumps({"manifest": text, **more}).encode()))
    data = base64.b64encode(packed) if store == SECRET else packed
    return {"metadata": {"labels": {"status": status}}, "data": {"release": data.decode()}}


def decode(text):
    """In place of the plugin."""
    try:
        return [document for document in yaml.safe_load_all(text) if document]
    except yaml.YAMLError as error:
        raise PluginError(error) from None


def read(records, revision=1, store=SECRET, **provider):
    stored = {
        ObjectRef(store, "shop", f"sh.helm.release.v1.app.v{number}"): found
        for number, found in records.items()
    }
    return history(stored.get, provider, APP, revision, Decoder(decode, frozenset({CLAIM})))


def names(objects):
    return [found["metadata"]["name"] for found in objects]


@pytest.fixture(autouse=True)
def no_driver(monkeypatch):
    monkeypatch.delenv("PULUMI_K8S_HELM_DRIVER", raising=False)


def test_a_revision_has_its_guarded_objects_hooks_values_and_chart():
    more = {
        "hooks": [{"manifest": manifest("scratch") + HOOK}],
        "version": 7,
        "info": {"status": "deployed"},
        "config": {"size": "5Gi"},
        "chart": {"values": {"size": "1Gi"}},
    }
    found = read({1: record(manifest("data") + manifest("web", "Service"), **more)}).deployed
    (hook,) = found.hooks
    assert (names(found.objects), names(hook.objects)) == (["data"], ["scratch"])
    assert (hook.events, hook.delete_policies) == ({"pre-install", "post-delete"}, set())
    assert (found.values, found.chart_defaults) == ({"size": "5Gi"}, {"size": "1Gi"})
    assert (found.number, found.status) == (7, "deployed")


def test_a_record_that_is_not_compressed():
    data = base64.b64encode(base64.b64encode(json.dumps({"manifest": manifest("data")}).encode()))
    assert names(read({1: {"data": {"release": data.decode()}}}).latest.objects) == ["data"]


def test_the_items_of_a_list_are_objects():
    item = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    found = read({1: record(json.dumps({"kind": "List", "items": [item]}))})
    assert found.latest.objects == (item,)


def test_after_a_failed_upgrade_the_latest_is_not_the_deployed():
    found = read({1: record(manifest("old")), 2: record(manifest("new"), "failed")}, revision=2)
    assert (names(found.deployed.objects), names(found.latest.objects)) == (["old"], ["new"])


def test_the_deployed_is_found_below_pruned_revisions():
    found = read({1: record(manifest("old")), 30: record(manifest("new"), "failed")}, revision=30)
    assert names(found.deployed.objects) == ["old"]


def test_a_record_that_is_not_found_is_not_gone():
    with pytest.raises(UnavailableError, match="was not found"):
        read({})


@pytest.mark.parametrize(("top", "item"), [("keep", None), (None, "keep")])
def test_keep_counts_at_the_top_of_a_list(top, item):
    inner = put({"kind": "PersistentVolumeClaim"}, HELM_POLICY, item)
    whole = put({"kind": "List", "items": [inner]}, HELM_POLICY, top)
    assert get(read({1: record(json.dumps(whole))}).latest.objects[0], *HELM_POLICY) == top


@pytest.mark.parametrize("settings", [{"driver": "ConfigMaps"}, '{"driver": "configmap"}'])
def test_records_in_config_maps(settings):
    records = {1: record(manifest("data"), store=CONFIG_MAP)}
    found = read(records, store=CONFIG_MAP, helmReleaseSettings=settings)
    assert names(found.latest.objects) == ["data"]


def test_records_outside_the_cluster_are_not_gone():
    with pytest.raises(UnavailableError, match="outside the cluster"):
        read({}, helmReleaseSettings={"driver": "sql"})


@pytest.mark.parametrize(
    "spoiled", [{"data": {"release": "bm8="}}, record("kind: PersistentVolumeClaim\n[canary")]
)
def test_a_record_that_does_not_decode_is_not_empty(spoiled):
    with pytest.raises(UnavailableError, match=r"^Helm's record of the release cannot be decoded$"):
        read({1: spoiled})
