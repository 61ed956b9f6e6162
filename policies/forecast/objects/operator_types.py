"""The types that the table of operators is written in.

An `Operator` describes one custom kind. It lists the kind's `Disk`s, the `Switch`s that decide
whether a deletion loses data, and its `Hazard`s, which are the edits that lose data.

These types point into a manifest with *patterns*. A pattern is a property path, in which `{name}`
stands for each item of a list, identified by its field `name`. So `spec.instances.{name}.replicas`
matches the `replicas` of every instance, however the list is ordered. `{metadata/name}` identifies
the items by a nested field.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ...model import paths
from ...model.causes import SpecChanged
from ...model.differences import Difference, differences
from ...model.effects import Fate
from ...model.values import Path, Placeholder, Props, Value, get, list_at, merge

# This names the list items on the way to a field. `(("name", "a"),)` is the item named "a".
ItemNames = tuple[tuple[str, Value], ...]
# As a value of a `Switch` or of `Becomes`, this matches any value that is set.
ANY = object()
# This ends a route whose step must be deployed before the edit or the deletion.
DEPLOY_FIRST = "and deploy that on its own first"
# Lowering a field with one of these names is a scale-down, which the lock can deny.
SCALE_FIELDS = ("replicas", "shards")


# Patterns


@dataclass(frozen=True)
class Field:
    """A field of a manifest. Its value is None if the manifest does not set it."""

    path: Path
    value: Value


_NO_FIELD = Field((), None)


def find_fields(manifest: Props, pattern: str) -> dict[ItemNames, Field]:
    """Returns the fields that a pattern matches, by the names of the list items on the way.

    For example, `spec.instances.{name}.replicas` may give
    `{(("name", "a"),): Field(("spec", "instances", 0, "replicas"), 3)}`.
    """
    found: dict[ItemNames, Field] = {(): Field((), manifest)}
    for part in paths.parse(pattern):
        children = {}
        for names, parent in found.items():
            if isinstance(part, str) and part.startswith("{"):
                for name, item in _named_items(parent, part):
                    item_names = (*names, name)
                    children[item_names] = item
            else:
                children[names] = Field((*parent.path, part), get(parent.value, part))
        found = children
    return found


def _named_items(list_field: Field, part: str) -> Iterator[tuple[tuple[str, Value], Field]]:
    """Yields each item of a list with its name, for a part of a pattern such as `{name}`.

    An item without a name is named by its position. A list that is unknown or encrypted counts as
    one item, whose name is unknown or encrypted too.
    """
    name_path = part.strip("{}").split("/")
    if isinstance(list_field.value, Placeholder):
        items = [list_field.value]
    else:
        items = list_at(list_field.value)
    for index, item in enumerate(items):
        name = get(item, *name_path)
        if name in (None, ""):
            name = f"{index:02}"
        yield (name_path[-1], name), Field((*list_field.path, index), item)


def pair_fields(
    before: Props, after: Props, pattern: str
) -> Iterator[tuple[ItemNames, Field, Field | None]]:
    """Yields the item names, the old field and the new field for each match in `before`.

    The new field is None if its list item is gone. But a new item whose name is unknown or
    encrypted may be that item, so the new field's value is then unknown or encrypted.
    """
    new_fields = find_fields(after, pattern)
    possible_match = _first_with_hidden_name(new_fields)
    for names, old in find_fields(before, pattern).items():
        yield names, old, new_fields.get(names, possible_match)


def _first_with_hidden_name(fields: dict[ItemNames, Field]) -> Field | None:
    """Returns the first field whose item's name is a placeholder, with that as its value."""
    for names, found in fields.items():
        for _, name in names:
            if isinstance(name, Placeholder):
                return Field(found.path, name)
    return None


def _is_among(value: Value, choices: tuple[Value, ...]) -> bool:
    """True if the value is set and is one of `choices`. For a list, one such item is enough."""
    items = value if isinstance(value, list) else [value]
    set_items = [item for item in items if item is not None]
    if ANY in choices:
        return bool(set_items)
    return any(item in choices for item in set_items)


