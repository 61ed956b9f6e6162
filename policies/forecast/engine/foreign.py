"""Another provider's resource may be replaced delete-first, and nothing tells a policy so."""

from collections.abc import Iterator

from ...model.causes import MayDeleteFirst
from ...model.kinds import is_kubernetes
from ...model.steps import Delete
from ...model.values import UNKNOWN, holds
from ...model.world import World
from . import cascade
from .deletes import delete
from .known import Known, at_the_start
from .masked import Outcomes, is_unsettled


def possible_cascades(known: Known, world: World, outcomes: Outcomes) -> Iterator[Delete]:
    """Only through unknown inputs: with known ones, the result shows whether an object is new."""
    proposals, before = known.proposals, at_the_start(known.inventory, known.run)
    for urn in proposals:
        root = known.state.by_urn[urn]
        settled = urn in known.deleted_first or urn in known.replaced
        if settled or not root.custom or root.kind or is_kubernetes(root.type):
            continue
        if not is_unsettled(known, urn, outcomes.get(urn)):
            continue
        dependents = cascade.deleted_before(before, world, root)
        if any(r.urn in proposals and holds(proposals[r.urn].props, UNKNOWN) for r in dependents):
            exposed = (r for r in dependents if not r.protect)
            yield delete(before, MayDeleteFirst(root.label), exposed)
