"""Helm's records, packed as Helm packs them."""

import base64
import gzip
import json

import pytest

from policies.model.kinds import CLAIM, CONFIG_MAP, HELM_POLICY, RELEASE, SECRET, ObjectRef
from policies.model.values import get, put
from policies.sources.helm_history import history
from policies.sources.plugin import UnavailableError

APP = ObjectRef(RELEASE, "shop", "app")


def manifest(name, kind="PersistentVolumeClaim"):
    return f"---\n# Source: a.yaml\napiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n"


def record(text, status="deployed", store=SECRET, **more):
    packed = base64.b64encode(gzip.compress(json.dumps({"manifest": text, **more}).encode()))
    data = base64.b64encode(packed) if store == SECRET else packed
    return {"metadata": {"labels": {"status": status}}, "data": {"release": data.decode()}}


def read(records, revision=1, store=SECRET, **provider):
    stored = {
        ObjectRef(store, "shop", f"sh.helm.release.v1.app.v{number}"): found
        for number, found in records.items()
    }
    return history(stored.get, provider, APP, revision, frozenset({CLAIM}))


def names(objects):
    return [found["metadata"]["name"] for found in objects]


@pytest.fixture(autouse=True)
def no_driver(monkeypatch):
    monkeypatch.delenv("PULUMI_K8S_HELM_DRIVER", raising=False)


def test_a_revision_has_its_guarded_objects_hooks_values_and_chart():
    more = {
        "hooks": [{"manifest": manifest("scratch")}],
        "config": {"size": "5Gi"},
        "chart": {"values": {"size": "1Gi"}, "metadata": {"version": "2.0.0"}},
    }
    found = read({1: record(manifest("data") + manifest("web", "Service"), **more)}).deployed
    assert (names(found.objects), names(found.hooks)) == (["data"], ["scratch"])
    assert (found.values, found.chart_defaults) == ({"size": "5Gi"}, {"size": "1Gi"})
    assert found.chart_version == "2.0.0"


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
