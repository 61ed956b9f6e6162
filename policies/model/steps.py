"""What the engine will have the provider do to objects that may exist."""

from collections.abc import Mapping

from .causes import Cause, NotKnown
from .frozen import dataclass
from .kinds import ObjectRef
from .resources import Deployed, Proposed
from .values import Props


@dataclass(frozen=True, repr=False)
class Apply:
    """A server-side apply. It clears each field that it leaves out and no other manager owns."""

    # The field managers that keep nothing by what they had before this run.
    leaving: frozenset[str]
    # What this run applies to the object before it.
    earlier: tuple[Proposed, ...] = ()
    # The provider first takes over the fields of kubectl and of client-side applies.
    absorbs: bool = False


@dataclass(frozen=True, repr=False)
class Update:
    """Also a create that lands on an object that is there."""

    old: Deployed
    new: Proposed
    # Those of the provider that reaches the object.
    settings: Props
    # An unknown decides whether the object is replaced instead.
    tentative: bool = False
    apply: Apply | None = None


@dataclass(frozen=True, repr=False)
class Deploy:
    """Helm runs for a Release: an upgrade of `old`, or else an install."""

    old: Deployed | None
    new: Proposed
    settings: Props
    # The guarded entries that may yet be deleted, each with the settings that reach it.
    leaving: Mapping[Deployed, Props]
    # The Release that it replaces, if that is uninstalled.
    predecessor: Deployed | None = None
    # A Release of its name is uninstalled first.
    frees_name: bool = False


@dataclass(frozen=True, repr=False)
class Patch:
    """Its target may be another resource's object, a set's claim, or anybody's."""

    old: Deployed | None
    # None where it is deleted, which gives up its fields.
    new: Proposed | None
    urn: str
    target: ObjectRef
    holder: Deployed | None
    settings: Props
    apply: Apply
    # A create, which most likely finds no object there.
    by_chance: bool = False


@dataclass(frozen=True)
class Replacement:
    """With a `NotKnown` cause, the preview plans one and the update may not."""

    old: Deployed
    new: Proposed
    cause: Cause
    delete_first: bool
    same_name: bool


@dataclass(frozen=True, repr=False)
class Delete:
    """Entries whose objects go for one cause, each with the settings that reach it."""

    cause: Cause
    entries: Mapping[Deployed, Props]
    patches: tuple[Patch, ...] = ()
    # Entries that no longer name one of these as their owner, by the time it is deleted.
    disowned: frozenset[Deployed] = frozenset()
    replacement: Replacement | None = None
    # The URNs of all that is known to be deleted or replaced in this run.
    going: frozenset[str] = frozenset()
    # What the engine deletes ahead of the replacement.
    dependents: tuple[Deployed, ...] = ()
    in_result: bool = False
    # The update has done it, so a read would find every lost object gone and call that harmless.
    done: bool = False

    @property
    def undecided(self) -> bool:
        return isinstance(self.cause, NotKnown)


@dataclass(frozen=True)
class Unclear:
    """A Release has an unknown value, so that a preview cannot show what Helm will do."""

    old: Deployed
    cause: NotKnown


@dataclass(frozen=True, repr=False)
class Rollout:
    """A workload that mounts a claim gets new inputs, or another takes its place."""

    old: Deployed
    new: Proposed
    settings: Props


Step = Update | Deploy | Patch | Delete | Unclear | Rollout
