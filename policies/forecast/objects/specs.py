"""The words of the table of operators: places in a spec, settings, disks, and harmful edits.

A place is a property path. In it, `{name}` stands for each item of a list, known by that field.
"""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Protocol

from ...model import paths
from ...model.causes import SpecChanged
from ...model.differences import differences
from ...model.effects import Fate
from ...model.frozen import dataclass
from ...model.values import Mark, Path, Props, Value, get, list_at, merge

Names = tuple[tuple[str, Value], ...]
# Among the values of a setting: whatever it is set to.
DEPLOY_FIRST = "and deploy that on its own first"
ANY = object()
# The counts that the lock watches.
SCALES = ("replicas", "shards")


@dataclass(frozen=True)
class Place:
    path: Path
    value: Value


def places(manifest: Props, pattern: str) -> dict[Names, Place]:
    """By the names of the items on the way. An item with no name has its position for one."""
    found: dict[Names, Place] = {(): Place((), manifest)}
    for part in paths.parse(pattern):
        if not (isinstance(part, str) and part.startswith("{")):
            found = {n: Place((*p.path, part), get(p.value, part)) for n, p in found.items()}
            continue
        key, lists, found = part.strip("{}").split("/"), found, {}
        for names, place in lists.items():
            items = [place.value] if isinstance(place.value, Mark) else list_at(place.value)
            for index, item in enumerate(items):
                name = f"{index:02}" if get(item, *key) in (None, "") else get(item, *key)
                longer = (*names, (key[-1], name))
                found[longer] = Place((*place.path, index), item)
    return found


def paired(
    before: Props, after: Props, pattern: str
) -> Iterator[tuple[Names, Place, Place | None]]:
    """Each place with what becomes of it. An item whose name is a mark may be any of them."""
    now = places(after, pattern)
    marks = [Place(p.path, v) for names, p in now.items() for _, v in names if isinstance(v, Mark)]
    for names, old in places(before, pattern).items():
        yield names, old, now.get(names) or next(iter(marks), None)


def _is_among(value: Value, choices: tuple[Value, ...]) -> bool:
    """For a list, whether one of its items is."""
    items = value if isinstance(value, list) else [value]
    return any(item is not None and (ANY in choices or item in choices) for item in items)


@dataclass(frozen=True)
class Setting:
    """It is on or off by the first of its places that has one of these values."""

    at: tuple[str, ...]
    on: tuple[Value, ...] = ()
    off: tuple[Value, ...] = ()
    default: bool = False
    # The operator goes by the spec after the edit, and not by what it has deployed.
    of_new: bool = False

    def find(self, manifest: Props, names: Names = ()) -> Place | None:
        """Where it is on, for the item `names` or else for any. A mark may mean on."""
        first, *others = [places(manifest, pattern) for pattern in self.at] or [{}]
        fallbacks = [place for found in others for place in found.values()]
        own = [p for its, p in first.items() if its[: len(names)] == names[: len(its)]]
        for chain in [[place, *fallbacks] for place in own] or [fallbacks]:
            decides = next(
                (p for p in chain if self._is_on(p) or _is_among(p.value, self.off)), None
            )
            if self._is_on(decides) if decides else self.default:
                return decides or Place((), None)
        return None

    def _is_on(self, place: Place) -> bool:
        return isinstance(place.value, Mark) or _is_among(place.value, self.on)


def are_on(settings: tuple[Setting, ...], manifest: Props) -> bool:
    return all(setting.find(manifest) for setting in settings)


@dataclass(frozen=True)
class Disk:
    """A claim's size and class are in the first of these fields that is set, below `at`."""

    at: str
    size: tuple[str, ...] = ("resources.requests.storage",)
    storage_class: tuple[str, ...] = ("storageClassName",)
    default_size: str | None = None

    def read(self, disk: Place, fields: tuple[str, ...]) -> Place:
        found = [Place((*disk.path, *p), get(disk.value, *p)) for p in map(paths.parse, fields)]
        return min(found, key=lambda place: place.value is None, default=Place((), None))

    def size_of(self, disk: Place) -> Place:
        size = self.read(disk, self.size)
        return Place(size.path, self.default_size) if size.value is None else size


