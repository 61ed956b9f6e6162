"""The JSON of `pulumi stack export`, parsed into the model."""

import json
from collections.abc import Callable
from typing import Any

from ..model.errors import GuardError
from ..model.kinds import RELEASE, Kind, object_kind
from ..model.resources import Entry, State
from ..model.urn import provider_urn
from ..model.values import ENCRYPTED, Props, Value, get, list_at, map_at, mark_secret, text_at
from . import wire

NEWEST_VERSION = 4
_OLDEST_VERSION = 3


def unwrap(node: dict[str, Any]) -> Value:
    """Returns a secret as its marked plain text, or as `ENCRYPTED`. This is an `object_hook`.

    Any other JSON object is returned as it is. Pulumi: `SecretV1` in apitype/core.go.
    """
    if node.get(wire.SIGNATURE) != wire.SECRET:
        return node
    if not isinstance(node.get("plaintext"), str):
        return ENCRYPTED
    return mark_secret(json.loads(node["plaintext"], object_hook=unwrap))


def _texts(items: Value) -> tuple[str, ...]:
    return tuple(item for item in list_at(items) if isinstance(item, str))


def deployed(entry: Props) -> Entry:
    """Parses one resource of a state. Pulumi: `ResourceV3` in apitype/core.go."""
    if not (text_at(entry, "urn").startswith("urn:pulumi:") and text_at(entry, "type")):
        raise GuardError("a resource has no URN or no type.")
    property_dependencies = {
        name: _texts(urns) for name, urns in map_at(entry, "propertyDependencies").items() if urns
    }
    return Entry(
        urn=entry["urn"],
        type=entry["type"],
        id=text_at(entry, "id"),
        custom=bool(entry.get("custom")),
        inputs=map_at(entry, "inputs"),
        outputs=map_at(entry, "outputs"),
        provider=text_at(entry, "provider"),
        parent=text_at(entry, "parent"),
        dependencies=_texts(entry.get("dependencies")),
        property_dependencies=property_dependencies,
        protect=bool(entry.get("protect")),
        retain_on_delete=bool(entry.get("retainOnDelete")),
        deleted_with=text_at(entry, "deletedWith"),
        replace_with=_texts(entry.get("replaceWith")),
        replace_on_changes=_texts(entry.get("replaceOnChanges")),
        ignore_changes=_texts(entry.get("ignoreChanges")),
        trigger=entry.get("replacementTrigger"),
        tainted=bool(entry.get("taint")),
        external=bool(entry.get("external")),
        pending_delete=bool(entry.get("delete")),
        pending_replacement=bool(entry.get("pendingReplacement")),
        failed=bool(entry.get("initErrors")),
        created=text_at(entry, "created"),
        modified=text_at(entry, "modified"),
    )


def pruning_hook(guarded: frozenset[Kind]) -> Callable[[dict[str, Any]], Value]:
    """Returns an `object_hook` that unwraps secrets, and drops the fields that no forecast reads.

    Those fields are most of a large state. Dropping them during the parse keeps the memory low.
    """

    def hook(node: dict[str, Any]) -> Value:
        if wire.SIGNATURE in node:
            return unwrap(node)
        if _is_entry(node):
            _prune(node, guarded)
        return node

    return hook


def _is_entry(node: dict[str, Any]) -> bool:
    return "urn" in node and "custom" in node and isinstance(node.get("type"), str)


def _prune(entry: dict[str, Any], guarded: frozenset[Kind]) -> None:
    """Removes what no forecast reads from an entry, in place."""
    entry.pop("stackTrace", None)
    inputs = map_at(entry, "inputs")
    outputs = entry.get("outputs")
    kind = object_kind(entry["type"], provider_urn(text_at(entry, "provider")), lambda: inputs)
    if not isinstance(outputs, dict) or kind is None:
        return

    # The provider keeps its own copy of the inputs, which is needed only if it differs from the
    # engine's. A Release's copy is always a secret, and never differs.
    provider_inputs = outputs.pop("__inputs", inputs)
    if kind != RELEASE and provider_inputs != inputs:
        provider_inputs = _with_dashes(provider_inputs)
        if provider_inputs != inputs:
            outputs["__inputs"] = provider_inputs

    if kind not in guarded:
        for manager in list_at(outputs, "metadata", "managedFields"):
            if isinstance(manager, dict):
                manager.pop("fieldsV1", None)


def _with_dashes(value: Value) -> Value:
    """Returns `value` with each `x_kubernetes_*` key of a CRD turned back into `x-kubernetes-*`.

    The outputs have these keys with underscores. The provider: `checkpointObject` in provider.go.
    """
    if isinstance(value, list):
        return [_with_dashes(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {}
    for key, item in value.items():
        if key.startswith("x_kubernetes_"):
            key = key.replace("_", "-")
        result[key] = _with_dashes(item)
    return result


def is_state(document: Value) -> bool:
    """True for an export, and for the checkpoint file of a DIY backend."""
    if not isinstance(get(document, "version"), int):
        return False
    # The value is null in a stack that an old CLI has just created.
    return any(
        key in document and isinstance(document[key], dict | None)
        for key in ("deployment", "checkpoint")
    )


def entries(document: Value) -> list[Props]:
    """Returns the JSON of a state's resources. Raises `GuardError` for any other document."""
    if not is_state(document):
        raise GuardError("the state is not the output of `pulumi stack export`.")
    version = document["version"]
    if not _OLDEST_VERSION <= version <= NEWEST_VERSION:
        raise GuardError(
            f"the state has format version {version}, and this pack reads {_OLDEST_VERSION} to "
            f"{NEWEST_VERSION}.\nFix: use a release of the pack that matches the Pulumi CLI."
        )
    body = document.get("deployment") or get(document, "checkpoint", "latest")
    if not isinstance(get(body, "resources"), list | None):
        raise GuardError("the state's resources are not a list.")
    return list_at(body, "resources")


def from_document(document: Value) -> State:
    return State(tuple(deployed(entry) for entry in entries(document)))
