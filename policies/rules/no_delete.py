"""A guarded object that is gone from the result, or that a resource option replaces."""

from ..model.effects import ADVISED
from .policy import Policy

POLICY = Policy(
    name="no-delete",
    description="Objects that hold data must not be deleted.",
    remediation=(
        "Deploy retainOnDelete before removing the resource, add an alias if it was renamed, "
        "or approve the loss by its ID. Never give this policy a Pulumi policy exception."
    ),
    severity="critical",
    on_stack=True,
    reports=lambda effect: effect.in_result and effect.fate not in ADVISED,
)
