"""What the policy `setup` reports: a failure of the pack, or a misspelled `guardedKinds`."""

import traceback
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import PurePath

from ..forecast.objects.table import GUARDED
from ..model.errors import EncryptedError, GuardError
from ..model.kinds import RELEASE, Kind
from ..model.notices import Failure, MisspeltKind
from ..model.releases import kinds_in_release
from .policy import Subject

# How alike two names must be, from 0 to 1, for one to count as a typo of the other.
_TYPO_SIMILARITY = 0.88
# Comparing takes quadratic time, and no real name is longer than this.
_LONGEST_NAME = 300


def failure(error: Exception, why_encrypted: str = "", urn: str = "") -> Failure:
    """Returns the notice for an exception that has kept the pack from its verdict."""
    if isinstance(error, EncryptedError):
        return Failure(f"{error}\n{why_encrypted}", urn)
    if isinstance(error, GuardError):
        return Failure(f"{error}")
    # The exception's own text may quote a property, so only its type and place are given.
    innermost = reversed(traceback.extract_tb(error.__traceback__)[-3:])
    place = " < ".join(f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in innermost)
    return Failure(
        f"the pack itself failed with {type(error).__name__} at {place}.\n"
        "Fix: report this to the pack's maintainers, with the line above."
    )


def check_guarded_kinds(subject: Subject) -> Iterator[MisspeltKind]:
    """Yields a notice if `guardedKinds` nearly names a resource's kind, or one in a Release."""
    if subject.new.kind is None:
        return
    kinds = [subject.new.kind]
    if subject.new.kind == RELEASE and subject.old:
        kinds += [kind for kind, _ in kinds_in_release(subject.old)]
    for kind in kinds:
        yield from _misspellings(kind, subject.configured_kinds)


@cache
def _misspellings(found: Kind, configured: frozenset[Kind]) -> tuple[MisspeltKind, ...]:
    """Returns the configured kinds that differ from an unguarded one by case, plural or typo."""
    if found in configured or found in GUARDED:
        return ()
    notices = []
    for kind in sorted(configured - GUARDED, key=str):
        if _is_close(kind.group, found.group) and _is_close(_stem(kind), _stem(found)):
            notices.append(MisspeltKind(kind, found))
    return tuple(notices)


def _stem(kind: Kind) -> str:
    """Returns a name without the letters in which its plural may differ: Policy, policies."""
    return kind.name.lower().rstrip("iesy")


def _is_close(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, one[:_LONGEST_NAME], other[:_LONGEST_NAME])
    return matcher.ratio() >= _TYPO_SIMILARITY
