"""What the API server makes of a change to a PersistentVolumeClaim."""

from collections.abc import Iterator

from ...model import paths, quantity
from ...model.causes import FieldChanged, NotKnown, Smaller
from ...model.differences import differences, pruned
from ...model.effects import Effect, Fate
from ...model.kinds import CLAIM_SIZE, FIXED_MANAGER
from ...model.values import UNKNOWN, Path, Props, Value, get, holds, text_at
from .comparison import Comparison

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


def facts(claim: Props) -> tuple[str, ...]:
    size = get(claim, *CLAIM_SIZE)
    known = (quantity.spell(size),) if quantity.parse(size) is not None else ()
    return known + (("bound",) if get(claim, "status", "phase") == "Bound" else ())


def is_smaller(new: Value, old: Value) -> bool:
    """False for a malformed size: the provider rejects that by itself."""
    a, b = quantity.parse(new), quantity.parse(old)
    return a is not None and b is not None and a < b


def edited(claim: Comparison) -> Iterator[Effect]:
    yield from _size(claim)
    for path in _IMMUTABLE:
        old, new = claim.before(path), claim.after(path)
        if path == _VOLUME_MODE:
            old, new = old or "Filesystem", new or "Filesystem"
        # A render without the cluster lacks what `lookup` adds, so a missing one proves nothing.
        if not new or (path in _SET_ONCE and not old):
            continue
        if holds(new, UNKNOWN):
            yield claim.effect(Fate.UNDECIDED, NotKnown(paths.spell(path)))
        elif any(differences(old if isinstance(old, list) else pruned(old, new), new)):
            yield claim.effect(Fate.REJECTED, FieldChanged(path, old, new))
            return


def _size(claim: Comparison) -> Iterator[Effect]:
    old, new = claim.before(CLAIM_SIZE), claim.after(CLAIM_SIZE)
    if new is UNKNOWN:
        yield claim.effect(Fate.UNDECIDED, NotKnown(paths.spell(CLAIM_SIZE)))
    # A request that was never met may come down, as long as it stays above the capacity.
    elif is_smaller(new, old) and not is_smaller(get(claim.current, *_CAPACITY), new):
        yield claim.effect(Fate.SHRUNK, Smaller(CLAIM_SIZE, old, new, _grown_outside(claim, old)))


def _grown_outside(claim: Comparison, size: Value) -> bool:
    managers = [text_at(owner, "manager") for owner in claim.owners(CLAIM_SIZE)]
    own = text_at(claim.edit.declared, *FIXED_MANAGER)
    names = ("pulumi", own or "pulumi")
    declared = get(claim.edit.declared_before, *CLAIM_SIZE)
    by_others = bool(managers) and not any(m.startswith(names) for m in managers)
    return is_smaller(declared, size) or (declared is not None and by_others)
