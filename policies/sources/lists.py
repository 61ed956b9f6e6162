"""Lists objects through the provider plugin.

The plugin has no call for that. So the pack has it render a small chart, whose `lookup` with an
empty name lists a kind.
"""

import base64
import json
from pathlib import Path

from ..model.values import Props, list_at, plain_text, text_at
from .plugin import Plugin, PluginError, UnavailableError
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


def items(
    plugin: Plugin, api_version: str, kind: str, namespace: str, *, is_optional: bool = False
) -> tuple[Props, ...] | None:
    """Returns the objects of a kind. With no namespace, it returns those of the whole cluster.

    None means "not found", which a cluster says of an API that it does not serve, and a broken
    gateway of anything. Helm: `newLookupFunction` in engine/lookup_func.go.

    `is_optional` says that the caller can do without the answer.
    """
    inputs = {
        "chart": str(_write_chart(plugin.scratch / "list")),
        "name": "list",
        "namespace": "default",
        "values": {"api": api_version, "kind": kind, "namespace": plain_text(namespace)},
    }
    try:
        rendered = plugin.construct("kubernetes:helm.sh/v4:Chart", inputs, is_optional=is_optional)
    except PluginError as error:
        if "could not find the requested resource" in str(error):
            return None
        raise UnavailableError(why_unread(error, "list")) from None
    (config_map,) = rendered
    answer = json.loads(base64.b64decode(text_at(config_map, "data", "found")))
    if not _is_list_of(answer, api_version, kind):
        return None
    return tuple(list_at(answer, "items"))


def _is_list_of(answer: Props, api_version: str, kind: str) -> bool:
    """True if Helm's answer is the list that was asked for, and so proves what is not in it.

    Helm turns a 404 into an empty map. If discovery does not show the kind, Helm asks for another
    path, and passes off what it gets there as an empty list.
    Helm: `getAPIResourceForGVK` in engine/lookup_func.go.
    """
    if text_at(answer, "kind") == f"{kind}List":
        return True
    # A CRD may give its list another name. No answer from discovery has a group's API version.
    return "/" in api_version and text_at(answer, "apiVersion") == api_version


def _write_chart(folder: Path) -> Path:
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    return folder
