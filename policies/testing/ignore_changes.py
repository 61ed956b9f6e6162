"""The resource option `ignoreChanges`. Pulumi: `processIgnoreChanges` in step_generator.go."""

from collections.abc import Iterator

from ..model import paths
from ..model.resources import Entry
from ..model.values import Path, Props, Value, get, has_encrypted, list_at, map_at, put


def inputs_with_ignored_restored(new: Entry, old_inputs: Props) -> Props:
    """Returns the inputs of `new`, with the old value at each path that it ignores."""
    inputs = new.inputs
    for pattern in new.ignore_changes:
        for path in _expand_wildcards(paths.parse(pattern), old_inputs):
            old_value = get(old_inputs, *path)
            has_parent = isinstance(get(inputs, *path[:-1]), dict | list)
            if has_parent and not has_encrypted(old_value):
                inputs = put(inputs, path, old_value)
    return inputs


def _expand_wildcards(path: Path, value: Value) -> Iterator[Path]:
    """Yields `path` once for each key or index that `value` has in the place of a `*`."""
    if "*" not in path:
        yield path
        return
    star = path.index("*")
    before, after = path[:star], path[star + 1 :]
    keys = [*map_at(value, *before), *range(len(list_at(value, *before)))]
    for key in keys:
        if key != "*":
            yield from _expand_wildcards((*before, key, *after), value)
