"""Imitates how server-side apply records who owns each field, in `metadata.managedFields`."""

from collections.abc import Mapping

from ..model.differences import differences, pruned_to
from ..model.kinds import FIXED_MANAGER
from ..model.resources import Entry
from ..model.values import Path, Props, Value, get, list_at, map_at, put

_MANAGED_FIELDS: Path = ("metadata", "managedFields")


def record_apply(outputs: Props, new: Entry, old: Entry | None, live: Props, suffix: str) -> Props:
    """Returns `outputs` with the field managers that result from applying `new` to `live`.

    `old` is the resource's entry in the state, and `suffix` ends the name of a new field manager.
    """
    name = _field_manager_name(new, old, suffix)
    others = [entry for entry in list_at(live, *_MANAGED_FIELDS) if entry.get("manager") != name]
    managers = _without_changed_fields(others, new.inputs, live)
    owned_fields = _owned_fields(new.inputs)
    if owned_fields:
        managers.append({"manager": name, "fieldsV1": owned_fields})
    return {**put(outputs, _MANAGED_FIELDS, managers), "__fieldManager": name}


def _field_manager_name(new: Entry, old: Entry | None, suffix: str) -> Value:
    from_annotation = get(new.inputs, *FIXED_MANAGER)
    if from_annotation:
        return from_annotation
    if old:
        return old.field_manager
    return f"pulumi-kubernetes-{suffix}"


def _without_changed_fields(managers: list[Props], inputs: Props, live: Props) -> list[Props]:
    """Returns the other managers' entries, less the fields that an apply of `inputs` takes over.

    An apply takes over the fields that it changes, and shares those that it leaves as they are.
    """
    changes = list(differences(pruned_to(live, inputs), inputs))
    remaining = []
    for manager in managers:
        for change in changes:
            path = ("fieldsV1", *(f"f:{key}" for key in change.path))
            if get(manager, *path) is not None:
                manager = put(manager, path, None)
        remaining.append(manager)
    return remaining


def _owned_fields(inputs: Props) -> Props:
    """Returns the spec, labels and annotations of `inputs` as `fieldsV1`. Nobody owns a name."""
    owned = {}
    if inputs.get("spec"):
        owned["spec"] = inputs["spec"]
    metadata = map_at(inputs, "metadata")
    owned_metadata = {key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)}
    if owned_metadata:
        owned["metadata"] = owned_metadata
    return _as_fields_v1(owned)


def _as_fields_v1(value: object) -> Props:
    """Turns `{"spec": {"replicas": 3}}` into `{"f:spec": {"f:replicas": {}}}`."""
    if not isinstance(value, Mapping):
        return {}
    return {f"f:{key}": _as_fields_v1(item) for key, item in value.items()}
