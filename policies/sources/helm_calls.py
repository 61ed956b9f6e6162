"""The plugin's two ways to render a chart. Each returns the YAML documents, in Helm's order."""

import base64
import json
import sys
import zlib
from pathlib import Path

import yaml

from ..model.answers import RenderRequest
from ..model.values import list_at, map_leaves, text_at
from . import manifests, wire
from .chart_copy import rename_hook_annotations, restore_hook_annotations
from .plugin import Plugin

# This post-renderer packs the whole manifest into one ConfigMap. The plugin can pass that on
# whether or not the cluster knows the kinds in the manifest.
_PACKING_SCRIPT = """
import base64, json, sys, zlib
data = {"text": base64.b64encode(zlib.compress(sys.stdin.buffer.read(), 1)).decode()}
print(json.dumps(dict(apiVersion="v1", kind="ConfigMap", metadata={"name": "a"}, data=data)))
"""
_NO_LINE_WRAPPING = 2**30


def with_cluster(plugin: Plugin, chart: Path, request: RenderRequest) -> list[str]:
    """Renders the chart as a v4 Chart, in which `lookup` reads the cluster. Nothing is written."""
    inputs = {
        "chart": str(chart),
        "name": request.release.get("name"),
        "namespace": request.release.get("namespace"),
        "skipCrds": True,
        # The values go in as a file, because there a null is not dropped.
        "valueYamlFiles": [{wire.SIGNATURE: wire.ASSET, "text": _values_json(request)}],
        "postRenderer": {"command": sys.executable, "args": ["-I", "-S", "-c", _PACKING_SCRIPT]},
    }
    (config_map,) = plugin.construct("kubernetes:helm.sh/v4:Chart", inputs)
    compressed = base64.b64decode(text_at(config_map, "data", "text"))
    manifest = zlib.decompress(compressed).decode(errors="replace")
    return manifests.documents(restore_hook_annotations(manifest))


def without_lookup(
    plugin: Plugin, chart: Path, request: RenderRequest, kube_version: str
) -> list[str]:
    """Renders the chart with the plugin's template function, in which `lookup` finds nothing.

    If `kube_version` is empty, the plugin asks the cluster for its version.
    """
    options = {
        "path": str(chart.parent),
        "chart": chart.name,
        "release_name": request.release.get("name"),
        "namespace": request.release.get("namespace"),
        "values": json.loads(_values_json(request)),
        "skip_crd_rendering": True,
    }
    if kube_version:
        options["kube_version"] = kube_version
        options["api_versions"] = request.api_versions
    answer = plugin.invoke("kubernetes:helm:template", {"jsonOpts": json.dumps(options)})

    documents = []
    for manifest in map_leaves(list_at(answer, "result"), _int_if_whole):
        text = yaml.dump(manifest, Dumper=yaml.CSafeDumper, width=_NO_LINE_WRAPPING)
        documents.append(restore_hook_annotations(text))
    return documents


def _values_json(request: RenderRequest) -> str:
    """Returns the values as JSON. They too can make an object a hook, through its annotations."""
    return rename_hook_annotations(json.dumps(request.values, ensure_ascii=False))


def _int_if_whole(leaf: object) -> object:
    """Turns 3.0 back into 3. Protobuf sends every number as a float."""
    if isinstance(leaf, float) and leaf.is_integer():
        return int(leaf)
    return leaf
