"""The JSON of `pulumi stack export`, parsed into the model."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from ..model.errors import GuardError
from ..model.kinds import RELEASE, Kind, object_kind
from ..model.resources import Deployed, State
from ..model.urn import provider_urn
from ..model.values import SEALED, Props, Value, conceal, get, list_at, map_at, text_at
from . import wire

NEWEST_VERSION = 4
_OLDEST_VERSION = 3
_OPENING_BYTES = 300_000


def unwrap(node: dict[str, Any]) -> Value:
    """An `object_hook` that opens a secret, or marks it as sealed."""
    if node.get(wire.SIGNATURE) != wire.SECRET:
        return node
    if not isinstance(node.get("plaintext"), str):
        return SEALED
    return conceal(json.loads(node["plaintext"], object_hook=unwrap))


def _texts(items: Value) -> tuple[str, ...]:
    return tuple(item for item in items if isinstance(item, str)) if isinstance(items, list) else ()


def deployed(entry: Props) -> Deployed:
    if not (text_at(entry, "urn").startswith("urn:pulumi:") and text_at(entry, "type")):
        raise GuardError("a resource has no URN or no type.")
    sources = map_at(entry, "propertyDependencies")
    return Deployed(
        urn=entry["urn"],
        type=entry["type"],
        id=text_at(entry, "id"),
        custom=bool(entry.get("custom")),
        inputs=map_at(entry, "inputs"),
        outputs=map_at(entry, "outputs"),
        provider=text_at(entry, "provider"),
        parent=text_at(entry, "parent"),
        dependencies=_texts(entry.get("dependencies")),
        property_dependencies={key: _texts(urns) for key, urns in sources.items() if urns},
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
    """Drops, while parsing, the bulk that no forecast reads. It is most of a large state."""

    def hook(node: dict[str, Any]) -> Value:
        if wire.SIGNATURE in node:
            return unwrap(node)
        # The first test spares nearly every node of the state a call.
        if "urn" in node and _is_entry(node):
            _prune(node, guarded)
        return node

    return hook


def opening(text: bytes, guarded: frozenset[Kind]) -> State:
    """The entries at the start of an export. All that one depends on comes before it."""
    found, prune = list[Deployed](), pruning_hook(guarded)

    def hook(node: dict[str, Any]) -> Value:
        value = prune(node)
        found.extend([deployed(node)] if _is_entry(node) else ())
        return value

    with contextlib.suppress(ValueError, GuardError):
        json.loads(text[:_OPENING_BYTES].decode(errors="ignore"), object_hook=hook)
    return State(tuple(found))


def _is_entry(node: dict[str, Any]) -> bool:
    return "urn" in node and "custom" in node and isinstance(node.get("type"), str)


def _prune(entry: dict[str, Any], guarded: frozenset[Kind]) -> None:
    entry.pop("stackTrace", None)
    outputs, inputs = entry.get("outputs"), map_at(entry, "inputs")
    kind = object_kind(entry["type"], provider_urn(text_at(entry, "provider")), lambda: inputs)
    if not isinstance(outputs, dict) or kind is None:
        return
    # The provider's copy of the inputs. A Release's is always a secret, and always the same.
    copy = outputs.pop("__inputs", inputs)
    if kind != RELEASE and copy != inputs and (copy := _with_dashes(copy)) != inputs:
        outputs["__inputs"] = copy
    for fields in () if kind in guarded else list_at(outputs, "metadata", "managedFields"):
        if isinstance(fields, dict):
            fields.pop("fieldsV1", None)


def _with_dashes(value: Value) -> Value:
    """Among the outputs, a CRD's `x-kubernetes-*` keys are spelled with underscores."""
    if not isinstance(value, dict):
        return [*map(_with_dashes, value)] if isinstance(value, list) else value
    keys = (key.replace("_", "-") if key.startswith("x_kubernetes_") else key for key in value)
    return dict(zip(keys, map(_with_dashes, value.values()), strict=True))


def is_state(document: Value) -> bool:
    """An export, or the checkpoint file of a DIY backend."""
    if not isinstance(get(document, "version"), int):
        return False
    # A stack that an old CLI has just created has null there.
    return any(isinstance(document.get(k, ""), dict | None) for k in ("deployment", "checkpoint"))


def entries(document: Value) -> list[Props]:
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
    return State(tuple(map(deployed, entries(document))))
