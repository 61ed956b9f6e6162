"""A guarded object is left with neither `protect` nor the lock, so `destroy` can delete it."""

from collections.abc import Iterator

from ..model.effects import Fate
from ..model.findings import Level
from ..model.notices import Unprotected
from .policy import Policy, Subject


def _check(subject: Subject) -> Iterator[Unprotected]:
    new, old = subject.new, subject.old
    if not (new and subject.require_protect and subject.safeguards):
        return
    if subject.exempts(POLICY.name, new.urn):
        return
    # A replacement needs `protect` off. `no-replace` refuses it, unless someone has approved it.
    if any(effect.fate is Fate.REPLACED for effect in subject.effects):
        return
    if subject.run.partial:
        # `--target` and `--exclude` are for one urgent change. Refuse only a new object there, or
        # one that loses `protect`.
        is_left_out = not subject.safeguards.known.targets.may_change(new.urn)
        if is_left_out or (old and not old.protect):
            return
    if subject.safeguards.is_unprotected(new):
        yield Unprotected(new)


POLICY: Policy = Policy(
    name="unprotected-data",
    description="What holds data needs protect or the lock, since pulumi destroy loads no pack.",
    remediation="Set protect on the resource, or have the lock cover it.",
    severity="medium",
    default=Level.ADVISORY,
    informs=True,
    reports=lambda effect: effect.fate is Fate.UNLOCKED,
    check=_check,
)
