"""What a policy is, and what it is shown."""

from dataclasses import dataclass
from typing import Literal

from ..model.effects import Effect
from ..model.findings import Level
from ..model.resources import Proposed, State
from ..model.run import Run


@dataclass(frozen=True)
class Policy:
    name: str
    description: str
    remediation: str
    severity: Literal["low", "medium", "high", "critical"]
    default: Level = Level.MANDATORY
    on_stack: bool = False


@dataclass(frozen=True)
class Subject:
    """One resource, for the policies that judge more than its effects."""

    new: Proposed
    # None where there is no update to compare with, or its state could not be read.
    state: State | None
    run: Run
    effects: tuple[Effect, ...]
