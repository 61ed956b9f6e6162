"""Finds the edits of a ClickHouseInstallation that take a claim from a host.

The spec does not list the claims. Each cluster in it has a layout, which is a grid of shards and
replicas with a host in each cell. A host gets one claim for each claim template that it refers to.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ...model.causes import SpecChanged
from ...model.values import (
    ENCRYPTED,
    UNKNOWN,
    Path,
    Placeholder,
    Props,
    Value,
    get,
    list_at,
    map_at,
    text_at,
    values_under,
)
from .operator_types import ItemNames

_CLUSTERS: Path = ("spec", "configuration", "clusters")
_CLAIM_TEMPLATES: Path = ("spec", "templates", "volumeClaimTemplates")
_POD_TEMPLATES: Path = ("spec", "templates", "podTemplates")
# Only the values under these keys decide which claims there are.
_DECIDING_KEYS = (
    "spec",
    "configuration",
    "clusters",
    "name",
    "layout",
    "shards",
    "replicas",
    "shardsCount",
    "replicasCount",
    "defaults",
    "templates",
    "dataVolumeClaimTemplate",
    "logVolumeClaimTemplate",
    "volumeClaimTemplate",
    "podTemplate",
    "volumeClaimTemplates",
    "podTemplates",
    "containers",
    "volumeMounts",
)
# A larger count of shards or replicas is cut to this, so that a huge count costs no time.
_MAX_COUNT = 1000


@dataclass(frozen=True)
class HostsLost:
    """Finds the shards in which hosts lose their claim from some template."""

    # True finds the shards in which every host loses it. False finds those where only some do.
    whole_shard: bool

    def __call__(self, before: Props, after: Props) -> Iterator[SpecChanged]:
        placeholders = {*_deciding_placeholders(before), *_deciding_placeholders(after)}
        if placeholders:
            hidden = ENCRYPTED if ENCRYPTED in placeholders else UNKNOWN
            yield SpecChanged(path=_CLUSTERS, names=(), old=None, new=hidden)
            return

        old_claims = _hosts_with_claims(before)
        new_claims = _hosts_with_claims(after)
        # If no host refers to a template, another object's settings may do so for every host.
        if not old_claims:
            old_claims = _hosts_with_claims(_with_first_template_as_default(before))
            if not new_claims:
                new_claims = _hosts_with_claims(_with_first_template_as_default(after))

        for names, old_hosts in old_claims.items():
            kept_hosts = old_hosts & new_claims.get(names, set())
            if kept_hosts == old_hosts:
                continue
            if self.whole_shard and not kept_hosts:
                yield SpecChanged(path=_CLUSTERS, names=names, old=len(old_hosts), new=None)
            elif not self.whole_shard and kept_hosts:
                yield SpecChanged(
                    path=_CLUSTERS, names=names, old=len(old_hosts), new=len(kept_hosts)
                )

    def __str__(self) -> str:
        if self.whole_shard:
            return "a cluster, a shard, all of its hosts or a template is removed or renamed"
        return "a shard loses some of its replicas"


@dataclass(frozen=True)
class _Host:
    name: str
    shard_name: str
    # These parts of the spec configure the host. An earlier part overrides a later one.
    configured_by: tuple[Value, ...]


def _deciding_placeholders(value: Value) -> Iterator[Placeholder]:
    """Yields the unknown and encrypted values that hide which claims there are."""
    if isinstance(value, Placeholder):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _deciding_placeholders(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _DECIDING_KEYS:
                yield from _deciding_placeholders(item)


def _with_first_template_as_default(manifest: Props) -> Props:
    """Returns a manifest in which every host keeps its data on the first claim template."""
    first_template = get(manifest, *_CLAIM_TEMPLATES, 0, "name")
    defaults = {"templates": {"dataVolumeClaimTemplate": first_template}}
    return {"spec": {**map_at(manifest, "spec"), "defaults": defaults}}


def _hosts_with_claims(manifest: Props) -> dict[ItemNames, set[str]]:
    """Returns the names of the hosts that have a claim, by claim template, cluster and shard."""
    templates = [get(template, "name") for template in list_at(manifest, *_CLAIM_TEMPLATES)]
    pod_templates = {get(pod, "name"): pod for pod in list_at(manifest, *_POD_TEMPLATES)}
    defaults = get(manifest, "spec", "defaults")
    # A spec without clusters gets one, which is named "cluster".
    clusters = list_at(manifest, *_CLUSTERS) or [{"name": "cluster"}]

    found: dict[ItemNames, set[str]] = {}
    for cluster in clusters:
        cluster_name = get(cluster, "name")
        for host in _hosts(cluster, defaults):
            used = _claim_templates_used(host, pod_templates)
            for template in templates:
                if template not in used:
                    continue
                names = (("name", template), ("cluster", cluster_name), ("shard", host.shard_name))
                found.setdefault(names, set()).add(host.name)
    return found


def _claim_templates_used(host: _Host, pod_templates: dict[Value, Props]) -> list[Value]:
    """Returns the names of the host's data and log templates, and of the volumes that it mounts."""
    data_template = _template_name(host, "dataVolumeClaimTemplate", "volumeClaimTemplate")
    log_template = _template_name(host, "logVolumeClaimTemplate")
    pod_template = pod_templates.get(_template_name(host, "podTemplate"))
    mounts = list(values_under(pod_template, ("volumeMounts",)))
    return [data_template, log_template, *values_under(mounts, ("name",))]


def _template_name(host: _Host, *keys: str) -> Value:
    """Returns the template that the host's configuration names under one of `keys`, or None."""
    for part in host.configured_by:
        for key in keys:
            name = map_at(part, "templates").get(key)
            if name:
                return name
    return None


def _hosts(cluster: Props, defaults: Value) -> Iterator[_Host]:
    """Yields the hosts of a cluster. A shard or replica without a name is named by its position."""
    layout = map_at(cluster, "layout")
    shard_count = _grid_size(layout, "shards", across="replicas")
    replica_count = _grid_size(layout, "replicas", across="shards")

    for shard_index in range(shard_count):
        shard = get(layout, "shards", shard_index)
        shard_name = text_at(shard, "name") or str(shard_index)
        own_replica_count = _count(get(shard, "replicasCount")) or _count(get(shard, "replicas"))
        for replica_index in range(own_replica_count or replica_count):
            replica = get(layout, "replicas", replica_index)
            replica_name = text_at(replica, "name") or str(replica_index)
            # The spec may describe a host under its shard, or under its replica.
            host = get(shard, "replicas", replica_index) or get(replica, "shards", shard_index)
            yield _Host(
                name=get(host, "name") or "-".join((shard_name, replica_name)),
                shard_name=shard_name,
                configured_by=(host, shard, replica, cluster, defaults),
            )


def _grid_size(layout: Props, dimension: str, *, across: str) -> int:
    """Returns how many shards or replicas a layout has: the most that any part of it asks for.

    For example, shards are given as a list `shards` or as a `shardsCount`, and either may be in
    the layout itself or in one of its replicas.
    """
    size = 1
    for part in (layout, *list_at(layout, across)):
        size = max(size, _count(get(part, dimension)), _count(get(part, f"{dimension}Count")))
    return size


def _count(value: Value) -> int:
    """Returns the length of a list or the value of a number, and 0 for anything else."""
    if isinstance(value, list):
        return min(len(value), _MAX_COUNT)
    if isinstance(value, int | float):
        return min(int(value), _MAX_COUNT)
    return 0
