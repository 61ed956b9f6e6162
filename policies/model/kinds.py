"""Kubernetes kinds, and the names of objects."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from .frozen import dataclass
from .urn import name_of, type_of
from .values import Path, Props, get, is_true, text_at

PROVIDER_TYPE = "pulumi:providers:kubernetes"
RELEASE_TYPE = "kubernetes:helm.sh/v3:Release"
STACK_TYPE = "pulumi:pulumi:Stack"
RENDER_TO = "renderYamlToDirectory"
HELM_HOOK: Path = ("metadata", "annotations", "helm.sh/hook")
# The keys under which an object or a chart names the claim that it mounts.
CLAIM_KEYS = ("claimName", "existingClaim")
CLAIM_SIZE: Path = ("spec", "resources", "requests", "storage")
HELM_POLICY: Path = ("metadata", "annotations", "helm.sh/resource-policy")
FIXED_MANAGER: Path = ("metadata", "annotations", "pulumi.com/patchFieldManager")


class Kind(NamedTuple):
    group: str
    name: str


NAMESPACE = Kind("", "Namespace")
CLAIM = Kind("", "PersistentVolumeClaim")
VOLUME = Kind("", "PersistentVolume")
CONFIG_MAP = Kind("", "ConfigMap")
SECRET = Kind("", "Secret")
CRD = Kind("apiextensions.k8s.io", "CustomResourceDefinition")
STATEFUL_SET = Kind("apps", "StatefulSet")
POD = Kind("", "Pod")
RELEASE = Kind("helm.sh", "Release")
_IN_K8S_IO = """admissionregistration apiextensions apiregistration authentication authorization
    certificates coordination discovery events flowcontrol.apiserver internal.apiserver networking
    node rbac.authorization resource scheduling storage storagemigration"""
_BUILT_IN = {RELEASE.group, *(f"{name}.k8s.io" for name in _IN_K8S_IO.split())}


@dataclass(frozen=True)
class ObjectRef:
    """An object within one cluster."""

    kind: Kind
    namespace: str
    name: str

    def __str__(self) -> str:
        place = f"{self.namespace}/" if self.namespace else ""
        return f"{self.kind.name} {place}{self.name}"


@cache
def kind_of(type_token: str, provider: str = "") -> Kind | None:
    """The kind that a resource type names; None if it is no object. `provider` is a URN."""
    package, _, rest = type_token.partition(":")
    module, _, name = rest.partition(":")
    group = module.partition("/")[0]
    kind = Kind("" if group in ("core", "v1") else group, name)
    # The children of these components are the objects.
    is_component = group in ("yaml", "kustomize") or kind == Kind("helm.sh", "Chart")
    # A package of custom resources has a name of its own, and runs on a Kubernetes provider.
    ours = package == "kubernetes" or ("/" in module and type_of(provider) == PROVIDER_TYPE)
    return kind if ours and not is_component else None


def object_kind(type_token: str, provider: str, inputs: Callable[[], Props]) -> Kind | None:
    """The kind that a resource declares or patches. A kind's own name may end in Patch."""
    kind = kind_of(type_token, provider)
    if kind and kind.name.endswith("Patch") and inputs().get("kind") != kind.name:
        return Kind(kind.group, kind.name.removesuffix("Patch"))
    return kind


def is_custom(kind: Kind | None) -> bool:
    """Whether a CRD defines it. The group of one always has a dot."""
    return kind is not None and "." in kind.group and kind.group not in _BUILT_IN


def is_cluster_wide(kind: Kind) -> bool:
    """Known only for the kinds that a guarded object is, or commonly depends on."""
    is_named_so = kind.name.endswith(("Class", "ClusterRole"))
    return is_named_so or kind in (NAMESPACE, VOLUME, CRD) or kind.group.startswith("admissionreg")


def is_kubernetes(type_token: str) -> bool:
    """Of the Kubernetes package: its provider, objects, components and functions."""
    return type_token == PROVIDER_TYPE or type_token.startswith("kubernetes:")


def manifest_kind(manifest: Props) -> Kind:
    """Also of an owner reference."""
    return Kind(text_at(manifest, "apiVersion").rpartition("/")[0], text_at(manifest, "kind"))


def manifest_ref(manifest: Props) -> ObjectRef:
    place = (text_at(manifest, "metadata", key) for key in ("namespace", "name"))
    return ObjectRef(manifest_kind(manifest), *place)


def outlives_uninstall(manifest: Props) -> bool:
    """An uninstall reads `keep` from the stored manifest, and however it is spelled."""
    return text_at(manifest, *HELM_POLICY).strip().lower() == "keep"


def name_path(kind: Kind | None) -> Path:
    return ("name",) if kind == RELEASE else ("metadata", "name")


def namespace_path(kind: Kind | None) -> Path:
    return ("namespace",) if kind == RELEASE else ("metadata", "namespace")


def is_auto_named(urn: str, inputs: Props) -> bool:
    """Whether a replacement gets a new name. Verbatim auto-naming gives the same one again."""
    generated = is_true(get(inputs, "metadata", "annotations", "pulumi.com/autonamed"))
    name = get(inputs, "metadata", "name")
    return name is None or (generated and name != name_of(urn))


def placed(ref: ObjectRef, namespace: str) -> ObjectRef:
    """Where Helm puts an object of a release in `namespace`."""
    inside = "" if is_cluster_wide(ref.kind) else ref.namespace or namespace
    return ObjectRef(ref.kind, inside, ref.name)
