"""An update without a preview, in which only `protect` can stop a deletion."""

from collections.abc import Sequence

from ..model.findings import Level
from ..model.resources import Deployed
from ..model.run import Run
from .policy import Policy
from .wording import listing

POLICY = Policy(
    name="unpreviewed-update",
    description="An update that skips its preview needs protect on objects that hold data.",
    remediation="Set protect on the listed resources, and deploy that once with a preview.",
    severity="medium",
    default=Level.ADVISORY,
)


def check(run: Run, guarded: Sequence[Deployed]) -> list[str]:
    exposed = [
        r for r in guarded if not r.retain_on_delete and (run.ignore_protect or not r.protect)
    ]
    if run.preview or not run.skip_preview or not exposed:
        return []
    names = listing([f"{r.ref}" for r in exposed])
    if run.ignore_protect:
        cause, fix = "--ignore-protect lifts protect from", "run it with a preview"
    else:
        cause, fix = (
            "protect is not set on",
            "set protect=True, and deploy that once with a preview",
        )
    return [
        "This update skips its preview, so the pack cannot stop a deletion.",
        f"Cause: {cause} {names}.",
        f"Keep the data: {fix}.",
    ]