def format_literal(value: Value) -> str:
    """Returns a value of the table as YAML has it, such as `true` for True."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


# Switches


@dataclass(frozen=True)
class Switch:
    """A switch in a custom resource, which is either on or off.

    For example, `Switch(at=("spec.reclaimPolicy",), on=("Delete",))` is on while that field is
    `Delete`. With several patterns, the first field that has an `on` or an `off` value decides.
    A field that is unknown or encrypted counts as on.
    """

    at: tuple[str, ...]
    on: tuple[Value, ...] = ()
    off: tuple[Value, ...] = ()
    # True if the switch is on when no field decides.
    default: bool = False
    # True if the operator reads the switch from the edited spec, and not from the deployed one.
    read_after_edit: bool = False

    def find(self, manifest: Props, names: ItemNames = ()) -> Field | None:
        """Returns the field that turns the switch on, or None if the switch is off.

        If the switch is on by default, the field has an empty path. A switch that each list item
        has for itself is looked up for the item `names`, or without `names` for any item.
        """
        for candidates in self._candidates_per_item(manifest, names):
            deciding = self._deciding_field(candidates)
            if deciding is None:
                if self.default:
                    return _NO_FIELD
            elif self._turns_on(deciding):
                return deciding
        return None

    def _candidates_per_item(self, manifest: Props, names: ItemNames) -> list[list[Field]]:
        """Returns the fields that may decide, in order, for each list item in question.

        The first pattern gives the item's own field. The other patterns apply to all items.
        """
        if not self.at:
            return [[]]
        fallbacks: list[Field] = []
        for pattern in self.at[1:]:
            fallbacks.extend(find_fields(manifest, pattern).values())
        per_item = []
        for item_names, own_field in find_fields(manifest, self.at[0]).items():
            if _one_is_prefix(item_names, names):
                per_item.append([own_field, *fallbacks])
        return per_item or [fallbacks]

    def _deciding_field(self, candidates: list[Field]) -> Field | None:
        for candidate in candidates:
            if self._turns_on(candidate) or _is_among(candidate.value, self.off):
                return candidate
        return None

    def _turns_on(self, candidate: Field) -> bool:
        return isinstance(candidate.value, Placeholder) or _is_among(candidate.value, self.on)


def _one_is_prefix(names: ItemNames, other_names: ItemNames) -> bool:
    """True if both name the same list item, or if one names an item inside the other.

    No names at all stand for the whole object, which has every item inside it.
    """
    length = min(len(names), len(other_names))
    return names[:length] == other_names[:length]


def are_on(switches: tuple[Switch, ...], manifest: Props) -> bool:
    """True if all the switches are on, and so also if there are none."""
    return all(switch.find(manifest) is not None for switch in switches)


# Disks


@dataclass(frozen=True)
class Disk:
    """The part of a custom resource that gives a claim its size and storage class.

    For example, `Disk("spec.volume", size=("size",))` has its size in `spec.volume.size`.
    The defaults fit the `spec` of a PersistentVolumeClaim.
    """

    at: str
    # Both list paths below `at`, of which the first that is set counts.
    size: tuple[str, ...] = ("resources.requests.storage",)
    storage_class: tuple[str, ...] = ("storageClassName",)
    # The operator uses this size if the spec gives none.
    default_size: str | None = None

    def size_of(self, disk: Field) -> Field:
        """Returns the field with the size of `disk`, which is a match of `at`."""
        for size in _fields_below(disk, self.size):
            if size.value is not None:
                return size
        return Field((*disk.path, *paths.parse(self.size[0])), self.default_size)

    def storage_class_of(self, disk: Field) -> Value:
        """Returns the storage class of `disk`, which is a match of `at`, or None."""
        for storage_class in _fields_below(disk, self.storage_class):
            if storage_class.value is not None:
                return storage_class.value
        return None


def _fields_below(parent: Field, relative_paths: tuple[str, ...]) -> Iterator[Field]:
    for text in relative_paths:
        path = paths.parse(text)
        yield Field((*parent.path, *path), get(parent.value, *path))


# Kinds of edits


class EditFinder(Protocol):
    """Finds one kind of edit between two manifests. Its `str` describes that edit for the docs.

    If an unknown or encrypted value may hide such an edit, the finder yields a change with that
    value in it.
    """

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]: ...


@dataclass(frozen=True)
class Dropped:
    """Finds a field that is removed, or a list item that is removed or renamed."""

    at: str

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        for names, old, new in pair_fields(before, after, self.at):
            if old.value is None:
                continue
            new_value = None if new is None else new.value
            if new_value is None or isinstance(new_value, Placeholder):
                yield SpecChanged(path=old.path, names=names, old=old.value, new=new_value)

    def __str__(self) -> str:
        if "{" in self.at:
            return f"`{self.at}` is removed or renamed"
        return f"`{self.at}` is removed"


@dataclass(frozen=True)
class _ValueFinder:
    """The base of the finders that compare a field's old and new value.

    These skip a list item that is gone, which `Dropped` finds.
    """

    at: str
    # The operator uses this value if the field is not set.
    default: Value = field(default=None, kw_only=True)

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        for names, old_field, new_field in pair_fields(before, after, self.at):
            if new_field is None:
                continue
            old = self._value_or_default(old_field)
            new = self._value_or_default(new_field)
            if isinstance(old, Placeholder) or isinstance(new, Placeholder):
                yield SpecChanged(path=new_field.path, names=names, old=old, new=new)
                continue
            found = self._compare(new_field.path, old, new)
            if found is not None:
                yield SpecChanged(path=found.path, names=names, old=found.old, new=found.new)

    def _value_or_default(self, found: Field) -> Value:
        return self.default if found.value is None else found.value

    def _compare(self, path: Path, old: Value, new: Value) -> Difference | None:
        """Returns the difference to report, or None if this is not the edit to be found."""
        raise NotImplementedError


@dataclass(frozen=True)
class Fewer(_ValueFinder):
    """Finds a number that is lowered by `by` or more."""

    by: int = 1

    def _compare(self, path: Path, old: Value, new: Value) -> Difference | None:
        are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
        if are_numbers and old - new >= self.by:
            return Difference(path, old, new)
        return None

    def __str__(self) -> str:
        if self.by > 1:
            return f"`{self.at}` is lowered by {self.by} or more"
        return f"`{self.at}` is lowered"


@dataclass(frozen=True)
class Changed(_ValueFinder):
    """Finds any change in or below a field. An empty value counts as an absent one."""

    # The operator fills in these values below the field, so writing them out changes nothing.
    nested_defaults: Value = None

    def _compare(self, path: Path, old: Value, new: Value) -> Difference | None:
        """Returns the first difference that is certain, or else the first that is unknown."""
        old = merge(self.nested_defaults, old)
        new = merge(self.nested_defaults, new)
        found = [each for each in differences(old, new, path) if each.old or each.new]
        if not found:
            return None
        for difference in found:
            if not difference.is_unknown:
                return difference
        return found[0]

    def __str__(self) -> str:
        return f"`{self.at}` changes"


@dataclass(frozen=True)
class Becomes(_ValueFinder):
    """Finds a field that is newly set to `value`. If `value` is omitted, any value counts."""

    value: Value = ANY

    def _compare(self, path: Path, old: Value, new: Value) -> Difference | None:
        if _is_among(new, (self.value,)) and not _is_among(old, (self.value,)):
            return Difference(path, old, new)
        return None

    def __str__(self) -> str:
        if self.value is ANY:
            return f"`{self.at}` is set"
        return f"`{self.at}` is set to `{format_literal(self.value)}`"


# The rows of the table


@dataclass(frozen=True, kw_only=True)
class Hazard:
    """An edit of a custom resource that makes its operator delete data, or stop using it.

    For example, Strimzi deletes claims on the edit `Fewer("spec.replicas")`, when the switch
    `deleteClaim` is on.
    """

    edit: EditFinder
    # This completes the message's "its operator then ...".
    does: str
    # This completes the message's "Keep the data: ...".
    route: str
    # The edit has this `fate` only while all these switches are on.
    when: tuple[Switch, ...] = ()
    fate: Fate = Fate.DELETED
    # True if the edit does harm while `when` is off too: the claims stay, but are no longer used.
    otherwise_abandons: bool = False
    # While this switch is on, the edit does no harm at all.
    unless: Switch | None = None


@dataclass(frozen=True, kw_only=True)
class Operator:
    """What an operator does with the data of one custom kind."""

    # This names the project and the version whose source the row was read from.
    source: str
    # This is the kind's resource name in the API, such as `kafkas`.
    plural: str
    disks: tuple[Disk, ...] = ()
    # The object holds data only while all these switches are on. A Prometheus without storage,
    # for example, holds none.
    holds_data_when: tuple[Switch, ...] = ()
    # Deleting the object deletes its data while all these switches are on, so always if there are
    # none. None means that the operator never deletes the claims, and has no switch for that.
    deletes_data_when: tuple[Switch, ...] | None = ()
    # True if the claims go only because the object owns them, so an orphaning delete leaves them.
    deletes_only_as_owner: bool = False
    # This is the route that turns `deletes_data_when` off.
    route_to_keep: str = ""
    hazards: tuple[Hazard, ...] = ()
    # The operator acts on `disks` and `hazards` only while all these switches are on. Strimzi, for
    # example, ignores the storage of a Kafka that uses node pools.
    edits_count_when: tuple[Switch, ...] = ()
    # This completes the message's "For a smaller disk, ...".
    route_to_shrink: str = "restore a backup into a new one"
    # The last two fields identify the object's claims, besides those that it owns. Both hold
    # regular expressions, in which NAME stands for the object's name.
    # A claim must have the first label. It may lack the others, but not have other values in them.
    claim_labels: Mapping[str, str] = field(default_factory=dict)
    claim_name: str = ""
