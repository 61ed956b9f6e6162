"""Turns the arguments of `k8s-guard move` into a plan, or refuses with the reason."""

import shlex
from dataclasses import dataclass, replace

from ..forecast.objects.operators import OPERATORS
from ..model import lock, quantity
from ..model.errors import GuardError
from ..model.kinds import CLAIM, STATEFUL_SET, STORAGE_CLASS, ObjectRef, manifest_kind, manifest_ref
from ..model.values import Props, Value, get, list_at, map_at, merge, put, text_at
from . import workloads
from .kubectl import Kubectl, for_creation
from .plan import SHAPE_FIELDS, ClaimPlan, MovePlan, Shape, WorkloadPlan, with_shape
from .stack import StackOnCluster

HELM_RELEASE_NAME = "meta.helm.sh/release-name"
HELM_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
# Annotations that begin like this describe the old claim's binding, and must not go to the new one.
_OF_THE_OLD_CLAIM = (
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/",
    "volume.kubernetes.io/",
    lock.UNLOCK_KEY,
)


@dataclass(frozen=True)
class MoveRequest:
    """The arguments of the command."""

    namespace: str
    claims: tuple[str, ...]
    # Each of these two is empty if it stays as it is.
    new_namespace: str
    new_name: str
    shape: Shape

    @property
    def command(self) -> str:
        """The command in a standard form, which is the same for any order of its arguments."""
        words = ["k8s-guard", "move", *(f"{self.namespace}/{name}" for name in sorted(self.claims))]
        if self.new_namespace:
            words += ["--to", "/".join(filter(None, (self.new_namespace, self.new_name)))]
        for name in ("class", "size"):
            if name in self.shape:
                words += [f"--{name}", self.shape[name]]
        for mode in self.shape.get("access modes", ()):
            words += ["--access-mode", mode]
        return shlex.join(words)


def plan_move(stack: StackOnCluster, request: MoveRequest) -> MovePlan:
    """Returns the plan for a move. This only reads the cluster."""
    kubectl = stack.kubectl
    if "class" in request.shape:
        ref = ObjectRef(STORAGE_CLASS, "", request.shape["class"])
        if kubectl.get(ref) is None:
            raise GuardError(f"the cluster has no {ref}. Deploy that first.")
    claims = [_plan_claim(kubectl, request, name) for name in request.claims]
    found = workloads.find(kubectl, request.namespace, request.claims)
    users = [plan_workload(stack, manifest, claims) for manifest in found]
    return MovePlan(request.command, request.namespace, claims, users)


def plan_workload(stack: StackOnCluster, manifest: Props, claims: list[ClaimPlan]) -> WorkloadPlan:
    """Returns what becomes of a workload that mounts some of the claims."""
    ref = manifest_ref(manifest)
    moved = [claim for claim in claims if claim.new_ref != claim.old_ref]
    leaves_namespace = any(claim.new_ref.namespace != ref.namespace for claim in moved)
    # If it ran, such a StatefulSet would make itself new, empty claims.
    loses_own_claims = any(workloads.template_of(manifest, claim.old_ref.name) for claim in moved)
    starts_again = not leaves_namespace and not loses_own_claims
    if ref.kind == STATEFUL_SET and not starts_again and not stack.declares(ref):
        raise GuardError(
            f"{ref} would have to be deleted, and this stack does not declare it. Run the command "
            "in the stack that does."
        )
    templates = _new_templates(stack.kubectl, manifest, claims) if starts_again else {}
    return WorkloadPlan(manifest, starts_again, templates)


def new_claim_like(old: Props) -> Props:
    """Returns a claim like `old` that is not bound to any volume."""
    claim = for_creation(old)
    annotations = map_at(claim, "metadata", "annotations")
    kept = {key: text for key, text in annotations.items() if not key.startswith(_OF_THE_OLD_CLAIM)}
    spec = {key: value for key, value in claim["spec"].items() if key != "volumeName"}
    return {**put(claim, ("metadata", "annotations"), kept), "spec": spec}


