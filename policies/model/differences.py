"""Where two values differ."""

from collections.abc import Iterator

from . import paths, quantity
from .frozen import dataclass
from .kinds import RELEASE, name_path, namespace_path
from .resources import Deployed
from .values import (
    SEALED,
    UNKNOWN,
    Mark,
    Path,
    Props,
    Secret,
    Value,
    get,
    holds,
    leaves,
    map_at,
    map_leaves,
)


@dataclass(frozen=True)
class Difference:
    path: Path
    old: Value
    new: Value

    @property
    def unknown(self) -> bool:
        return holds(self.new, UNKNOWN)

    @property
    def sealed(self) -> bool:
        return holds([self.old, self.new], SEALED)


def pruned(live: Value, declared: Value) -> Value:
    """`live`, less what `declared` does not mention."""
    if isinstance(live, dict) and isinstance(declared, dict):
        # The state spells a CRD's `x-kubernetes-*` keys with underscores.
        found = {k: live.get(k, live.get(k.replace("-", "_"))) for k in declared}
        return {k: pruned(item, declared[k]) for k, item in found.items() if item is not None}
    if isinstance(live, list) and isinstance(declared, list):
        return [pruned(a, b) for a, b in zip(live, declared, strict=False)]
    return live


def differences(old: Value, new: Value, path: Path = ()) -> Iterator[Difference]:
    """Every place where the two differ or, because of a mark, may."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and _are_records(old, new):
        for index in range(max(len(old), len(new))):
            yield from differences(get(old, index), get(new, index), (*path, index))
    elif (isinstance(new, Mark) or old != new) and not (
        path[-1:] == ("storage",) and quantity.spelled_alike(old, new)
    ):
        yield Difference(path, old, new)


def _are_records(*lists: list[Value]) -> bool:
    return all(isinstance(item, dict) for items in lists for item in items)


def baseline(old: Deployed) -> Props:
    """The old side of a comparison: what was last seen, less what the inputs did not mention."""
    return old.inputs if old.kind in (None, RELEASE) else pruned(old.outputs, old.applied)


def object_differences(
    old: Deployed, inputs: Props, ignored: tuple[str, ...], below: Path = ()
) -> list[Difference]:
    """How new inputs differ from an entry, at or under `below`."""
    if old.kind and below == namespace_path(old.kind):
        # The provider drops the namespace of a cluster-wide kind, and fills in a missing one.
        before: Value = old.ref.namespace
        after = before and (get(inputs, *below) or "default")
    elif old.kind and below == name_path(old.kind) and get(inputs, *below):
        before, after = old.ref.name, get(inputs, *below)
    else:
        before, after = get(baseline(old), *below), get(inputs, *below)
    return [d for d in differences(before, after, below) if not paths.covered(d.path, ignored)]


def changed_values(before: Props, after: Props) -> tuple[str, ...]:
    """Between two Releases. To Helm a null is not absent: it removes the chart's default."""
    sides = [map_at(side, "values") for side in (before, after)]
    found = differences(*(map_leaves(s, lambda v: ... if v is None else v) for s in sides))
    return tuple(sorted({paths.spell(_up_to_secret(d.path, sides)) for d in found if not d.sealed}))


def _up_to_secret(path: Path, sides: list[Props]) -> Path:
    """The keys of a secret map are secret too. It shows as one that has only secrets in it."""
    for end in range(1, len(path)):
        for side in sides:
            inner = [leaf for leaf in leaves(get(side, *path[:end])) if not isinstance(leaf, bool)]
            if inner and all(isinstance(leaf, Secret) for leaf in inner):
                return path[:end]
    return path
