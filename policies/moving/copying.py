"""Copies a claim's files to a new volume with a Job, which runs `copy.sh`."""

import time
from collections.abc import Callable, Sequence
from importlib import resources

from ..model import quantity
from ..model.errors import GuardError
from ..model.kinds import CLAIM_SIZE, POD, Kind, ObjectRef, manifest_ref
from ..model.mounts import pod_spec
from ..model.values import Props, get, list_at, map_at, text_at
from .kubectl import Kubectl, KubectlError, wait_until
from .plan import ClaimPlan, WorkloadPlan
from .workloads import mounts

DEFAULT_IMAGE = "debian:12-slim"
_JOB = Kind("batch", "Job")
_POLL_SECONDS = 1
# A new disk, its attachment and the pull of the image must all fit into this time.
_SECONDS_TO_START = 600
_CANNOT_START = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
# A service mesh's sidecar would never end, and so neither would the Job.
_NO_SIDECARS = {"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"}


class CopyError(GuardError):
    """The copy has failed for good. The original is as it was."""


def job_ref(claim: ClaimPlan) -> ObjectRef:
    return ObjectRef(_JOB, claim.scratch_ref.namespace, claim.scratch_ref.name)


def manifests_of(claim: ClaimPlan, workloads: Sequence[WorkloadPlan], image: str) -> list[Props]:
    """Returns what a copy creates: the claim, the Job, and the pod that the Job makes."""
    ref = job_ref(claim)
    metadata = {"name": ref.name, "namespace": ref.namespace}
    template = {
        "metadata": {"labels": _NO_SIDECARS, "annotations": _NO_SIDECARS},
        "spec": _pod_spec(claim, workloads, image),
    }
    job_spec = {"backoffLimit": 0, "template": template}
    job = {"apiVersion": "batch/v1", "kind": _JOB.name, "metadata": metadata, "spec": job_spec}
    pod = {"apiVersion": "v1", "kind": POD.name, "metadata": metadata, "spec": template["spec"]}
    return [_scratch_claim(claim), job, pod]


def start(
    kubectl: Kubectl, claim: ClaimPlan, workloads: Sequence[WorkloadPlan], image: str
) -> None:
    """Creates the claim for the copy, and the Job, unless they are there."""
    scratch_claim, job, _ = manifests_of(claim, workloads, image)
    for manifest in (scratch_claim, job):
        if kubectl.get(manifest_ref(manifest)) is not None:
            continue
        try:
            kubectl.create(manifest)
        except KubectlError as error:
            raise CopyError(f"the copy of {claim.old_ref} cannot start: {error}") from None


def phase_of_job(kubectl: Kubectl, claim: ClaimPlan) -> str:
    """Returns the phase of the Job's pod, such as `Running`. It is empty if there is none."""
    return text_at(_pod_of(kubectl, job_ref(claim)), "status", "phase")


def wait_for(kubectl: Kubectl, claim: ClaimPlan, say: Callable[[str], None]) -> str:
    """Shows the Job's progress until it has ended. Returns the volume with the checked copy."""
    ref = job_ref(claim)
    deadline = time.monotonic() + _SECONDS_TO_START
    said = ""
    while True:
        status = map_at(kubectl.get(ref), "status")
        pod = _pod_of(kubectl, ref)
        has_started = get(pod, "status", "phase") not in (None, "Pending")
        line = kubectl.last_log_line(manifest_ref(pod)) if has_started else _why_waiting(pod)
        if status.get("failed"):
            raise CopyError(f"the copy of {claim.old_ref} has failed: {line or 'its pod is gone'}.")
        if not has_started and (line in _CANNOT_START or time.monotonic() > deadline):
            raise CopyError(f"the pod that copies {claim.old_ref} cannot start: {line}.")
        if line and line != said:
            say(f"{claim.old_ref.name}: {line}")
            said = line
        if status.get("succeeded"):
            return text_at(kubectl.get(claim.scratch_ref), "spec", "volumeName")
        time.sleep(_POLL_SECONDS)


def delete_job(kubectl: Kubectl, claim: ClaimPlan) -> None:
    """Deletes the Job with its pod, and waits until they are gone."""
    ref = job_ref(claim)
    if kubectl.get(ref) is not None:
        kubectl.delete(ref, cascade="foreground")
        wait_until(lambda: kubectl.get(ref) is None, f"{ref} to be deleted")


def is_copier(pod: Props, claims: Sequence[ClaimPlan]) -> bool:
    return any(mounts(pod, claim.scratch_ref.name) for claim in claims)


def _scratch_claim(claim: ClaimPlan) -> Props:
    """Returns a claim for an empty volume of the new shape."""
    spec = map_at(claim.new, "spec")
    kept = ("accessModes", "resources", "storageClassName", "volumeMode")
    ref = claim.scratch_ref
    return {
        "apiVersion": "v1",
        "kind": ref.kind.name,
        "metadata": {"name": ref.name, "namespace": ref.namespace},
        "spec": {key: spec[key] for key in kept if key in spec},
    }


def _pod_spec(claim: ClaimPlan, workloads: Sequence[WorkloadPlan], image: str) -> Props:
    """Returns the pod that copies. It runs as root, since it has to keep the files' owners."""
    script = resources.files(__package__).joinpath("copy.sh").read_text("utf-8")
    size = int(quantity.parse(get(claim.new, *CLAIM_SIZE)) or 0)
    attempt = "again" if claim.is_scratch_written else "first"
    container = {
        "name": "copy",
        "image": image,
        # Kubernetes expands `$(NAME)` in a command, and turns `$$` into `$`.
        "command": ["bash", "-c", script.replace("$", "$$"), "copy", f"{size}", attempt],
        "securityContext": {"runAsUser": 0},
        "resources": {
            "requests": {"cpu": "100m", "memory": "128Mi"},
            "limits": {"cpu": "1", "memory": "1Gi"},
        },
        "volumeMounts": [
            {"name": "from", "mountPath": "/from", "readOnly": True},
            {"name": "to", "mountPath": "/to"},
        ],
    }
    return {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
        "volumes": [
            {"name": "from", "persistentVolumeClaim": {"claimName": claim.old_ref.name}},
            {"name": "to", "persistentVolumeClaim": {"claimName": claim.scratch_ref.name}},
        ],
        **_placement(claim, workloads),
    }


def _placement(claim: ClaimPlan, workloads: Sequence[WorkloadPlan]) -> Props:
    """Returns where the claim's workload may run, so that it can reach the new volume."""
    for workload in workloads:
        if mounts(workload.manifest, claim.old_ref.name):
            spec = map_at(pod_spec(workload.manifest))
            return {
                "nodeSelector": spec.get("nodeSelector"),
                "tolerations": spec.get("tolerations"),
                "affinity": {"nodeAffinity": get(spec, "affinity", "nodeAffinity")},
                "imagePullSecrets": spec.get("imagePullSecrets"),
            }
    return {}


def _pod_of(kubectl: Kubectl, job: ObjectRef) -> Props:
    for pod in kubectl.items("pods", job.namespace):
        if get(pod, "metadata", "labels", "job-name") == job.name:
            return pod
    return {}


def _why_waiting(pod: Props) -> str:
    """Returns what a pod that has not started is waiting for, in Kubernetes' words."""
    messages = [text_at(pod, "status", "containerStatuses", 0, "state", "waiting", "reason")]
    messages += [text_at(each, "message") for each in list_at(pod, "status", "conditions")]
    return next((message for message in messages if message), "waiting for the new volume")
