"""Why something will happen to an object. `messages` has a sentence and a route for each."""

from .frozen import dataclass
from .kinds import ObjectRef
from .mounts import Mount
from .values import Path, Value


@dataclass(frozen=True)
class FieldChanged:
    """A field changes that cannot change in place."""

    path: Path
    old: Value
    new: Value
    # Where a set's templates only grow: the claims of each, and its new size.
    grown: tuple[tuple[tuple[str, ...], Value], ...] = ()


@dataclass(frozen=True)
class ProviderChanged:
    """The provider's own comparison finds another cluster."""

    old_urn: str
    new_urn: str
    setting: str
    cluster_fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class LegacyMove:
    """A change of provider under an engine that does not compare them."""

    old_urn: str
    new_urn: str
    # False once an update has created the new provider, as an alias then comes too late.
    may_alias: bool = False


@dataclass(frozen=True)
class TakenOver:
    old_urn: str
    new_urn: str
    # The URN of a component above it that may have been renamed.
    component: str = ""
    # The URN of its old parent, if that has `protect`.
    protected_parent: str = ""


@dataclass(frozen=True)
class Requested:
    urn: str
    tainted: bool


@dataclass(frozen=True)
class OptionTriggered:
    option: str
    trigger: str


@dataclass(frozen=True)
class Cascade:
    root: str
    why: "Cause"


@dataclass(frozen=True)
class OwnerReplaced:
    owner: str
    why: "Cause"


@dataclass(frozen=True)
class OwnerMissing:
    owner: ObjectRef


@dataclass(frozen=True)
class Interrupted:
    urn: str


@dataclass(frozen=True)
class Removed:
    urn: str
    maybe_renamed: bool
    component: str = ""
    # The name of the Chart that it was in, if that is gone too.
    chart: str = ""


@dataclass(frozen=True)
class HiddenOption:
    """The plan replaces an object that its provider would update, so a resource option does it."""

    fields: tuple[str, ...]


@dataclass(frozen=True)
class InPlan:
    """The plan has a replacement, for a reason that it does not show."""

    fields: tuple[str, ...]


@dataclass(frozen=True)
class Smaller:
    path: Path
    old: Value
    new: Value
    grown_outside: bool = False


@dataclass(frozen=True)
class ScaledDown:
    pass


@dataclass(frozen=True)
class Renumbered:
    old_start: int
    new_start: int


@dataclass(frozen=True)
class SpecChanged:
    """An edit of a custom resource on which its operator acts."""

    path: Path
    # What names the list items on the way, as pairs of a field and its value.
    names: tuple[tuple[str, Value], ...]
    old: Value
    # None where the part is removed.
    new: Value
    # The settings under which it does, as pairs of a path and its value.
    under: tuple[tuple[Path, Value], ...] = ()
    # From the table of operators.
    does: str = ""
    route: str = ""
    # How many other changes in the edit do the like.
    more: int = 0


@dataclass(frozen=True)
class SchemaPrunes:
    version: str
    field: Path
    objects: tuple[ObjectRef, ...]


@dataclass(frozen=True)
class VersionDropped:
    version: str


@dataclass(frozen=True)
class Rebound:
    """A bound volume is given to another claim."""

    claim: ObjectRef


@dataclass(frozen=True)
class Reclaimed:
    """A volume that is released gets a policy that deletes it."""

    policy: str


@dataclass(frozen=True)
class Unmounted:
    """A workload, or the one that takes its place, no longer sees what it saw of a claim."""

    workload: ObjectRef
    was: Mount
    # What it has there now.
    now: Mount | None
    successor: ObjectRef | None = None


@dataclass(frozen=True)
class LockLifted:
    """The object loses the lock's label, or is the lock and stops denying."""

    by_label: bool


@dataclass(frozen=True)
class GivenUp:
    """A Patch goes, and the fields that only it has set go back to their defaults."""

    urn: str
    why: "Cause"


@dataclass(frozen=True)
class DroppedByChart:
    becomes_hook: bool = False


@dataclass(frozen=True)
class HookRuns:
    """Helm deletes whatever has a hook's name before it runs the hook."""

    event: str


@dataclass(frozen=True)
class Adopted:
    """Helm takes over an object whose resource then goes."""

    urn: str


@dataclass(frozen=True)
class NotKnown:
    """An input is unknown in this preview."""

    what: str


@dataclass(frozen=True)
class NoLongerIgnored:
    """A replacement is created with the program's own values, of which a policy is shown none."""

    pattern: str


@dataclass(frozen=True)
class NotAnswered:
    """The provider plugin could not say whether the change replaces a resource."""

    what: str
    reason: str


@dataclass(frozen=True)
class NotRead:
    reason: str


@dataclass(frozen=True)
class NotListed:
    reason: str


@dataclass(frozen=True)
class NotRendered:
    reason: str


@dataclass(frozen=True)
class UntrustedRender:
    reason: str


_ByInputs = FieldChanged | ProviderChanged | LegacyMove | TakenOver | Removed
_ByEngine = Requested | OptionTriggered | Cascade | Interrupted | HiddenOption | InPlan
_InCluster = OwnerReplaced | OwnerMissing | Smaller | ScaledDown | Renumbered | GivenUp | LockLifted
_InPlace = SpecChanged | SchemaPrunes | VersionDropped | Rebound | Reclaimed | Unmounted
_ByHelm = DroppedByChart | HookRuns | Adopted
_Hidden = NotKnown | NoLongerIgnored
_Failed = NotAnswered | NotRead | NotListed | NotRendered | UntrustedRender
Cause = _ByInputs | _ByEngine | _InCluster | _InPlace | _ByHelm | _Hidden | _Failed
