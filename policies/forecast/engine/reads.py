"""A resource that has become a `.get()`. The engine deletes its object if that reads another.

A read is missing from the result, and no policy is shown it. It shows only in what uses its name.
"""

from collections.abc import Mapping, Sequence

from ...model import paths
from ...model.kinds import CLAIM, CLAIM_KEYS, NAMESPACE, VOLUME, Kind
from ...model.resources import Deployed, Proposed
from ...model.values import Path, Props, Value, get, under
from .known import Known

# The keys under which an object of each kind is referred to.
_KEYS: Mapping[Kind | None, tuple[str, ...]] = {
    NAMESPACE: ("namespace",),
    CLAIM: CLAIM_KEYS,
    VOLUME: ("volumeName",),
}


def reads_the_same(known: Known, old: Deployed, results: Sequence[Proposed]) -> bool:
    """Some input that comes from the read refers to the object, and none to a new one."""
    keys, confirmed = _KEYS.get(old.kind, ()), False
    for user in results:
        inputs = [key for key, urns in user.property_dependencies.items() if old.urn in urns]
        if not inputs:
            continue
        before = known.state.match(user)
        now, then = (
            [*under({key: side.get(key) for key in inputs}, keys)]
            for side in (user.props, before.outputs if before else {})
        )
        if any(name != old.ref.name and name not in then for name in now):
            return False
        # What the run leaves out, or the user ignores, still has the old name.
        taken = _less_ignored({key: user.props.get(key) for key in inputs}, user.ignore_changes)
        is_named = known.targets.refreshes(user.urn) and old.ref.name in under(taken, keys)
        confirmed |= is_named and old.ref.namespace in ("", _namespace(user.props))
    # The provider fills that in for a missing namespace, and the engine compares IDs as written.
    return confirmed and "default" not in (old.ref.name, old.ref.namespace)


def _less_ignored(value: Value, ignored: tuple[str, ...], path: Path = ()) -> Value:
    if path and paths.covered(path, ignored):
        return None
    if isinstance(value, dict):
        return {key: _less_ignored(item, ignored, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_less_ignored(item, ignored, (*path, n)) for n, item in enumerate(value)]
    return value


def _namespace(outputs: Props) -> Value:
    return get(outputs, "metadata", "namespace") or outputs.get("namespace")
