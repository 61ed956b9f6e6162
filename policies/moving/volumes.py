"""Takes volumes from their claims, and binds them to new ones. Nothing here deletes a volume."""

from ..model import lock
from ..model.errors import GuardError
from ..model.kinds import MOVED_FROM, ObjectRef
from ..model.values import Props, get, put, text_at
from .kubectl import Kubectl, wait_until
from .plan import ClaimPlan, volume_ref

_RECLAIM_POLICY = ("spec", "persistentVolumeReclaimPolicy")
# Pulumi's provider takes over the fields of kubectl, so a program can still set the policy later.
_POLICY_MANAGER = "kubectl-patch"


def retain(kubectl: Kubectl, volume: str) -> None:
    """Makes a volume outlive its claim."""
    ref = volume_ref(volume)
    live = kubectl.get(ref)
    if live is None or get(live, "metadata", "deletionTimestamp"):
        raise GuardError(f"{ref} is gone, or is being deleted.")
    if get(live, *_RECLAIM_POLICY) != "Retain":
        kubectl.patch(ref, put({}, _RECLAIM_POLICY, "Retain"), _POLICY_MANAGER)


def start_releasing(kubectl: Kubectl, claim: Props, ref: ObjectRef) -> None:
    """Starts to delete a live claim. Its volume stays."""
    volume = text_at(claim, "spec", "volumeName")
    if volume:
        retain(kubectl, volume)
    if get(claim, "metadata", "deletionTimestamp"):
        return
    # The lock denies the deletion of a claim without this annotation.
    unlock = {lock.UNLOCK_KEY: text_at(claim, "metadata", "uid")}
    kubectl.patch(ref, {"metadata": {"annotations": unlock}})
    kubectl.delete(ref)


def wait_until_gone(kubectl: Kubectl, ref: ObjectRef) -> None:
    wait_until(lambda: kubectl.get(ref) is None, f"{ref} to be deleted. A pod may still mount it")


def is_on_final_volume(kubectl: Kubectl, claim: ClaimPlan) -> bool:
    """True once the new claim exists, on the volume with the data."""
    live = kubectl.get(claim.new_ref)
    return bool(claim.final_volume) and get(live, "spec", "volumeName") == claim.final_volume


def bind(kubectl: Kubectl, claim: ClaimPlan) -> None:
    """Creates the new claim on its volume, which no other claim may have by now."""
    new = claim.new_ref
    if not is_on_final_volume(kubectl, claim):
        kubectl.patch(volume_ref(claim.final_volume), _reservation(claim))
        kubectl.create(put(claim.new, ("spec", "volumeName"), claim.final_volume))
    wait_until(lambda: get(kubectl.get(new), "status", "phase") == "Bound", f"{new} to be bound")
    kubectl.restore_field_managers(new, claim.old)


def _reservation(claim: ClaimPlan) -> Props:
    """Returns the patch after which only the new claim can bind a volume."""
    old = claim.old_ref
    new = claim.new_ref
    claim_ref = {"namespace": new.namespace, "name": new.name, "uid": None, "resourceVersion": None}
    patch: Props = {"spec": {"claimRef": claim_ref}}
    if old == new:
        return patch
    return {**patch, "metadata": {"annotations": {MOVED_FROM: f"{old.namespace}/{old.name}"}}}
