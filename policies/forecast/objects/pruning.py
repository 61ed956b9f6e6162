"""Which fields the API server drops from a custom resource, because its schema lacks them.

Kubernetes: `prune` in apiextensions-apiserver, pkg/apiserver/schema/pruning/algorithm.go.
"""

from collections.abc import Iterator, Mapping

from ...model.values import Path, Props, Value, map_at

_PRESERVE_UNKNOWN_FIELDS = "x-kubernetes-preserve-unknown-fields"
_EMBEDDED_RESOURCE = "x-kubernetes-embedded-resource"
KEEPS_EVERYTHING: Props = {_PRESERVE_UNKNOWN_FIELDS: True}
# These fields are never pruned from an object, nor from an object that is embedded in another.
_NEVER_PRUNED = ("apiVersion", "kind", "metadata")
# This key stands for all the keys that neither of two schemas lists.
_UNLISTED_KEY = "any other"


def prunes_more(old_schema: Props, new_schema: Props) -> bool:
    """True if the new schema prunes any field that the old schema keeps."""
    if new_schema in (old_schema, KEEPS_EVERYTHING):
        return False
    keys = {*map_at(old_schema, "properties"), *map_at(new_schema, "properties"), _UNLISTED_KEY}
    for key in keys:
        old_field = _field_schema(old_schema, key)
        if old_field is None:
            continue
        new_field = _field_schema(new_schema, key)
        if new_field is None or prunes_more(old_field, new_field):
            return True
    if "items" in old_schema or "items" in new_schema:
        return prunes_more(_item_schema(old_schema), _item_schema(new_schema))
    return False


def newly_pruned(manifest: Props, old_schema: Props, new_schema: Props) -> set[Path]:
    """Returns the fields of an object that the new schema prunes, and the old schema does not."""
    # A key that starts with `__` is Pulumi's own, and is not stored in the cluster.
    prunable = {
        key: value
        for key, value in manifest.items()
        if key not in _NEVER_PRUNED and not key.startswith("__")
    }
    pruned_before = set(_pruned_paths(prunable, old_schema, ()))
    pruned_after = set(_pruned_paths(prunable, new_schema, ()))
    return pruned_after - pruned_before


def _pruned_paths(value: Value, schema: Props, path: Path) -> Iterator[Path]:
    """Yields the path of each field that `schema` prunes from `value`, which is at `path`."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pruned_paths(item, _item_schema(schema), (*path, index))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            field_schema = _field_schema(schema, key)
            if field_schema is None:
                yield (*path, key)
            else:
                yield from _pruned_paths(item, field_schema, (*path, key))


def _field_schema(schema: Props, key: str) -> Props | None:
    """Returns the schema of one field of a map, or None if that field is pruned."""
    if key in _NEVER_PRUNED and _has_extension(schema, _EMBEDDED_RESOURCE):
        return KEEPS_EVERYTHING
    if key in map_at(schema, "properties"):
        return map_at(schema, "properties", key)
    if schema.get("additionalProperties") not in (None, False):
        return map_at(schema, "additionalProperties")
    if _has_extension(schema, _PRESERVE_UNKNOWN_FIELDS):
        return KEEPS_EVERYTHING
    return None


def _item_schema(schema: Props) -> Props:
    """Returns the schema of a list's items, which keep unknown fields if the list does."""
    items = map_at(schema, "items")
    if _has_extension(schema, _PRESERVE_UNKNOWN_FIELDS):
        return {**items, **KEEPS_EVERYTHING}
    return items


def _has_extension(schema: Props, extension: str) -> bool:
    """True if an `x-kubernetes-*` flag is on. The state writes these keys with underscores."""
    return bool(schema.get(extension) or schema.get(extension.replace("-", "_")))
