"""An imitation of the Kubernetes provider's `Diff` and `DiffConfig`, for where no plugin runs.

No verdict of the pack rests on it. `tests/e2e/test_imitation.py` holds it to the real plugin.
"""

from collections.abc import Mapping

from ..forecast.engine.providers import CLUSTER_SETTINGS, cluster_fields
from ..model import kinds
from ..model.differences import changed_values, differences, object_differences
from ..model.frozen import dataclass
from ..model.kinds import PROVIDER_TYPE, RELEASE, RENDER_TO, Kind, name_path, namespace_path
from ..model.resources import Deployed
from ..model.run import provider_env
from ..model.values import UNKNOWN, Path, Props, get, is_true, merge
from ..model.world import Diff, Found
from ..sources.offline import Offline

_IDENTIFIER = "clusterIdentifier"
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


@dataclass(frozen=True, repr=False)
class Imitation(Offline):
    def diff(  # type: ignore[override]
        self, settings: Props, old: Deployed, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff]:
        if old.type == PROVIDER_TYPE:
            return Found(self._of_provider(old.outputs, inputs))
        identity = (name_path(old.kind), namespace_path(old.kind))
        forcing = identity + _forcing(old, inputs, settings, provider_env(settings, self.env))
        replaces = [
            change.path
            for path in forcing
            for change in object_differences(old, inputs, ignored, path)
            # Under an unknown, the provider sees only the fields that were there.
            if change.old is not None or get(inputs, *path[:-1]) is not UNKNOWN
        ]
        keeps_name = not any(path in identity for path in replaces)
        first = keeps_name and old.kind != RELEASE and not kinds.is_auto_named("", inputs)
        changed = (*replaces, *_changed(old, inputs, ignored))
        return Found(Diff(changed, tuple(replaces), bool(replaces) and first))

    def _of_provider(self, before: Props, after: Props) -> Diff:
        keys = [k for k in {**before, **after} if before.get(k) != after.get(k) and k[:2] != "__"]
        both = None not in (before.get(_IDENTIFIER), after.get(_IDENTIFIER))
        replaces = [_IDENTIFIER] if both and _IDENTIFIER in keys else []
        if unknown := [key for key in CLUSTER_SETTINGS if after.get(key) is UNKNOWN]:
            replaces += unknown[:1]
        else:
            replaces += [RENDER_TO] * (RENDER_TO in keys)
            names = [side.get(key) for side in (before, after) for key in CLUSTER_SETTINGS]
            given = before.get("kubeconfig") and after.get("kubeconfig") and "" not in names
            if given and cluster_fields(self, before, after):
                replaces += [key for key in CLUSTER_SETTINGS if key in keys]
        is_pinned = both and _IDENTIFIER not in keys
        return Diff(tuple((k,) for k in keys), () if is_pinned else tuple((k,) for k in replaces))


def _forcing(
    old: Deployed, inputs: Props, settings: Props, env: Mapping[str, str]
) -> tuple[Path, ...]:
    """The fields besides its name whose change makes the provider replace the object."""
    if old.kind is None or old.is_patch:
        return ()
    if old.kind in _MUTABLE and not get(inputs, "immutable"):
        setting, variable, remaining = _MUTABLE[old.kind]
        if is_true(settings.get(setting, env.get(variable))):
            return remaining
    return _FORCES_REPLACEMENT.get(old.kind, ())


def _changed(old: Deployed, inputs: Props, ignored: tuple[str, ...]) -> list[Path]:
    found = object_differences(old, inputs, ignored)
    if old.kind != RELEASE:
        return [change.path for change in found]
    # A Release is compared with its outputs too, and a null among its values counts.
    drifted = differences(old.outputs, merge(old.outputs, inputs))
    values = [("values",)] * bool(changed_values(old.inputs, inputs))
    return [*(change.path for change in (*found, *drifted)), *values]
