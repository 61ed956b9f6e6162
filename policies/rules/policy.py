"""What a policy is, and what its check is shown."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from ..forecast.safeguards import Safeguards
from ..model.effects import Effect
from ..model.findings import Level
from ..model.kinds import Kind
from ..model.notices import Notice
from ..model.resources import Entry, Proposed
from ..model.run import Run


@dataclass(frozen=True)
class Subject:
    """One resource of the program, with all that a check may want to know about it."""

    new: Proposed
    # Its entry in the state, if it has one.
    old: Entry | None
    effects: tuple[Effect, ...]
    run: Run
    # None if there is no state to compare with, as in an audit, or it could not be read.
    safeguards: Safeguards | None
    # The settings `guardedKinds`, `allowExistingProviders` and `requireProtect`.
    configured_kinds: frozenset[Kind]
    allow_existing_providers: bool
    require_protect: bool

    @property
    def has_state(self) -> bool:
        return self.safeguards is not None


@dataclass(frozen=True)
class Policy:
    name: str
    description: str
    remediation: str
    severity: Literal["low", "medium", "high", "critical"]
    default: Level = Level.MANDATORY
    # True for a stack policy, which the engine asks about the result of a run.
    on_stack: bool = False
    # True if the policy only informs, so that `"all": "mandatory"` does not make it block.
    informs: bool = False
    # Finds what the policy has to say about a resource, besides the effects that it reports.
    check: Callable[[Subject], Iterable[Notice]] | None = None
