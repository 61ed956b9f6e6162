"""Edits of a custom resource whose operator is not in the table.

The pack does not know what that operator does. But if the resource owns claims, and its spec loses
or shrinks what looks like their size, the data is very likely at risk.
"""

from dataclasses import replace

from ...model import paths
from ...model.causes import SizeReduced, SpecChanged
from ...model.changes import Edit
from ...model.disk_hints import likely_disk_sizes
from ...model.effects import Effect, Fate
from ...model.values import UNKNOWN, Path, Props, Value, get
from . import claims
from .cluster import Cluster
from .comparison import Comparison
from .ownership import Owners
from .stakes import stake_of

_SPEC: Path = ("spec",)


def effects_of_edit(cluster: Cluster, edit: Edit) -> list[Effect]:
    """Returns an effect for each size that is lost or shrinks, if the resource owns claims.

    The sizes are compared from the state, so that any other edit causes no read.
    """
    before = edit.declared_before
    last_known = edit.target.last_known
    comparison = Comparison(cluster, stake_of(cluster, last_known), last_known, edit)
    causes = _size_changes(before, {"spec": comparison.merged(_SPEC)})
    if not causes or edit.may_be_replaced:
        return []

    ref = edit.target.ref
    owners = Owners(cluster, lambda owner: owner == ref, are_cluster_wide=not ref.namespace)
    owned = cluster.for_message(owners.owned_among(cluster.claims(ref.namespace)))
    if not owned:
        return []
    stake = replace(comparison.stake, live_claims=owned)
    comparison = replace(comparison, stake=stake.with_tokens(*(claim.uid for claim in owned)))
    effects = []
    for cause in causes:
        fate = Fate.SHRUNK if isinstance(cause, SizeReduced) else Fate.DELETED
        effects.append(comparison.partial_effect(fate, cause, paths.format_path(cause.path)))
    return effects


def _size_changes(before: Props, after: Props) -> list[SizeReduced | SpecChanged]:
    """Returns each size of `before` that is smaller in `after`, or is no longer there.

    A size that has only moved to another field is not lost. That happens with a new API version.
    """
    old_sizes = _sizes_by_place(before)
    new_sizes = _sizes_by_place(after)
    added = [size for place, (_, size) in new_sizes.items() if place not in old_sizes]
    causes: list[SizeReduced | SpecChanged] = []
    for place, (old_path, old) in old_sizes.items():
        if place in new_sizes:
            new_path, new = new_sizes[place]
            if claims.is_smaller(new, old):
                causes.append(SizeReduced(new_path, old, new))
            continue
        # The update knows the value, and judges the edit before its step.
        if get(after, *old_path) is UNKNOWN:
            continue
        moved = next((size for size in added if not claims.is_smaller(size, old)), None)
        if moved is None:
            causes.append(_size_lost(old_path, old))
        else:
            added.remove(moved)
    return causes


def _sizes_by_place(manifest: Props) -> dict[Path, tuple[Path, Value]]:
    """Returns the path and value of each size, by a key that survives a reordered list.

    In that key, a list item that has a name is known by its name and not by its index.
    """
    found = {}
    for path, size in likely_disk_sizes(manifest.get("spec"), _SPEC):
        place = list(path)
        for position, key in enumerate(path):
            name = get(manifest, *path[: position + 1], "name")
            if isinstance(key, int) and isinstance(name, str):
                place[position] = name
        found[tuple(place)] = (path, size)
    return found


def _size_lost(path: Path, old: Value) -> SpecChanged:
    return SpecChanged(
        path=path,
        names=(),
        old=old,
        new=None,
        does="may delete its claims, or start without them",
        route=(
            "keep it as it was. The pack does not know this operator, so approve the edit if the "
            "operator's docs say that the claims stay in use"
        ),
    )
