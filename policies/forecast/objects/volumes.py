"""What the volume controller makes of a change to a PersistentVolume.

The Kubernetes functions named here are in pkg/controller/volume/persistentvolume/pv_controller.go.
"""

from collections.abc import Iterator

from ...model import paths
from ...model.causes import InputUnknown, VolumeRebound, VolumeReclaimed
from ...model.effects import Effect, Fate
from ...model.kinds import CLAIM, ObjectRef
from ...model.values import UNKNOWN, Path, Props, Value, get, get_decrypted, has_unknown, text_at
from ...model.world import Risk
from .comparison import Comparison

SIZE: Path = ("spec", "capacity", "storage")
_CLAIM_REF: Path = ("spec", "claimRef")
_RECLAIM_POLICY: Path = ("spec", "persistentVolumeReclaimPolicy")


def risk_if_unread(old: Props, new: Props) -> Risk:
    """Returns what could go unnoticed if an edit is judged without the live volume.

    Whether another claim or reclaim policy loses data depends on the volume's phase, and the phase
    in the state may be out of date.
    """

    def changes(path: Path) -> bool:
        value = get(new, *path)
        return value is not None and value != get(old, *path)

    if changes((*_CLAIM_REF, "name")) or changes((*_CLAIM_REF, "namespace")):
        return Risk.LOSS
    if changes(_RECLAIM_POLICY) and get(new, *_RECLAIM_POLICY) != "Retain":
        return Risk.LOSS
    return Risk.NONE


def edited(volume: Comparison) -> Iterator[Effect]:
    """Yields an effect if the edit takes a volume from its claim, or has the volume reclaimed."""
    phase = get(volume.current, "status", "phase")
    old_ref = volume.before(_CLAIM_REF)
    new_ref = get_decrypted(volume.merged(_CLAIM_REF))
    if phase == "Bound" and new_ref:
        yield from _rebinding_effects(volume, old_ref, new_ref)
    elif phase in ("Released", "Failed") and not _becomes_available(old_ref, new_ref):
        yield from _reclaim_effects(volume)


def _becomes_available(old_ref: Value, new_ref: Value) -> bool:
    """True if the edit removes the `claimRef` or its UID, so that the volume can be bound again.

    Kubernetes: `syncVolume`.
    """
    if old_ref is None:
        return False
    if not new_ref:
        return True
    return bool(get(old_ref, "uid")) and not get(new_ref, "uid")


def _rebinding_effects(volume: Comparison, old_ref: Value, new_ref: Value) -> Iterator[Effect]:
    """Yields an effect if the `claimRef` of a bound volume stops pointing at its claim.

    Kubernetes: `syncBoundClaim`.
    """
    old_claim = [get(old_ref, "namespace"), get(old_ref, "name")]
    new_claim = [get(new_ref, "namespace"), get(new_ref, "name")]
    if has_unknown(new_claim):
        yield volume.effect(Fate.UNDECIDED, InputUnknown(paths.format_path(_CLAIM_REF)))
        return
    if old_claim == new_claim:
        return
    # If the `claimRef` loses the claim's name but keeps its UID, the controller restores the name.
    names_another_claim = all(new_claim)
    if names_another_claim or _becomes_available(old_ref, new_ref):
        claim = ObjectRef(CLAIM, text_at(old_ref, "namespace"), text_at(old_ref, "name"))
        # The volume outlives this edit, so the approval must not cover the volume's deletion.
        yield volume.partial_effect(Fate.DELETED, VolumeRebound(claim), f"taken from {claim}")


def _reclaim_effects(volume: Comparison) -> Iterator[Effect]:
    """Yields an effect if a volume whose claim is gone gets a reclaim policy that erases it.

    The controller applies the new policy at once. Kubernetes: `syncVolume`.
    """
    policy = volume.after(_RECLAIM_POLICY)
    if policy is UNKNOWN:
        yield volume.effect(Fate.UNDECIDED, InputUnknown(paths.format_path(_RECLAIM_POLICY)))
    elif policy in ("Delete", "Recycle") and policy != volume.before(_RECLAIM_POLICY):
        yield volume.effect(Fate.DELETED, VolumeReclaimed(policy))
