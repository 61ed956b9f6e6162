"""What the forecast says: the objects at stake, their fate, and the cause."""

from enum import Enum, IntEnum, auto

from .causes import Cause
from .frozen import dataclass
from .kinds import ObjectRef
from .values import Value


class Fate(Enum):
    REPLACED = auto()
    DELETED = auto()
    SHRUNK = auto()
    # The API server will turn the change down, midway through the update.
    REJECTED = auto()
    # A StatefulSet is recreated and finds its claims again, as they were.
    REATTACHED = auto()
    # The data stays, and nothing sees it.
    ABANDONED = auto()
    # The cluster stops refusing its deletion.
    UNLOCKED = auto()
    # A change goes ahead that could not be looked into.
    UNCHECKED = auto()
    UNDECIDED = auto()


# These only advise, unless their policy is made to block.
ADVISED = (Fate.ABANDONED, Fate.UNLOCKED)


class Harm(IntEnum):
    """What becomes of an object's data when the object is deleted."""

    NONE = auto()
    # Its operator is set to keep the claims.
    LEFT = auto()
    LOST = auto()


@dataclass(frozen=True)
class LiveClaim:
    ref: ObjectRef
    size: Value


@dataclass(frozen=True)
class Stake:
    """An object at risk."""

    urn: str
    ref: ObjectRef
    # Names this one life of the object, for approvals. A UID where there is one.
    token: str
    facts: tuple[str, ...] = ()
    # The claims of a StatefulSet, or the guarded objects of a Release.
    contents: tuple[str, ...] = ()
    generated_name: bool = False
    # A StatefulSet whose claims stay in the cluster, with nothing to use them.
    leaves_claims: bool = False
    # False for what the approval IDs that users hold leave out: a kind that was not guarded at
    # first, and what goes with an object of a Release.
    in_id: bool = True
    harm: Harm = Harm.LOST
    size: Value = None
    # Those that the cluster has in it, or that it owns.
    claims: tuple[LiveClaim, ...] = ()
    # Those that its manifest implies: a set's, or a Release's.
    holds: tuple[LiveClaim, ...] = ()


@dataclass(frozen=True)
class Upgrade:
    """The Helm upgrade or install within which an effect happens. It holds no values."""

    release: ObjectRef
    old_version: str = ""
    new_version: str = ""
    other_chart: bool = False
    changed_values: tuple[str, ...] = ()
    is_install: bool = False


@dataclass(frozen=True)
class Effect:
    fate: Fate
    cause: Cause
    stakes: tuple[Stake, ...]
    upgrade: Upgrade | None = None
    # Only the result of the run shows it, so it cannot stop an update.
    in_result: bool = False
    caveats: tuple[Cause, ...] = ()
    # What the lock would not let go, each with its UID.
    locked: tuple[tuple[ObjectRef, str], ...] = ()


@dataclass(frozen=True)
class Unread:
    """A question that had no answer, so that the state stood in for the cluster."""

    ref: ObjectRef
    reason: str
    # False for a Release in which the state names no data, and for a list that only adds detail.
    matters: bool = True
    # The question was what belongs to the object, and not the object itself.
    is_list: bool = False
