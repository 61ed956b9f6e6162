"""What the user is told."""

import dataclasses
from enum import Enum

from .effects import Effect
from .frozen import dataclass
from .notices import Notice


class Level(Enum):
    DISABLED = "disabled"
    ADVISORY = "advisory"
    MANDATORY = "mandatory"
    REMEDIATE = "remediate"

    @property
    def blocks(self) -> bool:
        return self in (Level.MANDATORY, Level.REMEDIATE)


@dataclass(frozen=True)
class Approval:
    id: str
    # None until it is given.
    reason: str | None
    is_of_a_loss: bool
    stack_may_give: bool
    # It is there, with no reason or with the placeholder for one.
    lacks_reason: bool


@dataclass(frozen=True)
class Ruling:
    """A finding, before it is put into words."""

    policy: str
    mandatory: bool
    urn: str
    about: Effect | Notice
    approval: Approval | None = None
    # The like has been explained already.
    repeated: bool = False
    # The run is a preview in which the provider tries each step, and may fail on a replacement.
    has_dry_run: bool = True
    # The update has made the change, so that failing it would protect nothing.
    done: bool = False
    # It would be mandatory if the config had not lowered its policy to advisory.
    would_refuse: bool = False


@dataclasses.dataclass(frozen=True)
class AtRisk:
    """An object that a finding is about, as it may be shown."""

    kind: str
    namespace: str | None
    name: str
    size: str | None


@dataclasses.dataclass(frozen=True)
class Finding:
    policy: str
    mandatory: bool
    urn: str
    message: str
    approval_id: str | None = None
    approved: bool = False
    objects: tuple[AtRisk, ...] = ()
    # What becomes of them, in a word.
    outcome: str | None = None
    # What gives the approval, where the stack may and has not.
    approval_command: str | None = None
    # It would be mandatory if the config had not lowered its policy to advisory.
    would_refuse: bool = False

    @property
    def level(self) -> str:
        return "mandatory" if self.mandatory else "advisory"
