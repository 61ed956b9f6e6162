"""The plugin's two ways to render a chart. Each gives the documents, in Helm's order."""

import base64
import json
import sys
import zlib
from pathlib import Path

import yaml

from ..model.values import list_at, map_leaves, text_at
from ..model.world import Order
from . import manifests, wire
from .chart_copy import disguised, undisguised
from .plugin import Plugin

# A post-renderer that packs the whole manifest into one object, which the plugin can then pass on
# whether or not the cluster knows the kinds in it.
_PACK = """
import base64, json, sys, zlib
data = {"text": base64.b64encode(zlib.compress(sys.stdin.buffer.read(), 1)).decode()}
print(json.dumps(dict(apiVersion="v1", kind="ConfigMap", metadata={"name": "a"}, data=data)))
"""


def _values(order: Order) -> str:
    return disguised(json.dumps(order.values, ensure_ascii=False))


def with_cluster(plugin: Plugin, chart: Path, order: Order) -> list[str]:
    """A v4 Chart, which has `lookup`. It writes nothing."""
    inputs = {
        "chart": str(chart),
        "name": order.release.get("name"),
        "namespace": order.release.get("namespace"),
        "skipCrds": True,
        # As a file, in which a null stays one.
        "valueYamlFiles": [{wire.SIGNATURE: wire.ASSET, "text": _values(order)}],
        "postRenderer": {"command": sys.executable, "args": ["-I", "-S", "-c", _PACK]},
    }
    (packed,) = plugin.construct("kubernetes:helm.sh/v4:Chart", inputs)
    text = zlib.decompress(base64.b64decode(text_at(packed, "data", "text")))
    return manifests.documents(undisguised(text.decode(errors="replace")))


def without_lookup(plugin: Plugin, chart: Path, order: Order, kube_version: str) -> list[str]:
    """With no `kube_version`, it is the cluster's."""
    options = {
        "path": str(chart.parent),
        "chart": chart.name,
        "release_name": order.release.get("name"),
        "namespace": order.release.get("namespace"),
        "values": json.loads(_values(order)),
        "skip_crd_rendering": True,
        **(
            {"kube_version": kube_version, "api_versions": order.api_versions}
            if kube_version
            else {}
        ),
    }
    answer = plugin.invoke("kubernetes:helm:template", {"jsonOpts": json.dumps(options)})
    objects = map_leaves(list_at(answer, "result"), _whole_number)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return [undisguised(yaml.dump(found, Dumper=dumper, width=2**30)) for found in objects]


def _whole_number(leaf: object) -> object:
    return int(leaf) if isinstance(leaf, float) and leaf.is_integer() else leaf
