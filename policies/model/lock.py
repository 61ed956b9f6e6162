"""The names by which the lock, an admission policy in the cluster, is known and switched."""

from .kinds import Kind, ObjectRef
from .values import Path, Props, get

NAME, LABEL_KEY, UNLOCK_KEY = "k8s-guard-lock", "k8s-guard/lock", "k8s-guard/unlock"
LABEL: Path = ("metadata", "labels", LABEL_KEY)
GROUP = "admissionregistration.k8s.io"
API_VERSION = f"{GROUP}/v1"
POLICY = ObjectRef(Kind(GROUP, "ValidatingAdmissionPolicy"), "", NAME)
BINDING = ObjectRef(Kind(GROUP, "ValidatingAdmissionPolicyBinding"), "", NAME)
KINDS = (POLICY.kind, BINDING.kind)
# The policy's annotations that say what it was written for: the table's kinds, and `guardedKinds`.
KINDS_KEY, LISTED_KEY = "k8s-guard/kinds", "k8s-guard/guarded-kinds"


def spell(kind: Kind) -> str:
    """As in `guardedKinds`."""
    return f"{kind.group or 'core'}/{kind.name}"


def is_labelled(manifest: Props | None) -> bool:
    return bool(get(manifest, *LABEL) == "true")


def is_unlocked(manifest: Props | None) -> bool:
    uid = get(manifest, "metadata", "uid")
    return uid is not None and get(manifest, "metadata", "annotations", UNLOCK_KEY) == uid