class Finder(Protocol):
    """Finds one kind of edit. Where a mark hides it, that is the change's new value."""

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]: ...


@dataclass(frozen=True)
class Dropped:
    """What stood there is gone, or is under another name."""

    at: str

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        for names, old, new in paired(before, after, self.at):
            now = new.value if new else None
            if old.value is not None and (now is None or isinstance(now, Mark)):
                yield SpecChanged(old.path, names, old.value, now)

    def __str__(self) -> str:
        return f"`{self.at}` is removed" + " or renamed" * ("{" in self.at)


@dataclass(frozen=True)
class _Field:
    at: str
    default: Value = field(default=None, kw_only=True)

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        for names, old, new in paired(before, after, self.at):
            was, now = (
                self.default if p is None or p.value is None else p.value for p in (old, new)
            )
            if new and any(isinstance(side, Mark) for side in (was, now)):
                yield SpecChanged(new.path, names, was, now)
            elif new:
                yield from (
                    SpecChanged(p, names, a, b) for p, a, b in self._hit(new.path, was, now)
                )

    def _hit(self, path: Path, old: Value, new: Value) -> list[tuple[Path, Value, Value]]:
        raise NotImplementedError


@dataclass(frozen=True)
class Fewer(_Field):
    by: int = 1

    def _hit(self, path: Path, old: Value, new: Value) -> list[tuple[Path, Value, Value]]:
        are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
        return [(path, old, new)] * (are_numbers and old - new >= self.by)

    def __str__(self) -> str:
        return f"`{self.at}` is lowered" + f" by {self.by} or more" * (self.by > 1)


@dataclass(frozen=True)
class Changed(_Field):
    # What the operator fills in below it.
    filled: Value = None

    def _hit(self, path: Path, old: Value, new: Value) -> list[tuple[Path, Value, Value]]:
        old, new = (merge(self.filled, side) for side in (old, new))
        found = [d for d in differences(old, new, path) if d.old or d.new]
        return [(d.path, d.old, d.new) for d in sorted(found, key=lambda d: d.unknown)[:1]]

    def __str__(self) -> str:
        return f"`{self.at}` changes"


@dataclass(frozen=True)
class Becomes(_Field):
    value: Value = ANY

    def _hit(self, path: Path, old: Value, new: Value) -> list[tuple[Path, Value, Value]]:
        was, now = (_is_among(side, (self.value,)) for side in (old, new))
        return [(path, old, new)] * (now and not was)

    def __str__(self) -> str:
        return f"`{self.at}` is set" + f" to `{spell(self.value)}`" * (self.value is not ANY)


def spell(value: Value) -> str:
    return f"{value}".lower() if isinstance(value, bool) else f"{value}"


@dataclass(frozen=True)
class Hazard:
    """An edit on which the operator acts."""

    edit: Finder
    # Completes "its operator then ...".
    does: str
    route: str
    when: tuple[Setting, ...] = ()
    fate: Fate = Fate.DELETED
    # Where `when` is off, the workload starts without the data.
    else_abandons: bool = False


@dataclass(frozen=True)
class Operator:
    """One kind. In `labels` and `named`, NAME stands for the object's name."""

    # The project and the version whose source was read.
    source: str
    plural: str
    disks: tuple[Disk, ...] = ()
    # It holds data only while these are on.
    holds: tuple[Setting, ...] = ()
    # Deleting it deletes the data while these are on. None if it never does.
    deletes: tuple[Setting, ...] | None = ()
    # It does so only as their owner, so that an orphaning delete leaves the claims.
    only_owns: bool = False
    # How to turn that off.
    keep: str = ""
    hazards: tuple[Hazard, ...] = ()
    # Its disks and hazards count only while these are on.
    heeds: tuple[Setting, ...] = ()
    smaller: str = "restore a backup into a new one"
    # Besides those that it owns, its claims have the first label, and no other value in the rest.
    labels: Mapping[str, str] = field(default_factory=dict)
    named: str = ""
