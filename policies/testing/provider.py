"""What the Kubernetes provider and the API server add to an object, as far as a verdict cares."""

import base64
import hashlib
from collections.abc import Mapping

from ..model import kinds
from ..model.differences import differences, pruned
from ..model.kinds import (
    CLAIM,
    CLAIM_SIZE,
    FIXED_MANAGER,
    RELEASE,
    SECRET,
    name_path,
    namespace_path,
)
from ..model.resources import Deployed
from ..model.urn import name_of
from ..model.values import (
    UNKNOWN,
    Path,
    Props,
    conceal,
    get,
    holds,
    leaves,
    list_at,
    map_at,
    merge,
    put,
)

_AUTONAMED: Path = ("metadata", "annotations", "pulumi.com/autonamed")
_FROM_THE_CHART = ("version", "checksum", "resourceNames")
_MANAGERS: Path = ("metadata", "managedFields")


def random_text(*seed: object) -> str:
    """The same in every run of a test, and so are the approval IDs."""
    return hashlib.sha256(repr(seed).encode()).hexdigest()[:8]


def checked(new: Deployed, old: Deployed | None, settings: Props, life: str) -> Props:
    """The inputs with a name and a namespace filled in. `old` lends its generated name."""
    kind, inputs = new.kind, new.inputs
    if kind is None or holds(settings, UNKNOWN) or get(inputs, "metadata") is UNKNOWN:
        return inputs
    if get(inputs, *name_path(kind)) is None and not new.is_patch:
        lends = old is not None and (kind == RELEASE or kinds.is_auto_named(old.urn, old.inputs))
        name = old.ref.name if old and lends else f"{name_of(new.urn)}-{life}"
        inputs = put(inputs, name_path(kind), name)
        inputs = inputs if kind == RELEASE else put(inputs, _AUTONAMED, "true")
    if get(inputs, *namespace_path(kind)) is None and not kinds.is_cluster_wide(kind):
        inputs = put(inputs, namespace_path(kind), settings.get("namespace") or "default")
    if kind == SECRET and not holds(inputs, UNKNOWN):
        return _as_stored(inputs)
    return _with_defaults(inputs, old.inputs) if old and kind == RELEASE else inputs


def _as_stored(secret: Props) -> Props:
    """The provider moves `stringData` into `data`, as the server will."""
    texts = map_at(secret, "stringData").items()
    moved = {
        k: conceal(base64.b64encode(str.encode(v)).decode()) for k, v in texts if isinstance(v, str)
    }
    rest = {key: value for key, value in secret.items() if key != "stringData"}
    return map_at(merge(rest, {"data": moved})) if moved else secret


def _with_defaults(inputs: Props, old: Props) -> Props:
    """The provider spells out each setting of a Release, and what it found in the chart."""
    filled = {k: v for k, v in old.items() if k in _FROM_THE_CHART or not any(leaves(v))}
    repository = {k: v for k, v in map_at(old, "repositoryOpts").items() if not v}
    spelled = merge(filled | ({"repositoryOpts": repository} if repository else {}), inputs)
    # The SDK's own addition, which the provider drops.
    return {key: value for key, value in spelled.items() if key != "compat" or key in old}


def patched(new: Deployed, old: Deployed | None, target: Props, life: str) -> Props:
    """A Patch's outputs: the whole object, with one more manager."""
    return _managed(merge(target, new.inputs), new, old, target, life)


def _managed(outputs: Props, new: Deployed, old: Deployed | None, live: Props, life: str) -> Props:
    name = get(new.inputs, *FIXED_MANAGER) or (old.field_manager if old else _manager(life))
    others = [m for m in list_at(live, *_MANAGERS) if m.get("manager") != name]
    own = [{**entry, "manager": name} for entry in _owner(new, life)]
    return {**put(outputs, _MANAGERS, [*_without(others, new, live), *own]), "__fieldManager": name}


def _without(managers: list[Props], patch: Deployed, target: Props) -> list[Props]:
    """An apply takes over the fields that it changes, and shares the others."""
    for change in differences(pruned(target, patch.inputs), patch.inputs):
        path = ("fieldsV1", *(f"f:{key}" for key in change.path))
        managers = [m if get(m, *path) is None else put(m, path, None) for m in managers]
    return managers


def applied(new: Deployed, old: Deployed | None, life: str) -> Props:
    """The outputs. `old` is None where the object is created."""
    if new.kind == RELEASE:
        status = {"name": new.inputs.get("name"), "namespace": new.inputs.get("namespace")}
        return {"status": status | {"revision": 1}, **(old.outputs if old else {}), **new.inputs}
    if new.kind is None or holds(new.inputs, UNKNOWN):
        return {**(old.outputs if old and new.kind is None else {}), **new.inputs}
    outputs = merge(new.inputs, {"metadata": {"uid": old.uid if old else f"uid-{life}"}})
    if new.kind == CLAIM:
        capacity = {"storage": get(new.inputs, *CLAIM_SIZE)}
        outputs["status"] = {"phase": "Bound", "capacity": capacity}
    return _managed(outputs, new, old, old.outputs if old else {}, life)


def _manager(life: str) -> str:
    return f"pulumi-kubernetes-{life}"


def _owner(new: Deployed, life: str) -> list[Props]:
    """A name alone is nothing that a field manager owns."""
    metadata = map_at(new.inputs, "metadata")
    owned = {key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)}
    declared = {"spec": new.inputs["spec"]} if new.inputs.get("spec") else {}
    fields = _fields(declared | ({"metadata": owned} if owned else {}))
    return [{"manager": _manager(life), "fieldsV1": fields}] if fields else []


def _fields(value: object) -> Props:
    return {f"f:{k}": _fields(v) for k, v in value.items()} if isinstance(value, Mapping) else {}


def object_id(new: Deployed, life: str) -> str:
    if new.kind is None:
        return life
    parts = (get(new.inputs, *path(new.kind)) for path in (namespace_path, name_path))
    return "/".join(part for part in parts if isinstance(part, str))
