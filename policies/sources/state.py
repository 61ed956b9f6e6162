"""The JSON of `pulumi stack export`, parsed into the model."""

import json
from collections.abc import Callable
from typing import Any

from ..model.errors import GuardError
from ..model.kinds import Kind, holds_data, kind_of
from ..model.resources import Deployed, State
from ..model.values import SEALED, Props, Value, conceal, get, list_at, map_at
from . import wire

NEWEST_VERSION = 4
_OLDEST_VERSION = 3


def unwrap(node: dict[str, Any]) -> Value:
    """An `object_hook` that opens a secret, or marks it as sealed."""
    if node.get(wire.SIGNATURE) != wire.SECRET:
        return node
    if "plaintext" not in node:
        return SEALED
    return conceal(json.loads(node["plaintext"], object_hook=unwrap))


def deployed(entry: Props) -> Deployed:
    def texts(key: str) -> tuple[str, ...]:
        return tuple(list_at(entry, key))

    dependencies = map_at(entry, "propertyDependencies")
    return Deployed(
        urn=entry["urn"],
        type=entry["type"],
        id=entry.get("id", ""),
        custom=bool(entry.get("custom")),
        inputs=map_at(entry, "inputs"),
        outputs=map_at(entry, "outputs"),
        provider=entry.get("provider", ""),
        parent=entry.get("parent", ""),
        dependencies=texts("dependencies"),
        property_dependencies={key: tuple(urns) for key, urns in dependencies.items() if urns},
        protect=bool(entry.get("protect")),
        retain_on_delete=bool(entry.get("retainOnDelete")),
        deleted_with=entry.get("deletedWith", ""),
        replace_with=texts("replaceWith"),
        replace_on_changes=texts("replaceOnChanges"),
        ignore_changes=texts("ignoreChanges"),
        has_trigger=entry.get("replacementTrigger") is not None,
        tainted=bool(entry.get("taint")),
        external=bool(entry.get("external")),
        pending_delete=bool(entry.get("delete")),
        pending_replacement=bool(entry.get("pendingReplacement")),
        failed=bool(entry.get("initErrors")),
        created=entry.get("created", ""),
    )


def pruning_hook(guarded: frozenset[Kind]) -> Callable[[dict[str, Any]], Value]:
    """Drops, while parsing, the bulk that no forecast reads. It is most of a large state."""

    def hook(node: dict[str, Any]) -> Value:
        if wire.SIGNATURE in node:
            return unwrap(node)
        if "urn" in node and "custom" in node and isinstance(node.get("type"), str):
            _prune(node, guarded)
        return node

    return hook


def _prune(entry: dict[str, Any], guarded: frozenset[Kind]) -> None:
    entry.pop("stackTrace", None)
    outputs, kind = entry.get("outputs"), kind_of(entry["type"])
    if not isinstance(outputs, dict) or kind is None:
        return
    outputs.pop("__inputs", None)
    metadata = outputs.get("metadata")
    if isinstance(metadata, dict) and not holds_data(kind, outputs, guarded):
        for fields in list_at(metadata, "managedFields"):
            if isinstance(fields, dict):
                fields.pop("fieldsV1", None)


def from_document(document: Value) -> State:
    version = get(document, "version")
    if not isinstance(version, int) or "deployment" not in document:
        raise GuardError("the state is not the output of `pulumi stack export`.")
    if not _OLDEST_VERSION <= version <= NEWEST_VERSION:
        raise GuardError(
            f"the state has format version {version}, and this pack reads {_OLDEST_VERSION} to "
            f"{NEWEST_VERSION}.\nFix: use a release of the pack that matches the Pulumi CLI."
        )
    return State(tuple(map(deployed, list_at(document, "deployment", "resources"))))
