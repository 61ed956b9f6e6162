"""The objects of Flux and Argo CD, which apply other objects and may delete them when they go."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ...model import gitops, paths
from ...model.answers import Found, Gone, Unreadable
from ...model.causes import SpecChanged
from ...model.changes import KubeObject
from ...model.gitops import ARGO_PRUNE
from ...model.kinds import (
    CRD,
    HELM_POLICY,
    RELEASE,
    Kind,
    ObjectRef,
    in_namespace,
    manifest_ref,
    outlives_uninstall,
)
from ...model.values import Path, Placeholder, Props, Value, get, list_at, map_at, text_at
from ...model.world import Risk, World
from .operator_types import DEPLOY_FIRST, Switch

# Each object comes with as much of its manifest as is known, which is at least its API version.
AppliedObjects = dict[ObjectRef, Props]

_KUSTOMIZE_GROUP = "kustomize.toolkit.fluxcd.io"
# Flux does not delete an object that has one of these as a label or annotation of that group.
_FLUX_KEEP_MARKERS = {"prune": "disabled", "reconcile": "disabled", "ssa": "ignore"}
_CHART: Path = ("spec", "chart", "spec", "chart")
_ARGO_FINALIZER = "resources-finalizer.argocd.argoproj.io"


def _spares_nothing(_deployer: Props, _live: Props) -> bool:
    return False


def _never_reinstalls(_before: Props, _after: Props) -> Iterator[SpecChanged]:
    return iter(())


@dataclass(frozen=True, kw_only=True)
class Deployer:
    """What one kind of Flux or Argo CD does with the objects that it has applied."""

    # This names the project and the version whose source the row was read from.
    source: str
    # Deleting the deployer deletes its objects while all these switches are on.
    deletes_objects_when: tuple[Switch, ...]
    # This is the route that keeps the objects when the deployer is deleted.
    route_to_keep: str
    # This returns the objects that the deployer has applied, given its live manifest.
    applied_objects: Callable[[World, KubeObject, Props], AppliedObjects]
    # This takes the deployer and one of its live objects, and is true if that object is kept.
    spares: Callable[[Props, Props], bool] = _spares_nothing
    # This takes the old and the new manifest, and yields the changes that the deployer carries out
    # by deleting all its objects.
    destructive_edits: Callable[[Props, Props], Iterator[SpecChanged]] = _never_reinstalls


def _stub_manifest(group: str, version: str) -> Props:
    """Returns the manifest of an object of which a deployer's status has only the API version."""
    return {"apiVersion": f"{group}/{version}".lstrip("/")}


def _has_placeholder(path: Path, before: Props, after: Props) -> bool:
    """True if the field is unknown or encrypted in either manifest.

    A preview then says nothing. The update knows the value, and judges the edit before its step.
    """
    return any(isinstance(get(manifest, *path), Placeholder) for manifest in (before, after))


@dataclass(frozen=True, kw_only=True)
class _PrunedByMove:
    """Finds the edits that give all of a deployer's objects another namespace or name.

    A deployer that prunes then deletes the objects under their old names.
    """

    namespace_field: str
    name_fields: tuple[str, ...] = ()
    prune_field: str

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        if get(after, *paths.parse(self.prune_field)) is not True:
            return
        for field in (self.namespace_field, *self.name_fields):
            path = paths.parse(field)
            old = get(before, *path) or None
            new = get(after, *path) or None
            if old == new or _has_placeholder(path, before, after):
                continue
            # Until now the objects have named their own namespace, which may be the new one.
            if field == self.namespace_field and old is None:
                continue
            yield _pruned(path, old, new, self.prune_field)


def _pruned(path: Path, old: Value, new: Value, prune_field: str) -> SpecChanged:
    route = f"turn {prune_field} off in the same edit"
    return SpecChanged(path, (), old, new, does="prunes the old objects", route=route)


# Flux's Kustomization


def _objects_in_flux_inventory(_world: World, _item: KubeObject, manifest: Props) -> AppliedObjects:
    """Returns the objects in `status.inventory`, whose IDs are `NAMESPACE_NAME_GROUP_KIND`."""
    objects = {}
    for listed in list_at(manifest, "status", "inventory", "entries"):
        parts = text_at(listed, "id").split("_")
        # Only the names of RBAC objects have more underscores, and those objects hold no data.
        if len(parts) != 4:
            continue
        namespace, name, group, kind = parts
        ref = ObjectRef(Kind(group, kind), namespace, name)
        objects[ref] = _stub_manifest(group, text_at(listed, "v") or "v1")
    return objects


