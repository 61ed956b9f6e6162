"""Guesses from field names which edits concern storage, where the pack has nothing better.

These serve for the spec of an unknown operator, and the values of a chart that cannot be rendered.
"""

from collections.abc import Iterator

from ...model.differences import Difference
from ...model.disk_hints import likely_disk_sizes
from ...model.values import UNKNOWN, Path, Props, Value, get, map_at
from . import claims

_SECTION_WORDS = ("persist", "storage", "pvc", "volumeclaim")
# In a section on storage, these fields choose the claim.
_CLAIM_FIELDS = ("accessmode", "accessmodes", "claimname", "classname", "type")
_NOT_ON_A_CLAIM = ("configmap", "emptydir", "hostpath", "nfs", "secret")
_WORKLOAD_KINDS = ("daemonset", "deployment", "statefulset", "sts")
_NAME_FIELDS = ("fullnameoverride", "nameoverride")


def value_changes(before: Props, after: Props) -> list[Difference]:
    """Returns the changes to Helm values that may make a release stop using its claims."""
    return [*_changed_storage_settings(before, after, ()), *size_changes(before, after)]


def first_sizes(before: Props, after: Props) -> list[Difference]:
    """Returns the sizes that Helm values newly set for a disk that was already there."""
    old_places = _sizes_by_place(before)
    found = []
    for place, (path, size) in _sizes_by_place(after).items():
        section = Difference(path[:-1], get(before, *path[:-1]), get(after, *path[:-1]))
        was_off = get(section.old, "enabled") is False
        if place not in old_places and not was_off and not _adds_a_disk(section):
            found.append(Difference(path, None, size))
    return found


def size_changes(before: Props, after: Props) -> list[Difference]:
    """Returns each size of `before` that is smaller in `after`, or is no longer there.

    A size that has only moved to another field is not lost. That happens with a new API version.
    """
    old_sizes = _sizes_by_place(before)
    new_sizes = _sizes_by_place(after)
    added = {place: size for place, (_, size) in new_sizes.items() if place not in old_sizes}
    changes = []
    for place, (old_path, old) in old_sizes.items():
        if place in new_sizes:
            new_path, new = new_sizes[place]
            if claims.is_smaller(new, old):
                changes.append(Difference(new_path, old, new))
            continue
        # The update knows the value, and judges the edit before its step.
        if get(after, *old_path) is UNKNOWN:
            continue
        large_enough = [each for each in added if not claims.is_smaller(added[each], old)]
        moved_to = next((each for each in large_enough if not _is_renaming(place, each)), None)
        if moved_to is None:
            changes.append(Difference(old_path, old, None))
        else:
            del added[moved_to]
    return changes


def _is_renaming(old: Path, new: Path) -> bool:
    """True if two places differ only in the name of a disk, which also names its claim.

    An example is `persistence.config.size` and `persistence.data.size`.
    """
    if len(old) != len(new):
        return False
    differing = [index for index in range(len(old)) if old[index] != new[index]]
    if len(differing) != 1 or differing[0] == len(old) - 1:
        return False
    return _is_in_storage_section(old[: differing[0]][-1:])


def _sizes_by_place(manifest: Props) -> dict[Path, tuple[Path, Value]]:
    """Returns the path and value of each size, by a key that survives a reordered list.

    In that key, a list item that has a name is known by its name and not by its index.
    """
    found = {}
    for path, size in likely_disk_sizes(manifest, ()):
        place = list(path)
        for position, key in enumerate(path):
            name = get(manifest, *path[: position + 1], "name")
            if isinstance(key, int) and isinstance(name, str):
                place[position] = name
        found[tuple(place)] = (path, size)
    return found


def _changed_storage_settings(before: Props, after: Props, path: Path) -> Iterator[Difference]:
    """Yields the fields in and below one map that choose a claim, a workload's kind or its name."""
    was_off = before.get("enabled") is False and _is_in_storage_section(path)
    if was_off or _lower(before.get("type")) in _NOT_ON_A_CLAIM:
        return
    for key in {**before, **after}:
        change = Difference((*path, key), before.get(key), after.get(key))
        if change.old == change.new:
            continue
        if isinstance(change.old, dict) or isinstance(change.new, dict):
            if not _adds_a_disk(change):
                yield from _changed_storage_settings(
                    map_at(change.old), map_at(change.new), change.path
                )
        elif _changes_the_workload(change) or _turns_storage_off(change) or _changes_claim(change):
            yield change


def _adds_a_disk(section: Difference) -> bool:
    """True for a new section that turns storage on, or that joins a map of disks."""
    turns_on = get(section.new, "enabled") is True and _is_in_storage_section(section.path)
    # The chart may have had a claim of its own there by default.
    if get(section.new, "existingClaim"):
        turns_on = False
    return section.old is None and (turns_on or _is_in_storage_section(section.path[:-1]))


def _changes_the_workload(change: Difference) -> bool:
    """True if the workload gets another name or kind. Most charts default to a Deployment."""
    if _lower(change.path[-1]) in _NAME_FIELDS:
        return bool(change.old or change.new)
    if "statefulset" in _feature_toggled_by(change):
        return bool(change.old) != bool(change.new)
    kinds = {_lower(change.old) or "deployment", _lower(change.new) or "deployment"}
    return len(kinds) == 2 and kinds.issubset(_WORKLOAD_KINDS)


def _turns_storage_off(change: Difference) -> bool:
    is_on_afterwards = change.new is True or (change.new is None and change.old is False)
    # Some charts have a map of disks, as in `persistence.config.enabled`.
    is_of_a_named_disk = change.path[-3:-2] == ("persistence",) and change.path[-1] == "enabled"
    is_of_storage = is_of_a_named_disk or _is_in_storage_section((_feature_toggled_by(change),))
    return is_of_storage and not is_on_afterwards


def _changes_claim(change: Difference) -> bool:
    field = _lower(change.path[-1])
    if field.startswith(("storageclass", "existingclaim")):
        return bool(change.old or change.new)
    return (
        field in _CLAIM_FIELDS
        and _is_in_storage_section(change.path)
        and bool(change.old or change.new)
    )


def _feature_toggled_by(change: Difference) -> str:
    """Returns what a boolean turns on: `persistence` for `persistence.enabled`, if it is one."""
    if not isinstance(change.old, bool) and not isinstance(change.new, bool):
        return ""
    names = [_lower(key) for key in change.path if key != "enabled"]
    return names[-1] if names else ""


def _lower(value: Value) -> str:
    return value.lower() if isinstance(value, str) else ""


def _is_in_storage_section(path: Path) -> bool:
    return any(word in f"{key}".lower() for key in path for word in _SECTION_WORDS)
