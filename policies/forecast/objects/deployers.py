"""Objects that deploy others from inside the cluster, and delete those when they go."""

import hashlib
from collections.abc import Callable, Generator, Iterator, Mapping

from ...model import paths
from ...model.causes import SpecChanged
from ...model.changes import KubeObject, unusable
from ...model.effects import Unread
from ...model.frozen import dataclass
from ...model.kinds import (
    CRD,
    HELM_POLICY,
    RELEASE,
    Kind,
    ObjectRef,
    manifest_ref,
    outlives_uninstall,
    placed,
)
from ...model.values import Mark, Path, Props, get, list_at, map_at, reveal, text_at
from ...model.world import Found, Gone, Unreadable, World
from .specs import DEPLOY_FIRST, Setting

# Each with as much of its manifest as is known, which is at least its API version.
Applied = Generator[Unread, None, dict[ObjectRef, Props]]
_FLUX, _ARGO = "kustomize.toolkit.fluxcd.io", "resources-finalizer.argocd.argoproj.io"
_FLUX_KEEPS = {"prune": "disabled", "reconcile": "disabled", "ssa": "ignore"}
_LONGEST_RELEASE_NAME = 53


@dataclass(frozen=True)
class Deployer:
    source: str
    # It deletes what it has applied while these are on.
    deletes: tuple[Setting, ...]
    keep: str
    applied: Callable[[World, KubeObject, Props], Applied]
    # From the deployer and the live object.
    spares: Callable[[Props, Props], bool] = lambda *_: False
    is_remote: Callable[[Props], bool] = lambda manifest: bool(get(manifest, "spec", "kubeConfig"))
    # The edits from the first to the second that it carries out by deleting it all.
    reinstalls: Callable[[Props, Props], Iterator[SpecChanged]] = lambda *_: iter(())


def _listed(group: str, version: str, kind: str, *place: str) -> tuple[ObjectRef, Props]:
    return ObjectRef(Kind(group, kind), *place), {"apiVersion": f"{group}/{version}".lstrip("/")}


def _in_inventory(_world: World, _item: KubeObject, manifest: Props) -> Applied:
    yield from ()
    found = []
    for entry in list_at(manifest, "status", "inventory", "entries"):
        # `NAMESPACE_NAME_GROUP_KIND`. Only the names of RBAC objects have more underscores.
        match text_at(entry, "id").split("_"):
            case [namespace, name, group, kind]:
                found.append(_listed(group, text_at(entry, "v") or "v1", kind, namespace, name))
            case _:
                pass
    return dict(found)


def _flux_spares(deployer: Props, live: Props) -> bool:
    labels, notes = (map_at(live, "metadata", key) for key in ("labels", "annotations"))
    kept = any(
        text_at(side, f"{_FLUX}/{key}").lower() == value
        for side in (labels, notes)
        for key, value in _FLUX_KEEPS.items()
    )
    own = {key: get(deployer, "metadata", key) for key in ("name", "namespace")}
    return kept or any(labels.get(f"{_FLUX}/{key}", name) != name for key, name in own.items())


def _release(manifest: Props) -> dict[str, str]:
    """What a HelmRelease's spec comes to, for the fields that say which release it is."""
    own, spec = manifest_ref(manifest), map_at(manifest, "spec")
    target = text_at(spec, "targetNamespace")
    name = reveal(text_at(spec, "releaseName") or "-".join(filter(None, (target, own.name))))
    if len(name) > _LONGEST_RELEASE_NAME:
        name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return {
        "targetNamespace": target or own.namespace,
        "storageNamespace": text_at(spec, "storageNamespace") or own.namespace,
        "releaseName": name,
    }


def _in_release(world: World, item: KubeObject, manifest: Props) -> Applied:
    if item.settings is None:
        return (yield from _in_inventory(world, item, manifest))
    target, storage, name = _release(manifest).values()
    latest: Props = max(
        list_at(manifest, "status", "history"), key=lambda h: get(h, "version") or 0, default={}
    )
    storage = text_at(manifest, "status", "storageNamespace") or storage
    release = ObjectRef(RELEASE, storage, text_at(latest, "name") or name)
    match unusable(item.settings) or world.history(item.settings, release):
        case Found(history):
            unkept = (o for o in history.latest.objects if not outlives_uninstall(o))
            return {
                placed(manifest_ref(o), text_at(latest, "namespace") or target): o for o in unkept
            }
        case Gone():
            return {}
        case Unreadable(reason):
            yield Unread(item.ref, reason, is_list=True)
            return (yield from _in_inventory(world, item, manifest))


