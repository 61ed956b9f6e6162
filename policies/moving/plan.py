"""What a move or a restore will do, and the record of that which lets it go on after a kill.

The record is a Secret in the claims' namespace, since a workload's manifest may have secrets in it.
"""

import base64
import json
import secrets
from dataclasses import asdict, dataclass, field

from ..model.kinds import CLAIM, CLAIM_SIZE, SECRET, VOLUME, ObjectRef, manifest_ref
from ..model.values import Path, Props, Value, put, text_at
from .kubectl import Kubectl

_RECORD_NAME = "k8s-guard-move"
# The fields of a claim that only a new volume can change. A claim template has the same.
SHAPE_FIELDS: dict[str, Path] = {
    "class": ("spec", "storageClassName"),
    "size": CLAIM_SIZE,
    "access modes": ("spec", "accessModes"),
}
# New values for some of those fields, by the names above.
Shape = dict[str, Value]


@dataclass(repr=False)
class ClaimPlan:
    """One claim that gets its data from a volume."""

    # The claim as it was found. If a restore has found none, this has no UID.
    old: Props
    # The claim to create, less its `volumeName`.
    new: Props
    shape: Shape
    # The volume that has the data at the start.
    source_volume: str
    needs_copy: bool
    # The volume that the new claim gets. For a copy it is empty until the copy has been checked.
    final_volume: str = ""
    # The name of the claim for the copy, and of the Job that writes it. It is random, since some
    # provisioners name a volume's folder after its claim.
    scratch_name: str = field(default_factory=lambda: f"k8s-guard-copy-{secrets.token_hex(4)}")
    # True once a Job has written to that claim, so that the next one may overwrite what it finds.
    is_scratch_written: bool = False
    # True if a resource that adopts the new claim would wait for it in vain. See `plan_restore.py`.
    needs_skip_await: bool = False

    @property
    def old_ref(self) -> ObjectRef:
        return manifest_ref(self.old)

    @property
    def new_ref(self) -> ObjectRef:
        return manifest_ref(self.new)

    @property
    def old_uid(self) -> str:
        return text_at(self.old, "metadata", "uid")

    @property
    def scratch_ref(self) -> ObjectRef:
        return ObjectRef(CLAIM, self.old_ref.namespace, self.scratch_name)


@dataclass(repr=False)
class WorkloadPlan:
    """A Deployment, a StatefulSet or a CronJob that mounts one of the claims."""

    # The workload as it was found.
    manifest: Props
    # False if only the next update can start it, since its claims are then elsewhere.
    starts_again: bool
    # For a StatefulSet: the new shape of each claim template whose claims all get that shape.
    templates: dict[str, Shape] = field(default_factory=dict)

    @property
    def ref(self) -> ObjectRef:
        return manifest_ref(self.manifest)


@dataclass(repr=False)
class MovePlan:
    # The command that has made the plan, in a standard form. Only that command may go on with it.
    command: str
    # The stack whose state is to be rewritten, as `PROJECT/STACK`.
    stack: str
    namespace: str
    claims: list[ClaimPlan]
    workloads: list[WorkloadPlan]
    # The volumes that the plan has taken from their claims so far, and that no claim needs.
    leftover_volumes: list[str] = field(default_factory=list)


def with_shape(claim: Props, shape: Shape) -> Props:
    """Returns a claim or a claim template with new values in the fields of `shape`."""
    for name, value in shape.items():
        claim = put(claim, SHAPE_FIELDS[name], value)
    return claim


def volume_ref(name: str) -> ObjectRef:
    return ObjectRef(VOLUME, "", name)


def record_ref(namespace: str) -> ObjectRef:
    return ObjectRef(SECRET, namespace, _RECORD_NAME)


def load_record(kubectl: Kubectl, namespace: str) -> MovePlan | None:
    """Returns the plan that an earlier command has left unfinished in a namespace, if any."""
    record = kubectl.get(record_ref(namespace))
    if record is None:
        return None
    fields = json.loads(base64.b64decode(text_at(record, "data", "plan")))
    fields["claims"] = [ClaimPlan(**claim) for claim in fields["claims"]]
    fields["workloads"] = [WorkloadPlan(**workload) for workload in fields["workloads"]]
    return MovePlan(**fields)


def as_record(plan: MovePlan) -> Props:
    return {
        "apiVersion": "v1",
        "kind": SECRET.name,
        "metadata": {"name": _RECORD_NAME, "namespace": plan.namespace},
        "stringData": {"plan": json.dumps(asdict(plan))},
    }
