"""What a policy is, and what it is shown."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from ..forecast.safeguards import Safeguards
from ..model.effects import Effect
from ..model.findings import Level
from ..model.frozen import dataclass
from ..model.inventory import Inventory
from ..model.kinds import Kind
from ..model.notices import Notice
from ..model.resources import Deployed, Proposed
from ..model.run import Run


@dataclass(frozen=True)
class Subject:
    run: Run
    # None where there is no update to compare with, or its state could not be read.
    inventory: Inventory | None
    # Those of `guardedKinds`.
    listed: frozenset[Kind]
    allow_existing: bool
    require_protect: bool
    exempts: Callable[[str, str], bool]
    # None wherever the inventory is.
    safeguards: Safeguards | None
    # None for the result of the run.
    new: Proposed | None
    effects: tuple[Effect, ...]
    # With the result: the stack's approvals that no change has matched.
    unmatched: Sequence[str]

    @property
    def old(self) -> Deployed | None:
        return self.inventory.state.match(self.new) if self.inventory and self.new else None


@dataclass(frozen=True)
class Policy:
    name: str
    description: str
    remediation: str
    severity: Literal["low", "medium", "high", "critical"]
    default: Level = Level.MANDATORY
    on_stack: bool = False
    # It only informs, so `"all"` never makes it block.
    informs: bool = False
    # Every effect is reported by exactly one policy.
    reports: Callable[[Effect], bool] = lambda _: False
    check: Callable[[Subject], Iterable[Notice]] | None = None
