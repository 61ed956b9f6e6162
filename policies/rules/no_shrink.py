"""A smaller claim or claim template."""

from dataclasses import replace

from ..forecast.forecast import Forecast
from ..model.causes import Smaller
from ..model.effects import Effect, Fate
from ..model.resources import Proposed
from ..model.values import put
from .policy import Policy

POLICY = Policy(
    name="no-shrink",
    description="Volume claims must not shrink.",
    remediation="Keep the larger size, or set this policy to remediate and the pack keeps it.",
    severity="high",
)


def reports(effect: Effect) -> bool:
    return effect.fate is Fate.SHRUNK and effect.upgrade is None


def sizes_to_keep(forecast: Forecast, new: Proposed, shrinks: list[Effect]) -> list[Smaller]:
    """Empty where the resource is replaced even so: the engine then discards a remediation."""
    causes = [effect.cause for effect in shrinks if isinstance(effect.cause, Smaller)]
    props = new.props if causes else {}
    for cause in causes:
        props = put(props, cause.path, cause.old)
    replaced = causes and forecast.peek(replace(new, load=lambda: props)).cause
    return [] if replaced else causes
