"""What the containers of a workload see of its claims."""

from collections.abc import Mapping

from .frozen import dataclass
from .kinds import POD, STATEFUL_SET, Kind, manifest_kind
from .values import Mark, Path, Props, Value, conceal_like, get, leaves, list_at, map_at, text_at

_TEMPLATE: Path = ("spec", "template")
# Where each kind has its pod.
WORKLOADS: Mapping[Kind | None, Path] = {
    POD: (),
    STATEFUL_SET: _TEMPLATE,
    Kind("", "ReplicationController"): _TEMPLATE,
    Kind("apps", "DaemonSet"): _TEMPLATE,
    Kind("apps", "Deployment"): _TEMPLATE,
    Kind("apps", "ReplicaSet"): _TEMPLATE,
    Kind("batch", "CronJob"): ("spec", "jobTemplate", *_TEMPLATE),
    Kind("batch", "Job"): _TEMPLATE,
}


@dataclass(frozen=True)
class Mount:
    volume: str
    # These two are empty for a volume that no container mounts.
    container: str
    path: str
    sub_path: str
    # Empty for any other source. For a set's template, that of its first replica.
    claim: str
    is_template: bool


def _pod(manifest: Props) -> Value:
    kind = manifest_kind(manifest)
    return get(manifest, *WORKLOADS[kind], "spec") if kind in WORKLOADS else None


def mounts_a_claim(manifest: Props) -> bool:
    volumes = list_at(_pod(manifest), "volumes")
    by_name = any(get(volume, "persistentVolumeClaim") for volume in volumes)
    return by_name or bool(get(manifest, "spec", "volumeClaimTemplates"))


def mounts_of(manifest: Props) -> list[Mount] | None:
    """None while a value that decides them is unknown or encrypted."""
    pod = _pod(manifest)
    groups = [get(pod, key) for key in ("containers", "initContainers")]
    lists = [
        (text_at(container, "name"), get(container, key))
        for group in groups
        for container in list_at(group)
        for key in ("volumeMounts", "volumeDevices")
    ]
    volumes, templates = get(pod, "volumes"), get(manifest, "spec", "volumeClaimTemplates")
    named = [
        (get(v, "name"), get(v, "persistentVolumeClaim", "claimName")) for v in list_at(volumes)
    ]
    own = [get(template, "metadata", "name") for template in list_at(templates)]
    deciding = [*groups, volumes, templates, *leaves([own, *map(list, (*lists, *named))])]
    if any(isinstance(value, Mark) for value in deciding):
        return None
    start, name = get(manifest, "spec", "ordinals", "start"), text_at(manifest, "metadata", "name")
    first = int(start) if isinstance(start, int | float) else 0
    claims = dict(named) | {template: f"{template}-{name}-{first}" for template in own}
    uses = [(container, use) for container, each in lists for use in list_at(each)]
    return [
        Mount(volume, container, *_folders(use), claim or "", volume in own)
        for volume, claim in claims.items()
        for container, use in [u for u in uses if get(u[1], "name") == volume] or [("", {})]
    ]


def _folders(use: Value) -> tuple[str, str]:
    path = text_at(use, "mountPath") or text_at(use, "devicePath")
    sub_path = text_at(use, "subPath") or text_at(use, "subPathExpr")
    tidy = "/".join(part for part in sub_path.split("/") if part not in ("", "."))
    return conceal_like(path.rstrip("/") or path, path), conceal_like(tidy, sub_path)


def succeeds(new: Props, old: Props) -> bool:
    """Whether it has the old workload's name, its selector, or an image and a data folder of it."""

    def signs(manifest: Props) -> set[object]:
        pod, name = _pod(manifest), text_at(manifest, "metadata", "name")
        labels = map_at(manifest, "spec", "selector", "matchLabels")
        images = [text_at(c, "image").rsplit(":", 1)[0] for c in list_at(pod, "containers")]
        folders = [mount.path for mount in mounts_of(manifest) or () if mount.claim]
        pairs = {(image, folder) for image in images for folder in folders if folder}
        return {*filter(None, [name, frozenset(labels.items()), *pairs])}

    return not signs(new).isdisjoint(signs(old))
