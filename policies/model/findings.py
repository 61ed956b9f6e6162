"""What the user is told."""

from dataclasses import dataclass
from enum import Enum


class Level(Enum):
    DISABLED = "disabled"
    ADVISORY = "advisory"
    MANDATORY = "mandatory"
    REMEDIATE = "remediate"

    @property
    def blocks(self) -> bool:
        return self in (Level.MANDATORY, Level.REMEDIATE)


@dataclass(frozen=True)
class Finding:
    policy: str
    mandatory: bool
    urn: str
    message: str
    approval_id: str | None = None
    approved: bool = False

    @property
    def level(self) -> str:
        return "mandatory" if self.mandatory else "advisory"
