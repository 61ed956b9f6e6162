"""The claim stays, but the workload no longer sees its data."""

from ..model.effects import Fate
from ..model.findings import Level
from .policy import Policy

POLICY = Policy(
    name="abandoned-data",
    description="Says where a workload would no longer see the data that it has.",
    remediation="Mount the old claim as before, or copy the data to the new place.",
    severity="medium",
    default=Level.ADVISORY,
    informs=True,
    reports=lambda effect: effect.fate is Fate.ABANDONED,
)