def require_no_operator(claim: Props) -> None:
    """Raises if an operator looks after the claim, since it would undo or fight a change."""
    ref = manifest_ref(claim)
    owners = list_at(claim, "metadata", "ownerReferences")
    kinds = [manifest_kind(owner) for owner in owners if manifest_kind(owner) != STATEFUL_SET]
    labels = map_at(claim, "metadata", "labels")
    for kind, operator in OPERATORS.items():
        wanted = operator.claim_labels
        if wanted and all(key in labels and wanted[key] in ("NAME", labels[key]) for key in wanted):
            kinds.append(kind)
    if kinds:
        raise GuardError(
            f"{ref} belongs to a {kinds[0].name}, whose operator would not follow the change. "
            "Use that operator's own way, such as a restore from its backup."
        )


def _plan_claim(kubectl: Kubectl, request: MoveRequest, name: str) -> ClaimPlan:
    ref = ObjectRef(CLAIM, request.namespace, name)
    old = kubectl.get(ref)
    if old is None or get(old, "metadata", "deletionTimestamp"):
        raise GuardError(f"the cluster has no {ref}. If it was deleted, see `k8s-guard restore`.")
    if get(old, "status", "phase") != "Bound":
        raise GuardError(f"{ref} has no volume, so there is no data to move.")
    require_no_operator(old)

    target = replace(ref, namespace=request.new_namespace or ref.namespace)
    target = replace(target, name=request.new_name or ref.name)
    needs_copy = _needs_copy(old, request.shape)
    if target != ref and kubectl.get(target) is not None:
        raise GuardError(f"{target} already exists. Delete it first, if it is empty.")
    if not needs_copy and "size" in request.shape and not _has_shape(old, request.shape):
        raise GuardError(f"{ref} can grow in place. Leave --size out, and edit the program.")
    if target == ref and not needs_copy:
        raise GuardError(f"{ref} already is as you ask, so there is nothing to move.")
    if needs_copy and get(old, "spec", "volumeMode") == "Block":
        raise GuardError(f"{ref} is a block volume, which has no files to copy.")

    volume = text_at(old, "spec", "volumeName")
    new = _renamed(with_shape(new_claim_like(old), request.shape), target)
    return ClaimPlan(old, new, request.shape, volume, needs_copy, "" if needs_copy else volume)


def _needs_copy(claim: Props, shape: Shape) -> bool:
    """True for another class, other access modes, or a smaller size."""
    others = {name: value for name, value in shape.items() if name != "size"}
    old_size = quantity.parse(get(claim, *SHAPE_FIELDS["size"])) or 0
    new_size = quantity.parse(shape.get("size")) or old_size
    return new_size < old_size or not _has_shape(claim, others)


def _has_shape(claim: Props, shape: Shape) -> bool:
    def comparable(name: str, value: Value) -> Value:
        return quantity.parse(value) if name == "size" else value

    return all(
        comparable(name, get(claim, *SHAPE_FIELDS[name])) == comparable(name, value)
        for name, value in shape.items()
    )


def _renamed(claim: Props, target: ObjectRef) -> Props:
    """Returns the claim under a new name. If it is Helm's, its release moves along with it.

    Helm adopts a claim only if its annotations name the release. A name such as `db-data` that
    becomes `store-data` is taken to mean that the release `db` becomes `store`.
    """
    metadata: dict[str, Value] = {"name": target.name, "namespace": target.namespace}
    release = text_at(claim, "metadata", "annotations", HELM_RELEASE_NAME)
    if release:
        before, found, after = manifest_ref(claim).name.partition(release)
        if found and target.name.startswith(before) and target.name.endswith(after):
            release = target.name.removeprefix(before).removesuffix(after) or release
        metadata["annotations"] = {
            HELM_RELEASE_NAME: release,
            HELM_RELEASE_NAMESPACE: target.namespace,
        }
    return map_at(merge(claim, {"metadata": metadata}))


def _new_templates(kubectl: Kubectl, workload: Props, claims: list[ClaimPlan]) -> dict[str, Shape]:
    """Returns the new shape of each claim template whose claims will then all have that shape."""
    shapes = {}
    for claim in claims:
        template = workloads.template_of(workload, claim.old_ref.name)
        if template and claim.needs_copy:
            shapes[template] = claim.shape
    if not shapes:
        return {}
    planned = {claim.old_ref for claim in claims}
    for other in kubectl.items(CLAIM.name.lower(), manifest_ref(workload).namespace):
        ref = manifest_ref(other)
        template = workloads.template_of(workload, ref.name)
        if template in shapes and ref not in planned and not _has_shape(other, shapes[template]):
            del shapes[template]
    return shapes
