"""The harness and the demo imitate the provider's comparison. This holds them to the real one."""

import json
from pathlib import Path

import pytest

from policies.model.kinds import CONFIG_MAP, PROVIDER_TYPE, SECRET
from policies.model.values import UNKNOWN, merge, put
from policies.sources import questions, state
from policies.sources.plugin import Plugin
from policies.testing import diffs
from tests.support import builders
from tools import toolbox

pytestmark = pytest.mark.ci
NO_CLUSTER = {"kubeconfig": '{"apiVersion": "v1", "kind": "Config"}'}
MUTABLE = {"enableConfigMapMutable": "true", "enableSecretMutable": "true"}


@pytest.fixture(scope="module")
def agree(tmp_path_factory):
    command = [str(toolbox.provider() / "pulumi-resource-kubernetes")]
    plugins = {
        bool(more): Plugin(command, tmp_path_factory.mktemp("plugin"), NO_CLUSTER | more)
        for more in ({}, MUTABLE)
    }

    def check(entry, inputs, settings=None, ignored=()):
        old = state.deployed(entry)
        real = questions.diff(plugins[bool(settings)], old, inputs, ignored)
        ours = diffs.Imitation(Path(), {}, "").diff(settings or {}, old, inputs, ignored).value
        depth = 1 if old.type == PROVIDER_TYPE else 2
        assert outline(ours, depth) == outline(real, depth)
        return real

    yield check
    for plugin in plugins.values():
        plugin.close()


def outline(diff, depth):
    return bool(diff.changed), {path[:depth] for path in diff.replaces}, diff.delete_first


def of_kind(kind, body):
    api_version = f"{kind.group}/v1".lstrip("/")
    namespace = "" if kind.name in CLUSTER_WIDE else "shop"
    return builders.resource(api_version, kind.name, "a", namespace, body)


CLUSTER_WIDE = ("PersistentVolume", "ClusterRoleBinding", "StorageClass")
FORCING = [(kind, path) for kind, paths in diffs._FORCES_REPLACEMENT.items() for path in paths]


@pytest.mark.parametrize(("kind", "path"), FORCING, ids=lambda v: getattr(v, "name", None) or v[-1])
def test_each_field_of_the_table_replaces(agree, kind, path):
    """With an unknown among the inputs, the provider takes a value of any type."""
    entry = of_kind(kind, {"spec": {}} if path[0] == "spec" else {})
    inputs = put(entry["inputs"], path, sample(path))
    assert agree(entry, put(inputs, ("metadata", "labels"), UNKNOWN)).replaces


def sample(path):
    lists = ("containers", "initContainers")
    return [{"name": "a", "command": ["b"], "image": "c"}] if path[-1] in lists else "x"


def edited(entry, *path_and_value):
    return entry, put(entry["inputs"], path_and_value[:-1], path_and_value[-1])


SIZE = ("resources", "requests", "storage")
CLAIM, SET = builders.claim(), builders.stateful_set()
RELEASE = builders.release(values={"a": 1})
DRIFTED = merge(RELEASE, {"outputs": {"values": {"a": 2}}})
EDITS = {
    "nothing": (CLAIM, CLAIM["inputs"]),
    "size": edited(CLAIM, "spec", *SIZE, "20Gi"),
    "size-spelled-otherwise": edited(CLAIM, "spec", *SIZE, "10240Mi"),
    "class": edited(CLAIM, "spec", "storageClassName", "gp3"),
    "class-unknown": edited(CLAIM, "spec", "storageClassName", UNKNOWN),
    "volume-mode": edited(CLAIM, "spec", "volumeMode", "Block"),
    "label": edited(CLAIM, "metadata", "labels", {"a": "b"}),
    "name": edited(CLAIM, "metadata", "name", "other"),
    "namespace": edited(CLAIM, "metadata", "namespace", "other"),
    "spec-unknown": edited(CLAIM, "spec", UNKNOWN),
    "metadata-unknown": edited(CLAIM, "metadata", UNKNOWN),
    "class-drifted": (put(CLAIM, ("outputs", "spec", "storageClassName"), "io"), CLAIM["inputs"]),
    "patch": edited(builders.patch_of(CLAIM), "spec", "storageClassName", "gp3"),
    "replicas": edited(SET, "spec", "replicas", 5),
    "template": edited(SET, "spec", "volumeClaimTemplates", 0, "spec", *SIZE, "20Gi"),
    "generated-name": edited(builders.stateful_set(generated=True), "spec", "serviceName", "b"),
    "release-unchanged": (RELEASE, RELEASE["inputs"]),
    "release-value": edited(RELEASE, "values", "a", 2),
    "release-name": edited(RELEASE, "name", "other"),
    "release-drifted": (DRIFTED, RELEASE["inputs"]),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit(agree, name):
    agree(*EDITS[name])


def test_an_ignored_field(agree):
    assert not agree(*EDITS["class"], ignored=("spec.storageClassName",)).changed


@pytest.mark.parametrize("kind", [CONFIG_MAP, SECRET], ids=lambda kind: kind.name)
@pytest.mark.parametrize("immutable", [None, True])
def test_a_mutable_kind(agree, kind, immutable):
    entry = of_kind(kind, {"data": {"a": "YQ=="}} | ({"immutable": True} if immutable else {}))
    assert bool(agree(*edited(entry, "data", "a", "Yg=="), MUTABLE).replaces) == bool(immutable)


OTHER = json.dumps(builders.kubeconfig("https://b.example"))
PINNED = {"clusterIdentifier": "one"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({}, {"kubeconfig": OTHER}),
        ({}, {"kubeconfig": f"{OTHER}\n"}),
        ({}, {"kubeconfig": json.dumps(builders.kubeconfig(token="rotated"))}),
        ({}, {"kubeconfig": json.dumps(builders.kubeconfig(**{"proxy-url": "http://proxy"}))}),
        ({}, {"kubeconfig": builders.kubeconfig("https://b.example")}),
        ({}, {"kubeconfig": None}),
        ({}, {"kubeconfig": UNKNOWN}),
        ({}, {"context": "missing"}),
        ({}, {"renderYamlToDirectory": "out"}),
        ({}, {"namespace": "other"}),
        ({}, {"kubeconfig": OTHER, **PINNED}),
        (PINNED, {"kubeconfig": OTHER, **PINNED}),
        (PINNED, {"kubeconfig": UNKNOWN, **PINNED}),
        (PINNED, {"clusterIdentifier": "two"}),
        (PINNED, {}),
    ],
)
def test_a_providers_settings(agree, before, after):
    agree(builders.provider(**before), builders.provider(**after)["inputs"])
