"""A smaller claim or claim template."""

from collections.abc import Iterable
from dataclasses import replace

from ..forecast.engine.known import Known
from ..forecast.engine.steps import decide
from ..model.causes import Smaller
from ..model.effects import Effect, Fate
from ..model.resources import Proposed
from ..model.values import put
from ..model.world import World
from .policy import Policy


def sizes_to_keep(
    known: Known, world: World, new: Proposed, shrinks: Iterable[Effect]
) -> list[Smaller]:
    """Empty where the resource is replaced even so: the engine then discards a remediation."""
    causes = [effect.cause for effect in shrinks if isinstance(effect.cause, Smaller)]
    props = new.props if causes else {}
    for cause in causes:
        props = put(props, cause.path, cause.old)
    return [] if causes and decide(known, world, replace(new, load=lambda: props)).cause else causes


POLICY = Policy(
    name="no-shrink",
    description="Volume claims must not shrink.",
    remediation="Keep the larger size, or set this policy to remediate and the pack keeps it.",
    severity="high",
    reports=lambda effect: effect.fate is Fate.SHRUNK and effect.upgrade is None,
)
