"""Imitates what the Kubernetes provider and the API server add to an object.

Only the fields that a verdict can depend on are filled in. In each function, `suffix` stands for
the random part of a generated name, UID or field manager. It comes from `random_text`.
"""

import base64
import hashlib

from ..model import kinds
from ..model.kinds import CLAIM, CLAIM_SIZE, RELEASE, SECRET, name_path, namespace_path
from ..model.resources import Entry
from ..model.urn import name_of
from ..model.values import (
    UNKNOWN,
    Path,
    Props,
    get,
    has_unknown,
    leaves,
    map_at,
    mark_secret,
    merge,
    plain_text,
    put,
)
from .managed_fields import record_apply

_AUTONAMED_ANNOTATION: Path = ("metadata", "annotations", "pulumi.com/autonamed")
_RELEASE_INPUTS_FROM_CHART = ("version", "checksum", "resourceNames")


def random_text(*seed: object) -> str:
    """Returns 8 hex digits that depend only on `seed`, so that a test's approval IDs are stable."""
    return hashlib.sha256(repr(seed).encode()).hexdigest()[:8]


def checked(new: Entry, old: Entry | None, provider_config: Props, suffix: str) -> Props:
    """Returns the inputs as the provider's `Check` does, with a name and a namespace filled in.

    Kubernetes provider: `Check` in provider.go.
    """
    kind = new.kind
    inputs = new.inputs
    if kind is None or has_unknown(provider_config) or get(inputs, "metadata") is UNKNOWN:
        return inputs

    if get(inputs, *name_path(kind)) is None and not new.is_patch:
        inputs = put(inputs, name_path(kind), _generated_name(new, old, suffix))
        if kind != RELEASE:
            inputs = put(inputs, _AUTONAMED_ANNOTATION, "true")
    if get(inputs, *namespace_path(kind)) is None and not kinds.is_cluster_wide(kind):
        inputs = put(inputs, namespace_path(kind), provider_config.get("namespace") or "default")

    if kind == SECRET and not has_unknown(inputs):
        return _move_string_data(inputs)
    if kind == RELEASE and old:
        return _with_release_defaults(inputs, old.inputs)
    return inputs


def _generated_name(new: Entry, old: Entry | None, suffix: str) -> str:
    """Returns the name for a resource that gives none. A name generated earlier is kept.

    A Release keeps any earlier name. Kubernetes provider: `AdoptOldAutonameIfUnnamed` and
    `AssignNameIfAutonamable` in naming.go.
    """
    if old and (new.kind == RELEASE or kinds.is_auto_named(old.urn, old.inputs)):
        return old.ref.name
    return f"{name_of(new.urn)}-{suffix}"


def _move_string_data(secret: Props) -> Props:
    """Returns a Secret with its `stringData` moved into `data`, as the API server will store it.

    Kubernetes provider: `normalizeSecretStringData` in unstructured.go.
    """
    data = {}
    for key, text in map_at(secret, "stringData").items():
        if isinstance(text, str):
            data[key] = mark_secret(base64.b64encode(plain_text(text).encode()).decode())
    if not data:
        return secret
    other_fields = {key: value for key, value in secret.items() if key != "stringData"}
    return map_at(merge(other_fields, {"data": data}))


def _with_release_defaults(inputs: Props, old_inputs: Props) -> Props:
    """Returns a Release's inputs with what the provider would add, copied from the old inputs.

    The provider gives each input that the program leaves out an empty value, and adds what it
    finds in the chart. Without those, a Release from an export would always seem to change.
    """
    defaults = {}
    for key, value in old_inputs.items():
        is_empty = not any(leaves(value))
        if is_empty or key in _RELEASE_INPUTS_FROM_CHART:
            defaults[key] = value
    old_repository = map_at(old_inputs, "repositoryOpts")
    repository_defaults = {key: value for key, value in old_repository.items() if not value}
    if repository_defaults:
        defaults["repositoryOpts"] = repository_defaults

    completed = dict(merge(defaults, inputs))
    # The SDK adds `compat` to the inputs, and the provider drops it.
    if "compat" not in old_inputs:
        completed.pop("compat", None)
    return completed


def applied(new: Entry, old: Entry | None, suffix: str) -> Props:
    """Returns the outputs of a create, where `old` is None, or of an update."""
    old_outputs = old.outputs if old else {}
    if new.kind is None:
        return {**old_outputs, **new.inputs}
    if new.kind == RELEASE:
        status = {
            "name": new.inputs.get("name"),
            "namespace": new.inputs.get("namespace"),
            "revision": 1,
        }
        return {"status": status, **old_outputs, **new.inputs}
    if has_unknown(new.inputs):
        return dict(new.inputs)

    uid = old.uid if old else f"uid-{suffix}"
    outputs = merge(new.inputs, {"metadata": {"uid": uid}})
    if new.kind == CLAIM:
        capacity = {"storage": get(new.inputs, *CLAIM_SIZE)}
        outputs["status"] = {"phase": "Bound", "capacity": capacity}
    return record_apply(outputs, new, old, live=old_outputs, suffix=suffix)


def patched(new: Entry, old: Entry | None, target: Props, suffix: str) -> Props:
    """Returns a Patch's outputs: the whole patched object, with the Patch as a field manager."""
    return record_apply(merge(target, new.inputs), new, old, live=target, suffix=suffix)


def object_id(new: Entry, suffix: str) -> str:
    """Returns the resource's ID, which for a Kubernetes object is `NAMESPACE/NAME` or `NAME`."""
    if new.kind is None:
        return suffix
    namespace = get(new.inputs, *namespace_path(new.kind))
    name = get(new.inputs, *name_path(new.kind))
    return "/".join(part for part in (namespace, name) if isinstance(part, str))
