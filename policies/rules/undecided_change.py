"""What the pack cannot tell: not yet, or not from where it stands."""

from ..model.effects import Effect, Fate
from ..model.findings import Level
from .policy import Policy

POLICY = Policy(
    name="undecided-change",
    description="Says where the pack could not tell whether data is at risk.",
    remediation="Nothing, if the update will decide. Otherwise check the named objects yourself.",
    severity="low",
    default=Level.ADVISORY,
)


def reports(effect: Effect) -> bool:
    return effect.fate is Fate.UNDECIDED
