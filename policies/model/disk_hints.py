"""Guesses from field names whether Helm values or an unfamiliar spec ask for a disk."""

from collections.abc import Iterator, Mapping

from . import quantity
from .kinds import CLAIM_KEYS
from .values import ENCRYPTED, Path, Value, get, map_at, values_under

_SIZE_SUFFIXES = ("size", "storage", "capacity")
_STORAGE_WORDS = ("persist", "storage", "volume", "pvc", "disk")


def asks_for_storage(settings: Value) -> bool:
    """True if Helm values or a spec have the size of a disk, a storage class, or a claim's name."""
    if any(likely_disk_sizes(settings, ())) or any(values_under(settings, CLAIM_KEYS)):
        return True
    is_persistent = any(get(each, "enabled") for each in values_under(settings, ("persistence",)))
    return is_persistent or _mentions_storage_class_or_template(settings)


def likely_disk_sizes(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    """Yields the path and value of each field that looks like the size of a disk.

    An example is `persistence.size: 8Gi`. A section with `enabled: false` is skipped.
    """
    if isinstance(value, Mapping):
        if get(value, "enabled") is False:
            return
        for key, item in value.items():
            yield from likely_disk_sizes(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from likely_disk_sizes(item, (*path, index))
    elif _may_be_quantity(value) and _is_named_like_disk_size(path):
        yield path, value


def _may_be_quantity(value: Value) -> bool:
    if value is ENCRYPTED:
        return True
    return isinstance(value, str) and bool(quantity.parse(value))


def _is_named_like_disk_size(path: Path) -> bool:
    keys = [f"{key}".lower() for key in path] or [""]
    field_name = keys[-1]
    if not field_name.endswith(_SIZE_SUFFIXES) or "ephemeral" in field_name:
        return False
    whole_path = ".".join(keys)
    return any(word in whole_path for word in _STORAGE_WORDS)


def _mentions_storage_class_or_template(value: Value) -> bool:
    """True if a field such as `storageClassName` or `volumeClaimTemplates` is set, at any depth."""
    if isinstance(value, list):
        return any(_mentions_storage_class_or_template(item) for item in value)
    for key, item in map_at(value).items():
        if item and key.lower().startswith(("storageclass", "volumeclaimtemplate")):
            return True
        if _mentions_storage_class_or_template(item):
            return True
    return False
