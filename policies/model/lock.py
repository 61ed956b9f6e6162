"""The names by which the lock, an admission policy in the cluster, is known and switched."""

from .kinds import Kind, ObjectRef
from .values import Path, Props, get

NAME = "k8s-guard-lock"
# The label that turns the lock on for a Namespace, or for a cluster-wide object.
LABEL_KEY = "k8s-guard/lock"
# The annotation that lets one object be deleted. Its value is that object's UID.
UNLOCK_KEY = "k8s-guard/unlock"
LABEL: Path = ("metadata", "labels", LABEL_KEY)
GROUP = "admissionregistration.k8s.io"
API_VERSION = f"{GROUP}/v1"
POLICY = ObjectRef(Kind(GROUP, "ValidatingAdmissionPolicy"), "", NAME)
BINDING = ObjectRef(Kind(GROUP, "ValidatingAdmissionPolicyBinding"), "", NAME)
KINDS = (POLICY.kind, BINDING.kind)
# The policy's annotations that list the kinds it was written for: built-in, and `guardedKinds`.
KINDS_KEY = "k8s-guard/kinds"
LISTED_KEY = "k8s-guard/guarded-kinds"


def format_kind(kind: Kind) -> str:
    """Returns a kind as `guardedKinds` writes it, such as `core/Secret`."""
    return f"{kind.group or 'core'}/{kind.name}"


def is_labelled(manifest: Props | None) -> bool:
    return bool(get(manifest, *LABEL) == "true")


def is_unlocked(manifest: Props | None) -> bool:
    uid = get(manifest, "metadata", "uid")
    return uid is not None and get(manifest, "metadata", "annotations", UNLOCK_KEY) == uid
