"""The pack cannot do its work: the state is unreadable, a setting is wrong, or it has a fault."""

import traceback
from pathlib import PurePath

from ..model.errors import GuardError, SealedError
from ..model.urn import name_of
from .policy import Policy

POLICY = Policy(
    name="setup",
    description="The pack must be able to check the change. Holds the shared settings.",
    remediation="Mend the cause that the message names, and run the command again.",
    severity="high",
)

_HEADLINE = "k8s-guard cannot check this change."


def failure(error: Exception, why_sealed: str = "", urn: str = "") -> list[str]:
    if isinstance(error, SealedError):
        subject = f'k8s-guard cannot check "{name_of(urn)}".' if urn else _HEADLINE
        return [subject, f"Cause: {error}", *why_sealed.splitlines()]
    if isinstance(error, GuardError):
        return [_HEADLINE, *f"Cause: {error}".splitlines()]
    # The exception's own text may quote a property, so only its type and place are given.
    frames = traceback.extract_tb(error.__traceback__)
    place = " < ".join(f"{PurePath(f.filename).name}:{f.lineno}" for f in frames[:-4:-1])
    return [
        _HEADLINE,
        f"Cause: the pack itself failed with {type(error).__name__} at {place}.",
        "Fix: report this to the pack's maintainers, with the line above.",
    ]


def wrong_settings(problems: tuple[str, ...]) -> list[str]:
    return ["The policy pack's config is wrong.", *problems]


def unread_state(error: Exception) -> list[str]:
    return [
        "The program has no Kubernetes resource, so it passes. If it had any, their deletion "
        "was not checked.",
        *failure(error)[1:],
    ]
