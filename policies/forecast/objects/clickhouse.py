"""ClickHouse's claims follow from its layout: one for each template that a host refers to."""

from collections.abc import Iterator

from ...model.causes import SpecChanged
from ...model.frozen import dataclass
from ...model.values import (
    SEALED,
    UNKNOWN,
    Mark,
    Path,
    Props,
    Value,
    get,
    list_at,
    map_at,
    text_at,
    under,
)
from .specs import Names

_CLUSTERS: Path = ("spec", "configuration", "clusters")
_TEMPLATES: Path = ("spec", "templates", "volumeClaimTemplates")
_REFERENCES = (("dataVolumeClaimTemplate", "volumeClaimTemplate"), ("logVolumeClaimTemplate",))
_DECIDING = """spec configuration clusters name layout shards replicas shardsCount replicasCount
    defaults templates dataVolumeClaimTemplate logVolumeClaimTemplate volumeClaimTemplate
    podTemplate volumeClaimTemplates podTemplates containers volumeMounts"""
_MOST_HOSTS = 1000


def _count(*values: Value) -> int:
    numbers = (len(v) if isinstance(v, list) else v for v in values)
    return min(int(max((n for n in numbers if isinstance(n, int | float)), default=0)), _MOST_HOSTS)


def _hosts(cluster: Props) -> Iterator[tuple[str, str, list[Value]]]:
    """Its shard, its name, and the parts that configure it, the nearest first."""
    layout = map_at(cluster, "layout")

    def size(what: str, others: str) -> int:
        parts = (layout, *list_at(layout, others))
        return _count(1, *(get(part, key) for part in parts for key in (what, f"{what}Count")))

    for row in range(size("shards", "replicas")):
        shard = get(layout, "shards", row)
        own = _count(get(shard, "replicasCount")) or _count(get(shard, "replicas"))
        for column in range(own or size("replicas", "shards")):
            replica = get(layout, "replicas", column)
            host = get(shard, "replicas", column) or get(replica, "shards", row)
            names = (text_at(shard, "name") or f"{row}", text_at(replica, "name") or f"{column}")
            yield names[0], get(host, "name") or "-".join(names), [host, shard, replica, cluster]


def _claims(manifest: Props) -> dict[Names, set[str]]:
    """The hosts that have a claim, for each template, cluster and shard."""
    spec, found = map_at(manifest, "spec"), dict[Names, set[str]]()
    templates = [get(template, "name") for template in list_at(manifest, *_TEMPLATES)]
    pods = {get(pod, "name"): pod for pod in list_at(spec, "templates", "podTemplates")}
    for cluster in list_at(manifest, *_CLUSTERS) or [{"name": "cluster"}]:
        for shard, host, parts in _hosts(cluster):
            chain = [map_at(part, "templates") for part in (*parts, spec.get("defaults"))]
            pod, *used = (
                next((part[key] for part in chain for key in keys if part.get(key)), None)
                for keys in (("podTemplate",), *_REFERENCES)
            )
            used += under([*under(pods.get(pod), ("volumeMounts",))], ("name",))
            for template in (name for name in templates if name in used):
                names = (("name", template), ("cluster", get(cluster, "name")), ("shard", shard))
                found.setdefault(names, set()).add(host)
    return found


def _named(manifest: Props) -> dict[Names, set[str]]:
    """Where no host refers to a template, another object's settings may, for every host."""
    first = get(manifest, *_TEMPLATES, 0, "name")
    fallback = {"defaults": {"templates": {"dataVolumeClaimTemplate": first}}}
    return _claims(manifest) or _claims({"spec": {**map_at(manifest, "spec"), **fallback}})


def _marks(value: Value) -> Iterator[Mark]:
    """Those that stand in the way of the claims' names."""
    inner = [item for key, item in map_at(value).items() if key in _DECIDING.split()]
    yield from [value] if isinstance(value, Mark) else ()
    yield from (mark for item in (*inner, *list_at(value)) for mark in _marks(item))


@dataclass(frozen=True)
class HostsLost:
    # Every host of a shard, and not only some of its replicas.
    every: bool

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        if marks := {*_marks(before), *_marks(after)}:
            yield SpecChanged(_CLUSTERS, (), None, SEALED if SEALED in marks else UNKNOWN)
            return
        was = _claims(before)
        now = _claims(after) if was else _named(after)
        for names, hosts in (was or _named(before)).items():
            left = hosts & now.get(names, set())
            if left != hosts and self.every != bool(left):
                yield SpecChanged(_CLUSTERS, names, len(hosts), len(left) or None)

    def __str__(self) -> str:
        if self.every:
            return "a cluster, a shard, all of its hosts or a template is removed or renamed"
        return "a shard loses some of its replicas"
