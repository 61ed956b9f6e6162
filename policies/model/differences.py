"""Where two values differ."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import paths, quantity
from .kinds import RELEASE, name_path, namespace_path
from .resources import Entry
from .values import (
    Path,
    Placeholder,
    Props,
    Secret,
    Value,
    get,
    has_encrypted,
    has_unknown,
    leaves,
    map_at,
    map_leaves,
)

# Takes the place of a null, so that a comparison can tell it from a missing key.
_NULL = object()


@dataclass(frozen=True)
class Difference:
    path: Path
    old: Value
    new: Value

    @property
    def is_unknown(self) -> bool:
        return has_unknown(self.new)

    @property
    def is_encrypted(self) -> bool:
        return has_encrypted([self.old, self.new])


def differences(old: Value, new: Value, path: Path = ()) -> Iterator[Difference]:
    """Yields each place where two values differ, or may differ because of a placeholder.

    Lists of maps are compared item by item, and other lists as a whole.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif _is_list_of_maps(old) and _is_list_of_maps(new):
        for index in range(max(len(old), len(new))):
            yield from differences(get(old, index), get(new, index), (*path, index))
    elif isinstance(new, Placeholder) or old != new:
        is_same_size = path[-1:] == ("storage",) and quantity.are_same_quantity(old, new)
        if not is_same_size:
            yield Difference(path, old, new)


def _is_list_of_maps(value: Value) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def pruned_to(live: Value, declared: Value) -> Value:
    """Returns `live` without the fields that `declared` does not mention.

    Provider: `pruneLiveState` in provider.go.
    """
    if isinstance(live, dict) and isinstance(declared, dict):
        kept = {}
        for key in declared:
            # The state writes a CRD's `x-kubernetes-*` keys with underscores.
            item = live.get(key, live.get(key.replace("-", "_")))
            if item is not None:
                kept[key] = pruned_to(item, declared[key])
        return kept
    if isinstance(live, list) and isinstance(declared, list):
        return [pruned_to(item, its) for item, its in zip(live, declared, strict=False)]
    return live


def baseline(old: Entry) -> Props:
    """Returns what an entry's new inputs are compared with.

    For a Kubernetes object that is its old outputs, pruned to its old inputs.
    Provider: `Diff` in provider.go.
    """
    if old.kind in (None, RELEASE):
        return old.inputs
    pruned: Props = pruned_to(old.outputs, old.applied_inputs)
    return pruned


def object_differences(
    old: Entry, inputs: Props, ignored: tuple[str, ...], below: Path = ()
) -> list[Difference]:
    """Returns how new inputs differ from an entry at the path `below`, less `ignoreChanges`."""
    after = get(inputs, *below)
    if old.kind and below == namespace_path(old.kind):
        # The provider drops the namespace of a cluster-wide kind, and fills in a missing one.
        before = old.ref.namespace
        if not before:
            return []
        after = after or "default"
    elif old.kind and below == name_path(old.kind) and after:
        before = old.ref.name
    else:
        before = get(baseline(old), *below)
    found = differences(before, after, below)
    return [each for each in found if not paths.covered(each.path, ignored)]


def changed_values(before: Props, after: Props) -> tuple[str, ...]:
    """Returns the paths of the Helm values that differ between two inputs of a Release."""
    old_values = map_at(before, "values")
    new_values = map_at(after, "values")
    changed = set()
    for difference in differences(_with_nulls(old_values), _with_nulls(new_values)):
        if not difference.is_encrypted:
            path = up_to_secret(difference.path, [old_values, new_values])
            changed.add(paths.format_path(path))
    return tuple(sorted(changed))


def _with_nulls(values: Props) -> Value:
    """Makes each null visible. To Helm a null is not a missing key: it removes the default."""
    return map_leaves(values, lambda leaf: _NULL if leaf is None else leaf)


def up_to_secret(path: Path, sides: list[Props]) -> Path:
    """Returns a path that is safe to print. It ends at a secret map, whose keys are secret too.

    Secrets are marked on the leaves, so a secret map shows as one that has only secrets in it.
    """
    # The keys right below `spec` and `metadata` are those of the schema, and so no secret.
    shortest = 2 if path[:1] in (("spec",), ("metadata",)) else 1
    for length in range(shortest, len(path)):
        if any(_is_all_secret(get(side, *path[:length])) for side in sides):
            return path[:length]
    return path


def _is_all_secret(value: Value) -> bool:
    # A boolean cannot carry the mark.
    scalars = [leaf for leaf in leaves(value) if not isinstance(leaf, bool)]
    return bool(scalars) and all(isinstance(leaf, Secret) for leaf in scalars)
