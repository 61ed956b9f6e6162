"""Lists objects through the provider plugin.

The plugin has no call for that. So the pack has it render a small chart, whose `lookup` with an
empty name lists a kind.
"""

import base64
import json
from collections.abc import Sequence
from pathlib import Path

from ..model.values import Props, get, list_at, plain_text, text_at
from .plugin import Plugin, PluginError, UnavailableError
from .questions import why_unread

_FILES = {
    "Chart.yaml": "apiVersion: v2\nname: list\nversion: 1.0.0\n",
    "templates/list.yaml": """apiVersion: v1
kind: ConfigMap
metadata: {name: list}
data:
  {{- range $index, $each := .Values.kinds }}
  "{{ $index }}": {{ lookup $each.api $each.kind $.Values.namespace "" | toJson | b64enc | quote }}
  {{- end }}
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
    return items_of_kinds(plugin, [(api_version, kind)], namespace, is_optional=is_optional)


def items_of_kinds(
    plugin: Plugin, kinds: Sequence[tuple[str, str]], namespace: str, *, is_optional: bool = False
) -> tuple[Props, ...] | None:
    """Does as `items` does, for several pairs of an API version and a kind in one render."""
    wanted = [{"api": api_version, "kind": kind} for api_version, kind in kinds]
    inputs = {
        "chart": str(_write_chart(plugin)),
        "name": "list",
        "namespace": "default",
        "values": {"kinds": wanted, "namespace": plain_text(namespace)},
    }
    try:
        rendered = plugin.construct("kubernetes:helm.sh/v4:Chart", inputs, is_optional=is_optional)
    except PluginError as error:
        if "could not find the requested resource" in str(error):
            return None
        raise UnavailableError(why_unread(error, "list")) from None
    (config_map,) = rendered
    found: list[Props] = []
    for index, (api_version, kind) in enumerate(kinds):
        answer = json.loads(base64.b64decode(text_at(config_map, "data", f"{index}")))
        if not _is_list_of(answer, api_version, kind):
            return None
        found += list_at(answer, "items")
    return tuple(found)


def served_api_version(crd: Props) -> str:
    """Returns the first API version that a CRD serves, or its first one if it serves none."""
    versions = list_at(crd, "spec", "versions")
    served = [version for version in versions if get(version, "served")]
    return f"{text_at(crd, 'spec', 'group')}/{text_at(served or versions, 0, 'name')}"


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


def _write_chart(plugin: Plugin) -> Path:
    """Writes the chart into the plugin's folder. That goes with the plugin, and must stay gone."""
    folder = plugin.scratch / "list"
    try:
        folder.mkdir(exist_ok=True)
        (folder / "templates").mkdir(exist_ok=True)
        for name, text in _FILES.items():
            (folder / name).write_text(text)
    except FileNotFoundError:
        raise UnavailableError("the Kubernetes provider plugin has ended") from None
    return folder
