"""An edit that replaces a guarded object, costs a StatefulSet its claims, or cannot be applied."""

from ..model.effects import Fate
from .policy import Policy

_FATES = (Fate.REPLACED, Fate.DELETED, Fate.REJECTED, Fate.REATTACHED, Fate.UNCHECKED)


POLICY = Policy(
    name="no-replace",
    description="Objects that hold data must not be replaced.",
    remediation="Take the safe route that the message gives, or approve the loss by its ID.",
    severity="critical",
    reports=lambda effect: effect.fate in _FATES and not (effect.in_result or effect.upgrade),
)
