"""The pack cannot do its work: the state is unreadable, a setting is wrong, or it has a fault."""

import traceback
from pathlib import PurePath

from ..model.errors import GuardError, SealedError
from ..model.notices import Failure
from .policy import Policy

POLICY = Policy(
    name="setup",
    description="The pack must be able to check the change. Holds the shared settings.",
    remediation="Mend the cause that the message names, and run the command again.",
    severity="high",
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
