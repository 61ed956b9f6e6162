"""The plugin has no call that lists objects, but a chart's `lookup` with no name is one."""

import base64
import json

from ..model.values import Props, list_at, reveal, text_at
from .plugin import Plugin, PluginError
from .questions import why_unread

_FILES = {
    "Chart.yaml": "apiVersion: v2\nname: list\nversion: 1.0.0\n",
    "templates/list.yaml": """apiVersion: v1
kind: ConfigMap
metadata: {name: list}
data:
  found: {{ lookup .Values.api .Values.kind .Values.namespace "" | toJson | b64enc | quote }}
""",
}


def items(plugin: Plugin, api_version: str, kind: str, namespace: str) -> tuple[Props, ...]:
    chart = plugin.scratch / "list"
    (chart / "templates").mkdir(parents=True, exist_ok=True)
    for name, text in _FILES.items():
        (chart / name).write_text(text)
    values = {"api": api_version, "kind": kind, "namespace": reveal(namespace)}
    inputs = {"chart": str(chart), "name": "list", "namespace": "default", "values": values}
    try:
        (packed,) = plugin.construct("kubernetes:helm.sh/v4:Chart", inputs)
    except PluginError as error:
        # The cluster has no such API.
        if "could not find the requested resource" in str(error):
            return ()
        raise why_unread(error, "list") from None
    return tuple(list_at(json.loads(base64.b64decode(text_at(packed, "data", "found"))), "items"))