def _other_release(before: Props, after: Props) -> Iterator[SpecChanged]:
    old, new = _release(before), _release({**after, "metadata": before.get("metadata")})
    edits: list[tuple[Path, str, str]] = [(("spec", key), old[key], new[key]) for key in old]
    if get(after, "spec", "upgrade", "chartNameChangeStrategy") != "InPlaceUpdate":
        chart = ("spec", "chart", "spec", "chart")
        # From a Git repository or a bucket it is a path, which ends in the name.
        was, now = (
            text_at(side, *chart).rstrip("/").rpartition("/")[2] for side in (before, after)
        )
        edits += [(chart, was, now)] * bool(was and now)
    is_known = not any(isinstance(get(s, *p), Mark) for s in (before, after) for p, _, _ in edits)
    for path, was, now in edits if is_known else ():
        if was != now:
            given, asked = (get(side, *path) for side in (before, after))
            route = "keep it as it was, or have the chart mark them helm.sh/resource-policy: keep"
            yield SpecChanged(path, (), given, asked, does="uninstalls the release", route=route)


def _moves(*fields: str, when: str) -> Callable[[Props, Props], Iterator[SpecChanged]]:
    """For the fields that go into the name or namespace of all that it applies."""

    def edits(before: Props, after: Props) -> Iterator[SpecChanged]:
        for path in map(paths.parse, fields) if get(after, *paths.parse(when)) is True else ():
            old, new = (get(side, *path) or None for side in (before, after))
            # Objects that have named their own namespace may be in the new one already.
            is_moved = old != new and (old or not f"{path[-1]}".endswith("amespace"))
            if is_moved and not any(isinstance(side, Mark) for side in (old, new)):
                does, route = "prunes the old objects", f"turn {when} off in the same edit"
                yield SpecChanged(path, (), old, new, does=does, route=route)

    return edits


def _in_resources(_world: World, _item: KubeObject, manifest: Props) -> Applied:
    yield from ()
    keys = ("group", "version", "kind", "namespace", "name")
    entries = list_at(manifest, "status", "resources")
    found = dict(_listed(*(text_at(entry, key) for key in keys)) for entry in entries)
    return {ref: known for ref, known in found.items() if ref.kind != CRD}


def _argo_spares(deployer: Props, live: Props) -> bool:
    own = text_at(live, "metadata", "annotations", "argocd.argoproj.io/sync-options").split(",")
    options = (*map(str.strip, own), *list_at(deployer, "spec", "syncPolicy", "syncOptions"))
    first = next((option for option in options if f"{option}".startswith("Delete=")), None)
    return first == "Delete=false" or get(live, *HELM_POLICY) == "keep"


def _argo_is_remote(manifest: Props) -> bool:
    given = (get(manifest, "spec", "destination", key) for key in ("server", "name"))
    return not {*given} <= {None, "", "https://kubernetes.default.svc", "in-cluster"}


_RUNS = Setting(("spec.suspend",), off=(True,), default=True)
_ARGO_CD = "Argo CD 3.5.1 (37ee0097cf)"
DEPLOYERS: Mapping[Kind, Deployer] = {
    Kind(_FLUX, "Kustomization"): Deployer(
        "Flux kustomize-controller 1.9.4 (186fb3b)",
        (
            Setting(
                ("spec.deletionPolicy", "spec.prune"),
                on=("Delete", "WaitForTermination", True),
                off=("Orphan",),
            ),
            _RUNS,
        ),
        f"set spec.deletionPolicy to Orphan, {DEPLOY_FIRST}",
        _in_inventory,
        _flux_spares,
        reinstalls=_moves(
            "spec.targetNamespace", "spec.namePrefix", "spec.nameSuffix", when="spec.prune"
        ),
    ),
    Kind("helm.toolkit.fluxcd.io", "HelmRelease"): Deployer(
        "Flux helm-controller 1.6.3 (0f61a86)",
        (_RUNS,),
        f"set spec.suspend to true, {DEPLOY_FIRST}",
        _in_release,
        reinstalls=_other_release,
    ),
    Kind("argoproj.io", "Application"): Deployer(
        _ARGO_CD,
        (
            Setting(
                ("metadata.finalizers",), on=(_ARGO, f"{_ARGO}/foreground", f"{_ARGO}/background")
            ),
        ),
        f"remove the finalizer {_ARGO}, {DEPLOY_FIRST}",
        _in_resources,
        _argo_spares,
        _argo_is_remote,
        _moves("spec.destination.namespace", when="spec.syncPolicy.automated.prune"),
    ),
    # It owns its Applications, whose own finalizers then decide.
    Kind("argoproj.io", "ApplicationSet"): Deployer(
        _ARGO_CD,
        (),
        f"set spec.syncPolicy.preserveResourcesOnDeletion to true, {DEPLOY_FIRST}",
        _in_resources,
    ),
}
