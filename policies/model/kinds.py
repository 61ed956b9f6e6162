"""Kubernetes kinds, and the names of objects."""

from dataclasses import dataclass
from functools import cache

from .urn import name_of
from .values import Path, Props, get, is_true, text_at

PROVIDER_TYPE = "pulumi:providers:kubernetes"
STACK_TYPE = "pulumi:pulumi:Stack"
RENDER_TO = "renderYamlToDirectory"


@dataclass(frozen=True)
class Kind:
    group: str
    name: str


NAMESPACE = Kind("", "Namespace")
CLAIM = Kind("", "PersistentVolumeClaim")
VOLUME = Kind("", "PersistentVolume")
CONFIG_MAP = Kind("", "ConfigMap")
SECRET = Kind("", "Secret")
CRD = Kind("apiextensions.k8s.io", "CustomResourceDefinition")
STATEFUL_SET = Kind("apps", "StatefulSet")
RELEASE = Kind("helm.sh", "Release")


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
def kind_of(type_token: str) -> Kind | None:
    """The kind of object that a resource type declares or patches; None for anything else."""
    package, _, rest = type_token.partition(":")
    module, _, name = rest.partition(":")
    group = module.partition("/")[0]
    kind = Kind("" if group in ("core", "v1") else group, name.removesuffix("Patch") or name)
    # The children of these components are the objects.
    is_component = group in ("yaml", "kustomize") or kind == Kind("helm.sh", "Chart")
    return kind if package == "kubernetes" and not is_component else None


def is_cluster_wide(kind: Kind) -> bool:
    """Known only for the kinds that a guarded object is, or commonly depends on."""
    return kind in (NAMESPACE, VOLUME, CRD) or kind.name.endswith(("Class", "ClusterRole"))


def is_patch(type_token: str) -> bool:
    kind = kind_of(type_token)
    return kind is not None and type_token.endswith(f":{kind.name}Patch")


def is_kubernetes(type_token: str) -> bool:
    return type_token == PROVIDER_TYPE or type_token.startswith("kubernetes:")


def manifest_ref(manifest: Props) -> ObjectRef:
    kind = Kind(text_at(manifest, "apiVersion").rpartition("/")[0], text_at(manifest, "kind"))
    return ObjectRef(kind, *(text_at(manifest, "metadata", k) for k in ("namespace", "name")))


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
