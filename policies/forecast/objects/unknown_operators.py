"""Edits of a custom resource whose operator is not in the table.

The pack does not know what that operator does. But if the resource owns claims, and its spec loses
or shrinks what looks like their size, the data is very likely at risk.
"""

from ...model import paths
from ...model.causes import SizeReduced, SpecChanged
from ...model.changes import Edit
from ...model.differences import Difference
from ...model.effects import Effect, Fate
from ...model.world import Risk
from . import live_claims, operated
from .cluster import Cluster
from .comparison import Comparison
from .stakes import stake_of
from .storage_guesses import size_changes


def effects_of_edit(cluster: Cluster, edit: Edit) -> list[Effect]:
    """Returns an effect for each size that is lost or shrinks, if the resource owns claims.

    The sizes are compared from the state, so that any other edit causes no read.
    """
    if edit.may_be_replaced:
        return []
    last_known = edit.target.last_known
    comparison = Comparison(cluster, stake_of(cluster, last_known), last_known, edit)
    before = {"spec": edit.declared_before.get("spec")}
    sizes = size_changes(before, {"spec": comparison.merged(("spec",))})
    if not sizes:
        return []

    current = cluster.world.current(edit.target, Risk.NONE) or last_known
    owned = cluster.for_message(live_claims.owned_by(cluster, current))
    if not owned:
        return []
    effects = []
    for size in sizes:
        fate = Fate.DELETED if size.new is None else Fate.SHRUNK
        effect = comparison.partial_effect(fate, _cause(size), paths.format_path(size.path))
        effects.append(operated.with_claims(effect, owned))
    return effects


def _cause(size: Difference) -> SizeReduced | SpecChanged:
    if size.new is not None:
        return SizeReduced(size.path, size.old, size.new)
    return SpecChanged(
        path=size.path,
        names=(),
        old=size.old,
        new=None,
        does="may delete its claims, or start without them",
        route=(
            "keep it as it was. The pack does not know this operator, so approve the edit if the "
            "operator's docs say that the claims stay in use"
        ),
    )
