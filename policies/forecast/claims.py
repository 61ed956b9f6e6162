"""What the API server makes of a change to a PersistentVolumeClaim."""

from collections.abc import Iterator

from ..model import paths, quantity
from ..model.causes import FieldChanged, NotKnown, Smaller
from ..model.effects import Effect, Fate
from ..model.values import UNKNOWN, Path, Props, Value, get, holds, list_at, text_at
from .diff import changes, pruned
from .edit import Edit

SIZE: Path = ("spec", "resources", "requests", "storage")
_CAPACITY: Path = ("status", "capacity", "storage")
_VOLUME_MODE: Path = ("spec", "volumeMode")
# These two may still be filled in while they are empty.
_SET_ONCE: tuple[Path, ...] = (("spec", "storageClassName"), ("spec", "volumeName"))
_IMMUTABLE: tuple[Path, ...] = (
    *_SET_ONCE,
    _VOLUME_MODE,
    ("spec", "accessModes"),
    ("spec", "selector"),
    ("spec", "dataSource"),
    ("spec", "dataSourceRef"),
    ("spec", "resources", "limits"),
)
PATHS_READ = (SIZE, *_IMMUTABLE)


def size_text(size: Value) -> str:
    return f"{size:.0f}" if isinstance(size, int | float) else f"{size}"


def facts(claim: Props) -> tuple[str, ...]:
    size = get(claim, *SIZE)
    known = (size_text(size),) if quantity.parse(size) is not None else ()
    return known + (("bound",) if get(claim, "status", "phase") == "Bound" else ())


def is_smaller(new: Value, old: Value) -> bool:
    """False for a malformed size: the provider rejects that by itself."""
    a, b = quantity.parse(new), quantity.parse(old)
    return a is not None and b is not None and a < b


def in_place(edit: Edit) -> Iterator[Effect]:
    yield from _size(edit)
    for path in _IMMUTABLE:
        old, new = edit.before(path), edit.after(path)
        if path == _VOLUME_MODE:
            old, new = old or "Filesystem", new or "Filesystem"
        # Helm's `lookup` can add a field that a render lacks, so a missing one proves nothing.
        if not new or (path in _SET_ONCE and not old):
            continue
        if holds(new, UNKNOWN):
            yield edit.effect(Fate.UNDECIDED, NotKnown(paths.spell(path)))
        elif any(changes(old if isinstance(old, list) else pruned(old, new), new)):
            yield edit.effect(Fate.REJECTED, FieldChanged(path, old, new))
            return


def _size(edit: Edit) -> Iterator[Effect]:
    old, new = edit.before(SIZE), edit.after(SIZE)
    if new is UNKNOWN:
        yield edit.effect(Fate.UNDECIDED, NotKnown(paths.spell(SIZE)))
    # A request that was never met may come down, as long as it stays above the capacity.
    elif is_smaller(new, old) and not is_smaller(get(edit.current, *_CAPACITY), new):
        outside = is_smaller(get(edit.declared_before, *SIZE), old) or _resized_by_others(edit)
        yield edit.effect(Fate.SHRUNK, Smaller(SIZE, old, new, outside))


def _resized_by_others(edit: Edit) -> bool:
    managers = [
        text_at(entry, "manager")
        for entry in list_at(edit.current, "metadata", "managedFields")
        if get(entry, "fieldsV1", *(f"f:{key}" for key in SIZE)) is not None
    ]
    names = (
        "pulumi",
        text_at(edit.declared, "metadata", "annotations", _FIELD_MANAGER) or "pulumi",
    )
    declared = get(edit.declared_before, *SIZE) is not None
    return declared and bool(managers) and not any(m.startswith(names) for m in managers)


_FIELD_MANAGER = "pulumi.com/patchFieldManager"
