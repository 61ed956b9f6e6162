"""What is asked of the cluster's objects, whether a resource, a Patch or Helm asks it."""

from collections.abc import Generator
from dataclasses import field

from .causes import Cause
from .effects import Fate, Unread, Upgrade
from .frozen import dataclass
from .kinds import ObjectRef
from .resources import Deployed
from .steps import Apply, Replacement
from .values import SEALED, UNKNOWN, Props, Value, conceal_derived, holds, text_at
from .world import Answer, Found, Gone, Unreadable, World


@dataclass(frozen=True, repr=False)
class KubeObject:
    urn: str
    ref: ObjectRef
    # The entry that declares it, or the Release that it is in.
    holder: Deployed | None
    # As last seen, which stands in where the cluster cannot say.
    recorded: Props
    # None where the cluster has nothing to add.
    settings: Props | None = None
    # The inputs whose secrets its spec may hold.
    inputs: Value = None
    # Of a Release: the objects in question.
    parts: tuple["KubeObject", ...] = ()
    # What the state has it own, and this run has freed.
    disowned: frozenset[Deployed] = frozenset()

    @property
    def entry(self) -> Deployed | None:
        """The entry that is this very object."""
        return self.holder if self.holder and self.holder.ref == self.ref else None

    def orphans(self, current: Props) -> bool:
        """Whether deleting it leaves what it owns. A refresh takes that from the live object."""
        path = ("metadata", "annotations", "pulumi.com/deletionPropagationPolicy")
        sides = (self.entry.applied if self.entry else {}, current)
        return all(text_at(side, *path).lower() == "orphan" for side in sides)


def object_of(entry: Deployed, settings: Props | None = None) -> KubeObject:
    spec = entry.inputs.get("spec")
    return KubeObject(entry.urn, entry.ref, entry, entry.outputs, settings, spec)


def unusable(settings: Props) -> Unreadable | None:
    marks = {SEALED: "encrypted", UNKNOWN: "not known yet"}
    why = next((words for mark, words in marks.items() if holds(settings, mark)), None)
    return Unreadable(f"the provider's settings are {why}") if why else None


def read_live(
    world: World, settings: Props | None, api_version: str, ref: ObjectRef
) -> Answer[Props]:
    if settings is None:
        return Unreadable("the cluster is not asked")
    return unusable(settings) or world.read(settings, api_version, ref)


def look(
    world: World, item: KubeObject, *, needed: bool = True
) -> Generator[Unread, None, Props | None]:
    """The object now, or None if it is gone. Unless `needed`, the state stands in silently."""
    found = item.recorded
    if item.settings is not None:
        api_version = text_at(found, "apiVersion")
        match read_live(world, item.settings, api_version, item.ref):
            case Found(live):
                found = live
            case Gone():
                return None
            case Unreadable(reason):
                yield from [Unread(item.ref, reason)] if needed else ()
    # Only the spec is ever quoted. A name is no secret from anyone who can read the state.
    spec = {"spec": conceal_derived(found["spec"], item.inputs)} if "spec" in found else {}
    return {**found, **spec}


@dataclass(frozen=True, repr=False)
class Edit:
    target: KubeObject
    declared_before: Props
    declared: Props
    ignored: tuple[str, ...] = ()
    # The object is most likely not there, so a cluster that cannot say is not worth a word.
    by_chance: bool = False
    # The state has the whole object, so that some edits can do without the cluster.
    in_state: bool = False
    tentative: bool = False
    # None for a three-way merge, as Helm's and a client-side apply are.
    apply: Apply | None = None
    # The URN of the Patch, if the edit is that it goes.
    given_up: str = ""
    in_result: bool = False
    # Helm sends a custom resource only what differs between its two manifests.
    two_way: bool = False


@dataclass(frozen=True)
class Removal:
    fate: Fate
    cause: Cause
    targets: tuple[KubeObject, ...]
    replacement: Replacement | None = None
    dependents: tuple[KubeObject, ...] = ()
    in_result: bool = False
    # Without a replacement: what is then created under the name of the one target.
    successor: Props | None = field(default=None, repr=False)
    # The URNs of what else goes in this run.
    going: frozenset[str] = frozenset()


@dataclass(frozen=True, repr=False)
class Remount:
    """A workload's pods start again, as it or its successor declares them."""

    target: KubeObject
    declared: Props


@dataclass(frozen=True)
class Group:
    """The changes within one resource. With a doubt, they may not be all."""

    whole: KubeObject
    changes: tuple[Edit | Removal | Remount, ...] = ()
    doubt: Cause | None = None
    # Of the whole, if there is a doubt and no change has an effect.
    fate: Fate = Fate.UNDECIDED
    upgrade: Upgrade | None = None


Change = Edit | Removal | Remount | Group
