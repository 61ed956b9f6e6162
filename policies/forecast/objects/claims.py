"""What the API server makes of a change to a PersistentVolumeClaim.

Kubernetes: `ValidatePersistentVolumeClaimUpdate` in pkg/apis/core/validation/validation.go.
"""

from collections.abc import Iterator

from ...model import paths, quantity
from ...model.causes import FieldChanged, InputUnknown, SizeReduced
from ...model.differences import differences, pruned_to
from ...model.effects import Effect, Fate
from ...model.kinds import CLAIM_SIZE, FIXED_MANAGER
from ...model.values import UNKNOWN, Path, Props, Value, get, has_unknown, text_at
from .comparison import Comparison

_CAPACITY: Path = ("status", "capacity", "storage")
_VOLUME_MODE: Path = ("spec", "volumeMode")
_DEFAULT_VOLUME_MODE = "Filesystem"
# These two fields may still be filled in while they are empty.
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
    """Returns what a message says after the claim's name, such as `("10Gi", "bound")`."""
    found = []
    size = get(claim, *CLAIM_SIZE)
    if quantity.parse(size) is not None:
        found.append(quantity.format_size(size))
    if get(claim, "status", "phase") == "Bound":
        found.append("bound")
    return tuple(found)


def is_smaller(size: Value, other: Value) -> bool:
    """True if `size` is less than `other`.

    False if either is missing or malformed. The provider rejects a malformed size by itself.
    """
    amount = quantity.parse(size)
    other_amount = quantity.parse(other)
    return amount is not None and other_amount is not None and amount < other_amount


def edited(claim: Comparison) -> Iterator[Effect]:
    """Yields the effects of editing a claim in place: a smaller size, and an immutable field."""
    yield from _size_effects(claim)
    yield from _immutable_field_effects(claim)


def _size_effects(claim: Comparison) -> Iterator[Effect]:
    """Yields an effect if the claim asks for less storage, or for an unknown amount."""
    old = claim.before(CLAIM_SIZE)
    new = claim.after(CLAIM_SIZE)
    if new is UNKNOWN:
        yield claim.effect(Fate.UNDECIDED, InputUnknown(paths.format_path(CLAIM_SIZE)))
        return
    if not is_smaller(new, old):
        return
    # A request that was never met may come down, as long as it stays above the capacity.
    capacity = get(claim.current, *_CAPACITY)
    if is_smaller(capacity, new):
        return
    cause = SizeReduced(
        CLAIM_SIZE, old, new, grown_outside=_was_grown_outside(claim, old), is_rejected=True
    )
    yield claim.effect(Fate.SHRUNK, cause)


def _was_grown_outside(claim: Comparison, live_size: Value) -> bool:
    """True if something other than this program, such as kubectl, set the claim's live size.

    Either the program asked for less last time, or no field manager of Pulumi's owns the size.
    """
    declared_size = get(claim.edit.declared_before, *CLAIM_SIZE)
    if declared_size is None:
        return False
    if is_smaller(declared_size, live_size):
        return True

    managers = [text_at(owner, "manager") for owner in claim.owners(CLAIM_SIZE)]
    if not managers:
        return False
    own_manager = text_at(claim.edit.declared, *FIXED_MANAGER) or "pulumi"
    # Helm and Argo CD apply a chart on the program's behalf.
    own_prefixes = ("pulumi", own_manager, "helm", "argocd")
    return not any(manager.startswith(own_prefixes) for manager in managers)


def _immutable_field_effects(claim: Comparison) -> Iterator[Effect]:
    """Yields an effect for each immutable field that is unknown, and for the first that changes."""
    for path in _IMMUTABLE:
        old = claim.before(path)
        new = claim.after(path)
        if path == _VOLUME_MODE:
            old = old or _DEFAULT_VOLUME_MODE
            new = new or _DEFAULT_VOLUME_MODE
        # A chart that is rendered without the cluster lacks the fields that `lookup` adds.
        # So a missing field does not prove a change.
        if not new:
            continue
        if path in _SET_ONCE and not old:
            continue
        if has_unknown(new):
            yield claim.effect(Fate.UNDECIDED, InputUnknown(paths.format_path(path)))
        elif _differs(old, new):
            yield claim.effect(Fate.REJECTED, FieldChanged(path, old, new))
            return


def _differs(live: Value, declared: Value) -> bool:
    """True if the values differ, apart from keys that only the live map has, such as defaults."""
    if not isinstance(live, list):
        live = pruned_to(live, declared)
    return any(differences(live, declared))
