"""The check of `unprotected-data`: `pulumi destroy` loads no pack, so data needs a safeguard."""

from collections.abc import Iterator

from ..model.effects import Fate
from ..model.notices import Unprotected
from .policy import Subject


def check_protection(subject: Subject) -> Iterator[Unprotected]:
    """Yields a notice, under `requireProtect`, for a guarded object that has no safeguard."""
    old, new = subject.old, subject.new
    if not subject.require_protect or subject.safeguards is None:
        return
    # A replacement needs `protect` off. `no-replace` refuses it, unless someone has approved it.
    if any(effect.fate is Fate.REPLACED for effect in subject.effects):
        return
    if subject.run.is_partial:
        # `--target` and `--exclude` are for one urgent change. Refuse only a new object there, or
        # one that loses `protect`.
        is_left_out = not subject.safeguards.targets.may_change(new.urn)
        if is_left_out or (old and not old.protect):
            return
    if subject.safeguards.is_unprotected(new):
        yield Unprotected(new)
