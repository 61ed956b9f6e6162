"""An update without a preview, in which only `protect` can stop a deletion."""

from collections.abc import Iterator

from ..forecast.engine.targets import Targets
from ..model.findings import Level
from ..model.kinds import STACK_TYPE
from ..model.notices import Unprotected
from .policy import Policy, Subject


def _check(subject: Subject) -> Iterator[Unprotected]:
    run, new, inventory = subject.run, subject.new, subject.inventory
    if inventory and new and new.type == STACK_TYPE and run.skip_preview and not run.preview:
        targets = Targets(inventory.state, run)
        reached = (r for r in inventory.guarded if targets.deletes(r.urn))
        counted = (r for r in reached if not subject.exempts(POLICY.name, r.urn))
        bare = (r for r in counted if run.ignore_protect or not r.protect)
        if exposed := tuple(r.ref for r in bare if not r.retain_on_delete):
            yield Unprotected(exposed, lifted=run.ignore_protect)


POLICY: Policy = Policy(
    name="unpreviewed-update",
    description="An update that skips its preview needs protect on objects that hold data.",
    remediation="Set protect on the listed resources, and deploy that once with a preview.",
    severity="medium",
    default=Level.ADVISORY,
    informs=True,
    check=_check,
)
