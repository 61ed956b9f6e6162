"""Where objects keep keys and passwords, and which workloads read them.

A *key* is one named value: an item of a Secret or a ConfigMap, or a variable that a workload's own
manifest sets. The object that has it is its *holder*.
"""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .key_names import is_certificate_or_hash
from .kinds import CONFIG_MAP, SECRET, Kind, ObjectRef, manifest_kind
from .mounts import CONTAINER_KEYS, WORKLOADS, containers_of, pod_spec
from .values import (
    Path,
    Placeholder,
    Props,
    Value,
    get,
    leaves,
    list_at,
    map_at,
    mark_secret,
    plain_text,
    text_at,
)

# The fields that have a holder's items, each with whether it has them in base64.
_DATA_FIELDS: dict[Kind, dict[str, bool]] = {
    SECRET: {"data": True, "stringData": False},
    CONFIG_MAP: {"binaryData": True, "data": False},
}
# How a pod refers to a holder: for one variable, for all its variables, and in a volume.
_REFERENCES: dict[Kind, tuple[str, str, str]] = {
    SECRET: ("secretKeyRef", "secretRef", "secret"),
    CONFIG_MAP: ("configMapKeyRef", "configMapRef", "configMap"),
}
# A shorter value would turn up inside other texts by chance.
_SHORTEST_DISTINCT_VALUE = 8


@dataclass(frozen=True)
class KeyPlace:
    """The name and path of a key. This has no value in it, so a message may print it."""

    name: str
    path: Path
    is_base64: bool


@dataclass(frozen=True)
class Key:
    place: KeyPlace
    # A secret text, or a placeholder.
    value: Value = field(repr=False)


@dataclass(frozen=True)
class Reference:
    """One place where a workload reads from a holder."""

    # Empty if it reads all the keys.
    key: str = ""
    # Empty if it reads a file, or all the keys.
    variable: str = ""


def keys_of(manifest: Props) -> dict[str, Key]:
    """Returns a holder's keys by name. It has none if they are all hidden; see `hides_names`."""
    kind = manifest_kind(manifest)
    if kind in WORKLOADS:
        return {key.place.name: key for key in _literal_variables(manifest)}
    found = {}
    for data_field, is_base64 in _DATA_FIELDS.get(kind, {}).items():
        for name, value in map_at(manifest, data_field).items():
            if is_base64 and isinstance(value, str):
                value = _decoded(value)
            found[name] = Key(KeyPlace(name, (data_field, name), is_base64), mark_secret(value))
    return found


def values_of(manifest: Props) -> dict[str, Value]:
    """Returns the value of each key of a holder, by name."""
    return {name: key.value for name, key in keys_of(manifest).items()}


def changed(before: Props, after: Props) -> frozenset[str]:
    """Returns the keys that have another value afterwards, other than certificates."""
    new_values = values_of(after)
    found = set()
    for name, value in values_of(before).items():
        is_changed = name in new_values and new_values[name] != value
        if is_changed and isinstance(value, str) and not is_certificate_or_hash(value):
            found.add(name)
    return frozenset(found)


def hides_names(manifest: Props) -> bool:
    """True if all the data of a Secret or a ConfigMap is unknown or encrypted, names included."""
    data_fields = _DATA_FIELDS.get(manifest_kind(manifest), {})
    return any(isinstance(manifest.get(name), Placeholder) for name in data_fields)


def hides_keys(manifest: Props) -> bool:
    """True if any key of the holder is unknown or encrypted."""
    values = values_of(manifest).values()
    return hides_names(manifest) or any(isinstance(value, Placeholder) for value in values)


def references_to(workload: Props, holder: ObjectRef) -> list[Reference]:
    """Returns each place where a workload reads from a Secret or a ConfigMap."""
    return list(_references_to(workload, holder))


def _references_to(workload: Props, holder: ObjectRef) -> Iterator[Reference]:
    if holder.kind not in _REFERENCES:
        return
    for_one, for_all, in_volume = _REFERENCES[holder.kind]
    pod = pod_spec(workload)
    for container in containers_of(pod):
        for variable in list_at(container, "env"):
            if get(variable, "valueFrom", for_one, "name") == holder.name:
                key = text_at(variable, "valueFrom", for_one, "key")
                yield Reference(key, text_at(variable, "name"))
        for source in list_at(container, "envFrom"):
            if get(source, for_all, "name") == holder.name:
                yield Reference()
    for volume in list_at(pod, "volumes"):
        for source in (volume, *list_at(volume, "projected", "sources")):
            files = map_at(source, in_volume)
            if holder.name in (files.get("name"), files.get("secretName")):
                for item in list_at(files, "items") or [{}]:
                    yield Reference(text_at(item, "key"))


def texts_in(props: Value) -> Iterator[str]:
    """Yields each text in a resource's properties. A Secret's items come decoded too."""
    candidates = [*leaves(props), *values_of(map_at(props)).values()]
    return (each for each in candidates if isinstance(each, str))


def occurs_in(value: str, texts: Iterable[str]) -> bool:
    """True if one of the texts is the value, or has it inside as a URL has a password."""
    value = plain_text(value).strip()
    if len(value) < _SHORTEST_DISTINCT_VALUE:
        return any(text.strip() == value for text in texts)
    return any(value in text for text in texts)


def _literal_variables(workload: Props) -> Iterator[Key]:
    """Yields the variables whose value stands in the workload's own manifest."""
    pod_path = (*WORKLOADS[manifest_kind(workload)], "spec")
    for containers in CONTAINER_KEYS:
        for container_index, container in enumerate(list_at(workload, *pod_path, containers)):
            for index, variable in enumerate(list_at(container, "env")):
                if get(variable, "value") is not None:
                    path = (*pod_path, containers, container_index, "env", index, "value")
                    place = KeyPlace(text_at(variable, "name"), path, is_base64=False)
                    yield Key(place, mark_secret(get(variable, "value")))


def _decoded(text: str) -> str:
    """Returns the text in a base64 value. The API server rejects a malformed one by itself."""
    try:
        return base64.b64decode(plain_text(text)).decode(errors="backslashreplace")
    except ValueError:
        return text
