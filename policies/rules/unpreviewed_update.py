"""An update had no preview, and the pack could not run one in its place."""

from .policy import Policy

POLICY = Policy(
    name="unpreviewed-update",
    description="An update that could delete data needs a preview, its own or the pack's.",
    remediation="Make pulumi preview succeed, or set protect on what holds data, or lock it.",
    severity="high",
)
