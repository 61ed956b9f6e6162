"""How Flux's HelmRelease and Argo CD's Application name a release, and say where it goes."""

import hashlib

from .kinds import Kind, manifest_ref
from .values import Path, Props, get, list_at, plain_text, text_at

HELM_RELEASE = Kind("helm.toolkit.fluxcd.io", "HelmRelease")
APPLICATION = Kind("argoproj.io", "Application")
ARGO_PRUNE = "spec.syncPolicy.automated.prune"
_ARGO_OWN_CLUSTER = ("https://kubernetes.default.svc", "in-cluster")
_MAX_RELEASE_NAME_LENGTH = 53


def is_remote(deployer: Props) -> bool:
    """True if an object of Flux or Argo CD deploys to another cluster than its own."""
    for key in ("server", "name"):
        if get(deployer, "spec", "destination", key) not in (None, "", *_ARGO_OWN_CLUSTER):
            return True
    return bool(get(deployer, "spec", "kubeConfig"))


def flux_namespace(helm_release: Props) -> str:
    return text_at(helm_release, "spec", "targetNamespace") or manifest_ref(helm_release).namespace


def flux_release_name(helm_release: Props) -> str:
    """Returns the name of the Helm release, which is `[TARGET_NAMESPACE-]NAME` by default.

    A name that is too long for Helm is cut, and ends in a hash. Flux: `release.ShortenName`.
    """
    name = plain_text(text_at(helm_release, "spec", "releaseName"))
    if not name:
        parts = (text_at(helm_release, "spec", "targetNamespace"), manifest_ref(helm_release).name)
        name = plain_text("-".join(part for part in parts if part))
    if len(name) <= _MAX_RELEASE_NAME_LENGTH:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()
    return f"{name[:40]}-{digest[:12]}"


def sync_options(live: Props) -> list[str]:
    """Returns the options that an object sets for Argo CD, such as `Prune=false`."""
    annotation = text_at(live, "metadata", "annotations", "argocd.argoproj.io/sync-options")
    return [option.strip() for option in annotation.split(",")]


def paired_argo_sources(before: Props, after: Props) -> list[tuple[Path, Path]]:
    """Returns the old and the new path of each source that an Application keeps.

    A source is known by its chart or its folder. Where each side has only one, those are a pair.
    """
    old_paths = _argo_sources(before)
    new_paths = _argo_sources(after)
    if len(old_paths) == len(new_paths) == 1:
        return [(old_paths[0], new_paths[0])]

    def content(manifest: Props, path: Path) -> str:
        return text_at(manifest, *path, "chart") or text_at(manifest, *path, "path")

    pairs = []
    for old in old_paths:
        same = [new for new in new_paths if content(after, new) == content(before, old)]
        if same:
            pairs.append((old, same[0]))
            new_paths.remove(same[0])
    return pairs


def _argo_sources(application: Props) -> list[Path]:
    """Returns the path of each source. Argo CD ignores `source` if there are `sources`."""
    count = len(list_at(application, "spec", "sources"))
    if count:
        return [("spec", "sources", index) for index in range(count)]
    return [("spec", "source")]
