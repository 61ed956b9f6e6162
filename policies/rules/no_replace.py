"""An edit that replaces a guarded object, costs a StatefulSet its claims, or cannot be applied."""

from ..model.effects import Effect, Fate
from .policy import Policy

POLICY = Policy(
    name="no-replace",
    description="Objects that hold data must not be replaced.",
    remediation="Take the safe route that the message gives, or approve the loss by its ID.",
    severity="critical",
)

_FATES = (Fate.REPLACED, Fate.DELETED, Fate.REJECTED, Fate.REATTACHED)


def reports(effect: Effect) -> bool:
    return effect.fate in _FATES and not effect.in_result and effect.upgrade is None
