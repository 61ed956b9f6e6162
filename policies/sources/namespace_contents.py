"""Lists what a namespace holds, to show that deleting it loses nothing."""

from ..model.kinds import CRD
from ..model.values import Props, get, list_at, text_at
from . import lists
from .plugin import Plugin, UnavailableError

# The built-in kinds that show that someone uses a namespace. Service accounts and roles are left
# out, since many platforms put some into every namespace.
_BUILT_IN_KINDS = (
    ("v1", "PersistentVolumeClaim"),
    ("v1", "Secret"),
    ("v1", "ConfigMap"),
    ("v1", "Service"),
    ("v1", "Pod"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("networking.k8s.io/v1", "Ingress"),
)
# A CRD may be deleted between the two renders, and its list is then not found.
_TRIES = 3


def list_all(plugin: Plugin, namespace: str) -> tuple[Props, ...]:
    """Returns the objects of every custom kind, and of the common built-in kinds."""
    for _ in range(_TRIES):
        crds = lists.items(plugin, f"{CRD.group}/v1", CRD.name, "")
        if crds is None:
            break
        kinds = [*_BUILT_IN_KINDS, *(_kind_of(crd) for crd in crds if _may_have_objects(crd))]
        found = lists.items_of_kinds(plugin, kinds, namespace)
        if found is not None:
            return found
    raise UnavailableError('the cluster answered "not found" for a list')


def _may_have_objects(crd: Props) -> bool:
    """True for a CRD of namespaced objects that the API server has begun to serve."""
    is_established = any(
        get(condition, "type") == "Established" and get(condition, "status") == "True"
        for condition in list_at(crd, "status", "conditions")
    )
    return is_established and get(crd, "spec", "scope") == "Namespaced"


def _kind_of(crd: Props) -> tuple[str, str]:
    return lists.served_api_version(crd), text_at(crd, "spec", "names", "kind")
