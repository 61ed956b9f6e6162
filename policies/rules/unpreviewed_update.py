"""An update without a preview, in which only `protect` or the lock can stop a deletion."""

from collections.abc import Iterator

from ..forecast.engine.targets import Targets
from ..model.effects import Fate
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
        if exposed := tuple(
            r.ref for r in bare if not (r.retain_on_delete or subject.is_locked(r))
        ):
            yield Unprotected(exposed, lifted=run.ignore_protect)


POLICY: Policy = Policy(
    name="unpreviewed-update",
    description="An update that skips its preview needs protect or the lock on what holds data.",
    remediation="Set protect on the listed resources and deploy that with a preview, or lock them.",
    severity="medium",
    default=Level.ADVISORY,
    informs=True,
    reports=lambda effect: effect.fate is Fate.UNLOCKED,
    check=_check,
)
