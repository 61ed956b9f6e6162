"""What the pack cannot tell: not yet, or not from where it stands."""

from ..model.effects import Fate
from ..model.findings import Level
from .policy import Policy

POLICY = Policy(
    name="undecided-change",
    description="Says where the pack could not tell whether data is at risk.",
    remediation="Nothing, if the update will decide. Otherwise check the named objects yourself.",
    severity="low",
    default=Level.ADVISORY,
    informs=True,
    reports=lambda effect: effect.fate is Fate.UNDECIDED,
)