def _kustomization_spares(kustomization: Props, live: Props) -> bool:
    """True if the object is marked to be kept, or is labelled as another Kustomization's."""
    labels = map_at(live, "metadata", "labels")
    annotations = map_at(live, "metadata", "annotations")
    for marker, value in _FLUX_KEEP_MARKERS.items():
        key = f"{_KUSTOMIZE_GROUP}/{marker}"
        if value in (text_at(labels, key).lower(), text_at(annotations, key).lower()):
            return True
    for field in ("name", "namespace"):
        key = f"{_KUSTOMIZE_GROUP}/{field}"
        if key in labels and labels[key] != get(kustomization, "metadata", field):
            return True
    return False


# Flux's HelmRelease


def _storage_namespace(helm_release: Props) -> str:
    return text_at(helm_release, "spec", "storageNamespace") or manifest_ref(helm_release).namespace


def _chart_name(helm_release: Props) -> str:
    """Returns the chart's name. A chart from Git or a bucket is a path that ends in the name."""
    return text_at(helm_release, *_CHART).rstrip("/").rpartition("/")[2]


def _objects_in_helm_release(world: World, item: KubeObject, manifest: Props) -> AppliedObjects:
    """Returns the objects that an uninstall deletes, according to Helm's record of the release.

    If that record cannot be read, the HelmRelease's own inventory stands in.
    """
    if item.provider_config is None:
        return _objects_in_flux_inventory(world, item, manifest)

    # The status says what is installed, so it comes before the spec.
    revisions = list_at(manifest, "status", "history")
    latest: Props = max(revisions, key=lambda revision: get(revision, "version") or 0, default={})
    name = text_at(latest, "name") or gitops.flux_release_name(manifest)
    target = text_at(latest, "namespace") or gitops.flux_namespace(manifest)
    storage = text_at(manifest, "status", "storageNamespace") or _storage_namespace(manifest)

    match world.history(item.provider_config, ObjectRef(RELEASE, storage, name)):
        case Found(history):
            objects = {}
            for installed in history.latest.objects:
                if not outlives_uninstall(installed):
                    objects[in_namespace(manifest_ref(installed), target)] = installed
            return objects
        case Gone():
            return {}
        case Unreadable() as failure:
            world.record(item, failure, Risk.LOSS)
            return _objects_in_flux_inventory(world, item, manifest)


def _edits_that_uninstall(before: Props, after: Props) -> Iterator[SpecChanged]:
    """Yields the changes that make a HelmRelease stand for another release than the installed one.

    Flux then uninstalls the old release. Nothing is yielded while one of these fields is unknown or
    encrypted. Flux: `ReleaseTargetChanged` in helm-controller, internal/action/verify.go.
    """
    # An edit in place keeps the name and namespace, which the new inputs may leave out.
    after = {**after, "metadata": before.get("metadata")}
    readers: dict[Path, Callable[[Props], str]] = {
        ("spec", "targetNamespace"): gitops.flux_namespace,
        ("spec", "storageNamespace"): _storage_namespace,
        ("spec", "releaseName"): gitops.flux_release_name,
    }
    strategy = get(after, "spec", "upgrade", "chartNameChangeStrategy")
    if strategy != "InPlaceUpdate" and _chart_name(before) and _chart_name(after):
        readers[_CHART] = _chart_name

    if any(_has_placeholder(path, before, after) for path in readers):
        return
    route = "keep it as it was, or have the chart mark them helm.sh/resource-policy: keep"
    for path, read in readers.items():
        if read(before) != read(after):
            yield SpecChanged(
                path=path,
                names=(),
                old=get(before, *path),
                new=get(after, *path),
                does="uninstalls the release",
                route=route,
            )


# Argo CD


def _objects_in_argo_status(_world: World, _item: KubeObject, manifest: Props) -> AppliedObjects:
    """Returns the objects in `status.resources`, except CRDs, which Argo CD does not delete.

    Argo CD: `ApplicationController.shouldBeDeleted`.
    """
    objects = {}
    for listed in list_at(manifest, "status", "resources"):
        kind = Kind(text_at(listed, "group"), text_at(listed, "kind"))
        if kind != CRD:
            ref = ObjectRef(kind, text_at(listed, "namespace"), text_at(listed, "name"))
            objects[ref] = _stub_manifest(kind.group, text_at(listed, "version"))
    return objects


