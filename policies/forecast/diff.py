"""The Kubernetes provider's comparison of an object with its new inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..model import paths, quantity
from ..model.kinds import CLAIM, CONFIG_MAP, RELEASE, SECRET, STATEFUL_SET, VOLUME, Kind, is_patch
from ..model.resources import Deployed
from ..model.urn import name_of
from ..model.values import SEALED, UNKNOWN, Mark, Path, Props, Value, get, holds, is_true

_VOLUME_SOURCES = """awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume
    flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk
    portworxVolume quobyte rbd scaleIO storageos vsphereVolume"""
_POD_FIELDS = """affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
    hostAliases hostIPC hostNetwork hostPID hostname imagePullSecrets nodeName nodeSelector
    overhead preemptionPolicy priority priorityClassName readinessGates restartPolicy
    runtimeClassName schedulerName securityContext serviceAccount serviceAccountName
    shareProcessNamespace subdomain terminationGracePeriodSeconds volumes containers
    initContainers"""


def _spec(fields: str) -> tuple[Path, ...]:
    return tuple(("spec", name) for name in fields.split())


# Unguarded kinds are here because their replacement can cascade to a guarded one.
_FORCES_REPLACEMENT: Mapping[Kind, tuple[Path, ...]] = {
    CLAIM: _spec("storageClassName accessModes selector volumeName"),
    VOLUME: _spec(_VOLUME_SOURCES),
    STATEFUL_SET: _spec(
        "volumeClaimTemplates selector serviceName podManagementPolicy revisionHistoryLimit"
    ),
    CONFIG_MAP: (("data",), ("binaryData",)),
    SECRET: (("type",), ("data",), ("stringData",)),
    Kind("", "Pod"): _spec(_POD_FIELDS),
    Kind("", "ResourceQuota"): _spec("scopes"),
    Kind("", "Service"): _spec("clusterIP"),
    Kind("apps", "DaemonSet"): _spec("selector"),
    Kind("apps", "Deployment"): _spec("selector"),
    Kind("batch", "Job"): _spec("completions parallelism selector template"),
    Kind("rbac.authorization.k8s.io", "ClusterRoleBinding"): (("roleRef",),),
    Kind("rbac.authorization.k8s.io", "RoleBinding"): (("roleRef",),),
    Kind("storage.k8s.io", "StorageClass"): (("parameters",), ("provisioner",)),
}
# The provider setting and the variable that make a kind mutable, and what then still replaces it.
_MUTABLE: Mapping[Kind, tuple[str, str, tuple[Path, ...]]] = {
    CONFIG_MAP: ("enableConfigMapMutable", "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", ()),
    SECRET: ("enableSecretMutable", "PULUMI_K8S_ENABLE_SECRET_MUTABLE", (("type",),)),
}


@dataclass(frozen=True)
class Change:
    path: Path
    old: Value
    new: Value

    @property
    def unknown(self) -> bool:
        return holds(self.new, UNKNOWN)

    @property
    def sealed(self) -> bool:
        return SEALED in (self.old, self.new)


def name_path(kind: Kind | None) -> Path:
    return ("name",) if kind == RELEASE else ("metadata", "name")


def namespace_path(kind: Kind | None) -> Path:
    return ("namespace",) if kind == RELEASE else ("metadata", "namespace")


def is_auto_named(urn: str, inputs: Props) -> bool:
    """Whether a replacement gets a new name. Verbatim auto-naming gives the same one again."""
    generated = is_true(get(inputs, "metadata", "annotations", "pulumi.com/autonamed"))
    name = get(inputs, "metadata", "name")
    return name is None or (generated and name != name_of(urn))


def forcing_paths(
    old: Deployed, inputs: Props, provider: Props, env: Mapping[str, str]
) -> tuple[Path, ...]:
    """The fields whose change makes the provider replace the object."""
    identity = (name_path(old.kind), namespace_path(old.kind))
    if old.kind is None or is_patch(old.type):
        return identity
    if old.kind in _MUTABLE and not get(inputs, "immutable"):
        setting, variable, remaining = _MUTABLE[old.kind]
        if is_true(provider.get(setting, env.get(variable))):
            return identity + remaining
    return identity + _FORCES_REPLACEMENT.get(old.kind, ())


def pruned(live: Value, declared: Value) -> Value:
    """`live`, less what `declared` does not mention."""
    if isinstance(live, Mapping) and isinstance(declared, Mapping):
        # The state spells a CRD's `x-kubernetes-*` keys with underscores.
        found = {k: live.get(k, live.get(k.replace("-", "_"))) for k in declared}
        return {k: pruned(item, declared[k]) for k, item in found.items() if item is not None}
    if isinstance(live, list) and isinstance(declared, list):
        return [pruned(a, b) for a, b in zip(live, declared, strict=False)]
    return live


def changes(old: Value, new: Value, path: Path = ()) -> Iterator[Change]:
    """Every place where the two differ or, because of a mark, may."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from changes(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and _are_records(old, new):
        for index in range(max(len(old), len(new))):
            yield from changes(get(old, index), get(new, index), (*path, index))
    elif (isinstance(new, Mark) or old != new) and not (
        path[-1:] == ("storage",) and quantity.spelled_alike(old, new)
    ):
        yield Change(path, old, new)


def _are_records(*lists: list[Value]) -> bool:
    return all(isinstance(item, Mapping) for items in lists for item in items)


def baseline(old: Deployed) -> Props:
    """The old side of the comparison: the live object as last seen, pruned to the old inputs."""
    if old.kind is None or old.kind == RELEASE:
        return old.inputs
    view: Props = pruned(old.outputs, old.inputs)
    return view


def object_changes(
    old: Deployed, inputs: Props, ignored: tuple[str, ...], below: Path = ()
) -> list[Change]:
    """What the provider sees change at or under `below`."""
    if below == namespace_path(old.kind):
        # The provider drops the namespace of a cluster-wide kind, and fills in a missing one.
        before: Value = old.ref.namespace
        after = before and (get(inputs, *below) or "default")
    elif below == name_path(old.kind) and get(inputs, *below):
        before, after = old.ref.name, get(inputs, *below)
    else:
        before, after = get(baseline(old), *below), get(inputs, *below)
    return [c for c in changes(before, after, below) if not paths.covered(c.path, ignored)]
