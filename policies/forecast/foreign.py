"""Another provider's resource may be replaced delete-first, and nothing tells a policy so."""

from collections.abc import Iterator
from dataclasses import replace

from ..model.causes import MayDeleteFirst
from ..model.effects import Effect, Fate
from ..model.kinds import is_kubernetes
from ..model.resources import Deployed
from ..model.values import UNKNOWN, holds
from . import cascade
from .consequences import label
from .losses import destroyed, distinct, outermost_first
from .masked import Outcomes, is_unsettled
from .scene import Progress, Scene


def possible_cascades(scene: Scene, outcomes: Outcomes) -> Iterator[Effect]:
    """Only through unknown inputs: with known ones, the result shows whether an object is new."""
    proposals, progress = scene.progress.proposals, scene.progress
    at_the_start = replace(scene, progress=Progress(), ask_cluster=False)
    for urn in proposals:
        root = scene.state.by_urn[urn]
        if not _is_foreign(root) or urn in progress.deleted_first or urn in progress.replaced:
            continue
        if not is_unsettled(scene, urn, outcomes.get(urn)):
            continue
        dependents = cascade.deleted_before(at_the_start, root)
        if any(r.urn in proposals and holds(proposals[r.urn].props, UNKNOWN) for r in dependents):
            exposed = outermost_first(r for r in dependents if not r.protect)
            if stakes := distinct(s for r in exposed for s in destroyed(at_the_start, r)):
                yield Effect(Fate.UNDECIDED, MayDeleteFirst(label(root)), stakes)


def _is_foreign(resource: Deployed) -> bool:
    return resource.custom and not is_kubernetes(resource.type)