def _application_spares(application: Props, live: Props) -> bool:
    """True if the object has Helm's `keep` policy, or the sync option `Delete=false`.

    The object's own `Delete` option overrides the Application's.
    Argo CD: `ApplicationController.shouldBeDeleted`.
    """
    if get(live, *HELM_POLICY) == "keep":
        return True
    application_options = list_at(application, "spec", "syncPolicy", "syncOptions")
    for option in (*gitops.sync_options(live), *application_options):
        if str(option).startswith("Delete="):
            return bool(option == "Delete=false")
    return False


def _argo_edits_that_prune(before: Props, after: Props) -> Iterator[SpecChanged]:
    """Yields a new namespace or release name of an Application that prunes."""
    moves = _PrunedByMove(namespace_field="spec.destination.namespace", prune_field=ARGO_PRUNE)
    yield from moves(before, after)
    if get(after, *paths.parse(ARGO_PRUNE)) is not True:
        return
    name = manifest_ref(before).name
    for old_path, new_path in gitops.paired_argo_sources(before, after):
        old = get(before, *old_path, "helm", "releaseName")
        new = get(after, *new_path, "helm", "releaseName")
        is_hidden = isinstance(old, Placeholder) or isinstance(new, Placeholder)
        if (old or name) != (new or name) and not is_hidden:
            yield _pruned((*new_path, "helm", "releaseName"), old, new, ARGO_PRUNE)


# The table

_NOT_SUSPENDED = Switch(at=("spec.suspend",), off=(True,), default=True)
_PRUNES_ON_DELETION = Switch(
    at=("spec.deletionPolicy", "spec.prune"),
    on=("Delete", "WaitForTermination", True),
    off=("Orphan",),
)
_HAS_ARGO_FINALIZER = Switch(
    at=("metadata.finalizers",),
    on=(_ARGO_FINALIZER, f"{_ARGO_FINALIZER}/foreground", f"{_ARGO_FINALIZER}/background"),
)
_ARGO_CD = "Argo CD 3.5.1 (37ee0097cf)"

DEPLOYERS: Mapping[Kind, Deployer] = {
    Kind(_KUSTOMIZE_GROUP, "Kustomization"): Deployer(
        source="Flux kustomize-controller 1.9.4 (186fb3b)",
        deletes_objects_when=(_PRUNES_ON_DELETION, _NOT_SUSPENDED),
        route_to_keep=f"set spec.deletionPolicy to Orphan, {DEPLOY_FIRST}",
        applied_objects=_objects_in_flux_inventory,
        spares=_kustomization_spares,
        destructive_edits=_PrunedByMove(
            namespace_field="spec.targetNamespace",
            name_fields=("spec.namePrefix", "spec.nameSuffix"),
            prune_field="spec.prune",
        ),
    ),
    gitops.HELM_RELEASE: Deployer(
        source="Flux helm-controller 1.6.3 (0f61a86)",
        deletes_objects_when=(_NOT_SUSPENDED,),
        route_to_keep=f"set spec.suspend to true, {DEPLOY_FIRST}",
        applied_objects=_objects_in_helm_release,
        destructive_edits=_edits_that_uninstall,
    ),
    gitops.APPLICATION: Deployer(
        source=_ARGO_CD,
        deletes_objects_when=(_HAS_ARGO_FINALIZER,),
        route_to_keep=f"remove the finalizer {_ARGO_FINALIZER}, {DEPLOY_FIRST}",
        applied_objects=_objects_in_argo_status,
        spares=_application_spares,
        destructive_edits=_argo_edits_that_prune,
    ),
    # An ApplicationSet owns its Applications, so they always go with it. Their own finalizers then
    # decide about their objects.
    Kind("argoproj.io", "ApplicationSet"): Deployer(
        source=_ARGO_CD,
        deletes_objects_when=(),
        route_to_keep=f"set spec.syncPolicy.preserveResourcesOnDeletion to true, {DEPLOY_FIRST}",
        applied_objects=_objects_in_argo_status,
    ),
}
