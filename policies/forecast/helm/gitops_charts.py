"""Reads the chart and the values from a Flux HelmRelease or an Argo CD Application."""

import re
from dataclasses import dataclass

from ...model import gitops
from ...model.changes import KubeObject
from ...model.inventory import Inventory
from ...model.kinds import Kind, ObjectRef, manifest_ref
from ...model.values import (
    Path,
    Props,
    Value,
    copy_secret_marks,
    get,
    list_at,
    map_at,
    merge,
    put,
    text_at,
)
from ...model.world import World

_SOURCE_GROUP = "source.toolkit.fluxcd.io"
# A cluster serves one of these, depending on the age of its Flux.
_SOURCE_VERSIONS = ("v1", "v1beta2")


@dataclass(frozen=True, repr=False)
class DeployedChart:
    """A chart as Flux or Argo CD is asked to deploy it."""

    name: str
    namespace: str
    values: Props
    # The inputs with which a Release would fetch the chart. None if the pack cannot render it as
    # the deployer does: it comes from Git, or has values or patches that are kept elsewhere.
    source: Props | None


def old_and_new_charts(
    inventory: Inventory, world: World, item: KubeObject, before: Props, after: Props
) -> list[tuple[DeployedChart, DeployedChart]]:
    """Returns each chart of a deployer before and after an edit."""
    # The declared manifests may leave the name and the namespace to the provider.
    metadata = {"metadata": {"name": item.ref.name, "namespace": item.ref.namespace}}
    before = merge(before, metadata)
    after = merge(after, metadata)
    if item.ref.kind == gitops.HELM_RELEASE:
        return [(_of_flux(inventory, world, item, before), _of_flux(inventory, world, item, after))]
    pairs = gitops.paired_argo_sources(before, after)
    return [(_of_argo(world, before, old), _of_argo(world, after, new)) for old, new in pairs]


def _of_flux(
    inventory: Inventory, world: World, item: KubeObject, manifest: Props
) -> DeployedChart:
    spec = map_at(manifest, "spec")
    source = None
    if not spec.get("valuesFrom") and not spec.get("postRenderers"):
        reference = map_at(spec, "chartRef") or map_at(spec, "chart", "spec", "sourceRef")
        ref = ObjectRef(
            Kind(_SOURCE_GROUP, text_at(reference, "kind")),
            text_at(reference, "namespace") or item.ref.namespace,
            text_at(reference, "name"),
        )
        source = _flux_source(_find_repository(inventory, world, item, ref), spec)
    name = gitops.flux_release_name(manifest)
    return DeployedChart(name, gitops.flux_namespace(manifest), map_at(spec, "values"), source)


def _find_repository(inventory: Inventory, world: World, item: KubeObject, ref: ObjectRef) -> Props:
    """Returns a Flux source from the state, or else from the cluster. Empty if neither has it."""
    if ref.kind.name not in ("HelmRepository", "OCIRepository"):
        return {}
    for entry in inventory.by_name.get((ref.kind, ref.name), ()):
        if entry.ref == ref:
            return entry.outputs
    for version in _SOURCE_VERSIONS:
        live = world.peek(item.provider_config, f"{_SOURCE_GROUP}/{version}", ref)
        if live:
            return live
    return {}


def _flux_source(repository: Props, spec: Props) -> Props | None:
    url = text_at(repository, "spec", "url")
    if not url or get(spec, "chart", "spec", "valuesFiles"):
        return None
    if manifest_ref(repository).kind.name == "OCIRepository":
        reference = map_at(repository, "spec", "ref")
        return {"chart": url, "version": text_at(reference, "semver") or text_at(reference, "tag")}
    chart = map_at(spec, "chart", "spec")
    return _release_inputs(url, text_at(chart, "chart"), text_at(chart, "version"))


def _of_argo(world: World, application: Props, path: Path) -> DeployedChart:
    argo_source = map_at(application, *path)
    helm = map_at(argo_source, "helm")
    values = _argo_values(world, helm)
    source = None
    has_other_values = helm.get("valueFiles") or helm.get("fileParameters") or values is None
    if argo_source.get("chart") and not has_other_values:
        url = text_at(argo_source, "repoURL")
        # Argo CD names an OCI registry without a scheme.
        if "://" not in url:
            url = "oci://" + url
        version = text_at(argo_source, "targetRevision")
        source = _release_inputs(url, text_at(argo_source, "chart"), version)
    name = text_at(helm, "releaseName") or manifest_ref(application).name
    namespace = text_at(application, "spec", "destination", "namespace")
    return DeployedChart(name, namespace or "default", values or {}, source)


def _argo_values(world: World, helm: Props) -> Props | None:
    """Returns the values with the parameters laid over them, or None if their text is malformed."""
    values: Props | None = map_at(helm, "valuesObject")
    if not values:
        text = text_at(helm, "values")
        values = copy_secret_marks(world.parse_yaml(text), text)
    if values is None:
        return None
    for parameter in list_at(helm, "parameters"):
        # As in `helm --set`, a backslash makes a dot a part of a key.
        parts = re.split(r"(?<!\\)\.", text_at(parameter, "name"))
        path = tuple(part.replace("\\.", ".") for part in parts)
        values = merge(values, put({}, path, _value_of_parameter(parameter)))
    return values


def _value_of_parameter(parameter: Props) -> Value:
    """Returns a parameter's value with the type that `helm --set` gives it."""
    text = text_at(parameter, "value")
    if parameter.get("forceString"):
        return text
    if re.fullmatch(r"0|[1-9][0-9]{0,14}", text):
        return copy_secret_marks(int(text), text)
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)


def _release_inputs(url: str, chart: str, version: str) -> Props:
    if url.startswith("oci://"):
        return {"chart": "/".join((url.rstrip("/"), chart)), "version": version}
    return {"chart": chart, "version": version, "repositoryOpts": {"repo": url}}
