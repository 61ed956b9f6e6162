"""The Kubernetes provider's comparison of an object with its new inputs."""

from collections.abc import Mapping

from ...model import kinds, paths
from ...model.differences import Difference, differences, pruned
from ...model.kinds import RELEASE, Kind, is_patch, name_path, namespace_path
from ...model.resources import Deployed
from ...model.values import Path, Props, Value, get, is_true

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
    kinds.CLAIM: _spec("storageClassName accessModes selector volumeName"),
    kinds.VOLUME: _spec(_VOLUME_SOURCES),
    kinds.STATEFUL_SET: _spec(
        "volumeClaimTemplates selector serviceName podManagementPolicy revisionHistoryLimit"
    ),
    kinds.CONFIG_MAP: (("data",), ("binaryData",)),
    kinds.SECRET: (("type",), ("data",), ("stringData",)),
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
    kinds.CONFIG_MAP: ("enableConfigMapMutable", "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", ()),
    kinds.SECRET: ("enableSecretMutable", "PULUMI_K8S_ENABLE_SECRET_MUTABLE", (("type",),)),
}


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


def baseline(old: Deployed) -> Props:
    """The old side of the comparison: the live object as last seen, pruned to the old inputs."""
    return old.inputs if old.kind in (None, RELEASE) else pruned(old.outputs, old.inputs)


def object_differences(
    old: Deployed, inputs: Props, ignored: tuple[str, ...], below: Path = ()
) -> list[Difference]:
    """What the provider sees change at or under `below`."""
    if below == namespace_path(old.kind):
        # The provider drops the namespace of a cluster-wide kind, and fills in a missing one.
        before: Value = old.ref.namespace
        after = before and (get(inputs, *below) or "default")
    elif below == name_path(old.kind) and get(inputs, *below):
        before, after = old.ref.name, get(inputs, *below)
    else:
        before, after = get(baseline(old), *below), get(inputs, *below)
    return [d for d in differences(before, after, below) if not paths.covered(d.path, ignored)]
