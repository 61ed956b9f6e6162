"""An imitation of the Kubernetes provider's `Diff` and `DiffConfig`, for where no plugin runs.

No verdict of the pack rests on this module. The end-to-end tests in `test_imitation.py` compare
its answers with those of the real plugin.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..forecast.engine.providers import CLUSTER_SETTINGS, cluster_fields
from ..model import kinds
from ..model.answers import Diff, Found
from ..model.differences import changed_values, differences, object_differences
from ..model.kinds import PROVIDER_TYPE, RELEASE, RENDER_TO, Kind, name_path, namespace_path
from ..model.resources import Entry
from ..model.run import provider_env
from ..model.values import UNKNOWN, Path, Props, get, is_true, merge
from ..model.world import World
from ..sources.offline import Offline

_CLUSTER_ID = "clusterIdentifier"
_VOLUME_SOURCES = """awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume
    flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk
    portworxVolume quobyte rbd scaleIO storageos vsphereVolume"""
_POD_FIELDS = """affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
    hostAliases hostIPC hostNetwork hostPID hostname imagePullSecrets nodeName nodeSelector
    overhead preemptionPolicy priority priorityClassName readinessGates restartPolicy
    runtimeClassName schedulerName securityContext serviceAccount serviceAccountName
    shareProcessNamespace subdomain terminationGracePeriodSeconds volumes containers
    initContainers"""


def _spec_paths(fields: str) -> tuple[Path, ...]:
    """Returns the path below `spec` of each field in a list that whitespace separates."""
    return tuple(("spec", name) for name in fields.split())


# A change to one of these fields replaces the object. Unguarded kinds are listed because their
# replacement can cascade to a guarded object. Kubernetes provider: `forceNew` in diff.go.
_FORCES_REPLACEMENT: Mapping[Kind, tuple[Path, ...]] = {
    kinds.CLAIM: _spec_paths("storageClassName accessModes selector volumeName"),
    kinds.VOLUME: _spec_paths(_VOLUME_SOURCES),
    kinds.STATEFUL_SET: _spec_paths(
        "volumeClaimTemplates selector serviceName podManagementPolicy revisionHistoryLimit"
    ),
    kinds.CONFIG_MAP: (("data",), ("binaryData",)),
    kinds.SECRET: (("type",), ("data",), ("stringData",)),
    Kind("", "Pod"): _spec_paths(_POD_FIELDS),
    Kind("", "ResourceQuota"): _spec_paths("scopes"),
    Kind("", "Service"): _spec_paths("clusterIP"),
    Kind("apps", "DaemonSet"): _spec_paths("selector"),
    Kind("apps", "Deployment"): _spec_paths("selector"),
    Kind("batch", "Job"): _spec_paths("completions parallelism selector template"),
    Kind("rbac.authorization.k8s.io", "ClusterRoleBinding"): (("roleRef",),),
    Kind("rbac.authorization.k8s.io", "RoleBinding"): (("roleRef",),),
    Kind("storage.k8s.io", "StorageClass"): (("parameters",), ("provisioner",)),
}


@dataclass(frozen=True)
class _MutableOption:
    """A provider option that lets a kind be updated in place instead of replaced."""

    config_key: str
    variable: str
    still_forces_replacement: tuple[Path, ...]


_MUTABLE_OPTIONS: Mapping[Kind, _MutableOption] = {
    kinds.CONFIG_MAP: _MutableOption(
        config_key="enableConfigMapMutable",
        variable="PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE",
        still_forces_replacement=(),
    ),
    kinds.SECRET: _MutableOption(
        config_key="enableSecretMutable",
        variable="PULUMI_K8S_ENABLE_SECRET_MUTABLE",
        still_forces_replacement=(("type",),),
    ),
}


@dataclass(frozen=True, repr=False)
class Imitation(Offline):
    """Has no cluster, like `Offline`, but answers `diff` as the provider plugin would."""

    def diff(  # type: ignore[override]
        self, provider_config: Props, old: Entry, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff]:
        if old.type == PROVIDER_TYPE:
            return Found(self._diff_provider(old.outputs, inputs))
        return Found(self._diff_object(provider_config, old, inputs, ignored))

    def _diff_object(
        self, provider_config: Props, old: Entry, inputs: Props, ignored: tuple[str, ...]
    ) -> Diff:
        """Compares an object or a Release with its new inputs.

        A replacement deletes first if the new object must have the old object's name.
        Kubernetes provider: `Diff` in provider.go.
        """
        identity_paths = (name_path(old.kind), namespace_path(old.kind))
        env = provider_env(provider_config, self.env)
        replaces = []
        for path in identity_paths + _paths_that_replace(old, inputs, provider_config, env):
            is_parent_unknown = get(inputs, *path[:-1]) is UNKNOWN
            for change in object_differences(old, inputs, ignored, path):
                # Below an unknown, the provider sees a change only in a field that was there.
                if change.old is not None or not is_parent_unknown:
                    replaces.append(change.path)

        keeps_name = not any(path in identity_paths for path in replaces)
        has_fixed_name = old.kind != RELEASE and not kinds.is_auto_named("", inputs)
        return Diff(
            changed=(*replaces, *_changed_paths(old, inputs, ignored)),
            replaces=tuple(replaces),
            delete_first=bool(replaces) and keeps_name and has_fixed_name,
        )

    def _diff_provider(self, before: Props, after: Props) -> Diff:
        """Compares two provider configs. Kubernetes provider: `DiffConfig` in provider.go."""
        changed = [
            key
            for key in {**before, **after}
            if before.get(key) != after.get(key) and not key.startswith("__")
        ]
        replaces = self._keys_that_replace_provider(before, after, changed)
        return Diff(
            changed=tuple((key,) for key in changed),
            replaces=tuple((key,) for key in replaces),
        )

    def _keys_that_replace_provider(
        self, before: Props, after: Props, changed: list[str]
    ) -> list[str]:
        """Returns those keys of the provider config that force the provider's replacement."""
        replaces = []
        if before.get(_CLUSTER_ID) is not None and after.get(_CLUSTER_ID) is not None:
            if _CLUSTER_ID not in changed:
                # The user vouches that the cluster is the same, whatever else has changed.
                return []
            replaces.append(_CLUSTER_ID)

        for key in CLUSTER_SETTINGS:
            if after.get(key) is UNKNOWN:
                # The provider assumes another cluster, and looks no further.
                return [*replaces, key]

        if RENDER_TO in changed:
            replaces.append(RENDER_TO)
        if self._selects_another_cluster(before, after):
            replaces.extend(key for key in CLUSTER_SETTINGS if key in changed)
        return replaces

    def _selects_another_cluster(self, before: Props, after: Props) -> bool:
        """True if both provider configs give a kubeconfig, and select different clusters in it."""
        for provider_config in (before, after):
            if not provider_config.get("kubeconfig"):
                return False
            if any(provider_config.get(key) == "" for key in CLUSTER_SETTINGS):
                return False
        return bool(cluster_fields(World(self), before, after))


def _paths_that_replace(
    old: Entry, inputs: Props, provider_config: Props, env: Mapping[str, str]
) -> tuple[Path, ...]:
    """Returns the fields, besides name and namespace, whose change replaces the object.

    Kubernetes provider: `forceNewProperties` in diff.go.
    """
    if old.kind is None or old.is_patch:
        return ()
    option = _MUTABLE_OPTIONS.get(old.kind)
    if option and not get(inputs, "immutable"):
        is_mutable = is_true(provider_config.get(option.config_key, env.get(option.variable)))
        if is_mutable:
            return option.still_forces_replacement
    return _FORCES_REPLACEMENT.get(old.kind, ())


def _changed_paths(old: Entry, inputs: Props, ignored: tuple[str, ...]) -> list[Path]:
    """Returns the path of every input that changes.

    A Release is also compared with its outputs, and a null among its values counts as a value.
    Kubernetes provider: `Diff` in helm_release.go.
    """
    changed = [change.path for change in object_differences(old, inputs, ignored)]
    if old.kind == RELEASE:
        for change in differences(old.outputs, merge(old.outputs, inputs)):
            changed.append(change.path)
        if changed_values(old.inputs, inputs):
            changed.append(("values",))
    return changed
