"""An approval in the stack's config that matches nothing any more."""

import shlex

from ..model.findings import Level
from .approvals import KEY_PREFIX
from .policy import Policy

POLICY = Policy(
    name="unused-approval",
    description="Approvals that have served should be removed.",
    remediation="Remove the approval with pulumi config rm.",
    severity="low",
    default=Level.ADVISORY,
    on_stack=True,
)


def check(approval_id: str) -> list[str]:
    return [
        f"Approval {approval_id} matches no change.",
        f"Remove it: pulumi config rm {shlex.quote(KEY_PREFIX + approval_id)}",
    ]
