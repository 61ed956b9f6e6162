"""The pack cannot do its work: the state is unreadable, a setting is wrong, or it has a fault."""

import traceback
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import PurePath

from ..forecast.objects.table import GUARDED
from ..model.errors import GuardError, SealedError
from ..model.inventory import kinds_in_release
from ..model.kinds import RELEASE, Kind
from ..model.notices import Failure, MisspeltKind
from .policy import Policy, Subject


def _is_close(a: str, b: str) -> bool:
    return SequenceMatcher(None, a[:300], b[:300]).ratio() >= 0.88


@cache
def _misspellings(found: Kind, given: frozenset[Kind]) -> tuple[MisspeltKind, ...]:
    """The entries that differ from an unguarded kind by case, a plural or a slip."""

    def stem(kind: Kind) -> str:
        return kind.name.lower().rstrip("iesy")

    listed = () if found in given | GUARDED else sorted(given - GUARDED, key=str)
    near = (
        k for k in listed if _is_close(k.group, found.group) and _is_close(stem(k), stem(found))
    )
    return tuple(MisspeltKind(kind, found) for kind in near)


def _check(subject: Subject) -> Iterator[MisspeltKind]:
    if subject.new and (kind := subject.new.kind):
        inside = kinds_in_release(subject.old) if kind == RELEASE and subject.old else ()
        for found in (kind, *(each for each, _ in inside)):
            yield from _misspellings(found, subject.listed)


POLICY = Policy(
    name="setup",
    description="The pack must be able to check the change. Holds the shared settings.",
    remediation="Mend the cause that the message names, and run the command again.",
    severity="high",
    check=_check,
)


def failure(error: Exception, why_sealed: str = "", urn: str = "") -> Failure:
    if isinstance(error, SealedError):
        return Failure(f"{error}\n{why_sealed}", urn)
    if isinstance(error, GuardError):
        return Failure(f"{error}")
    # The exception's own text may quote a property, so only its type and place are given.
    frames = traceback.extract_tb(error.__traceback__)
    place = " < ".join(f"{PurePath(f.filename).name}:{f.lineno}" for f in frames[:-4:-1])
    return Failure(
        f"the pack itself failed with {type(error).__name__} at {place}.\n"
        "Fix: report this to the pack's maintainers, with the line above."
    )
