"""An approval in the stack's config that matches nothing any more."""

from ..model.findings import Level
from ..model.notices import UnusedApproval
from .policy import Policy

POLICY = Policy(
    name="unused-approval",
    description="Approvals that have served should be removed.",
    remediation="Remove the approval with pulumi config rm.",
    severity="low",
    default=Level.ADVISORY,
    on_stack=True,
    informs=True,
    check=lambda subject: map(UnusedApproval, subject.unmatched),
)
