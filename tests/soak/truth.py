"""What the clusters hold for each seed, and what of that is gone later."""

import contextlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from policies.model.values import get, list_at
from tests.e2e.support.cluster import CRDS, PROVISIONED, wait_for
from tests.e2e.support.stack import CLAIMS, SETS

NAME = re.compile(r"s\d{7}v\d\dx")
_VOLUMES = "/api/v1/persistentvolumes"


def _items(environment, path, only=None):
    for cluster in [only] if only else environment.clusters.values():
        for item in cluster.items(path):
            metadata = item["metadata"]
            name = NAME.search(metadata.get("namespace", metadata["name"]))
            if name and "deletionTimestamp" not in metadata:
                yield name[0], item


def is_settled(environment):
    sets = all(
        s["status"].get("replicas") == s["spec"]["replicas"] for _, s in _items(environment, SETS)
    )
    return sets and all(c["status"]["phase"] != "Pending" for _, c in _items(environment, CLAIMS))


def stored(environment):
    """For each seed: its objects, the fields of its custom objects, and its volumes' phases."""
    found = defaultdict(set)
    for path in ("/api/v1/namespaces", CLAIMS, CRDS, _VOLUMES):
        for name, item in _items(environment, path):
            metadata, phase = item["metadata"], get(item, "status", "phase")
            if not metadata["name"].startswith(PROVISIONED):
                found[name].add((metadata["uid"], metadata["name"]))
            if path == _VOLUMES and phase in ("Bound", "Released"):
                found[name].add((metadata["uid"], f"a volume that is {phase}"))
    return found


def fields(environment, name):
    """For each custom object, the fields that it is read back with."""
    paths = (f"/apis/{name}.example.com/{version}/things" for version in ("v1", "v2"))
    return {
        o["metadata"]["uid"]: set(o.get("spec", {}))
        for path in paths
        for _, o in _items(environment, path)
    }


def _are_released(environment):
    """The controller may not notice until its next round that a volume's claim is not there."""
    claims = {
        (c["metadata"]["namespace"], c["metadata"]["name"]) for _, c in _items(environment, CLAIMS)
    }
    bound = (v for _, v in _items(environment, _VOLUMES) if get(v, "status", "phase") == "Bound")
    named = {tuple(get(v, "spec", "claimRef", k) for k in ("namespace", "name")) for v in bound}
    return claims.issuperset(filter(all, named))


def once_quiet(environment):
    """What is stored, when the controllers have stopped deleting."""
    # A claim that cannot finish being deleted keeps its volume.
    with contextlib.suppress(AssertionError):
        wait_for(lambda: _are_released(environment), "volumes to be released", 20)
    now, earlier = stored(environment), None
    while now != earlier:
        time.sleep(2)
        now, earlier = stored(environment), now
    return now


@dataclass(frozen=True)
class Use:
    """What a seed's workloads make of its claims."""

    templates: set = field(default_factory=set)
    mounted: set = field(default_factory=set)
    # Those that no workload mounts, though there is one.
    ignored: set = field(default_factory=set)


def _workloads(environment):
    """Each with its seed and its place. Both clusters may have a Namespace of one name."""
    for cluster in environment.clusters.values():
        found = (n["metadata"] for _, n in _items(environment, "/api/v1/namespaces", cluster))
        uids = {metadata["name"]: metadata["uid"] for metadata in found}
        for path in (SETS, "/apis/apps/v1/deployments"):
            for name, item in _items(environment, path, cluster):
                yield (
                    name,
                    (uids.get(item["metadata"]["namespace"]), item["metadata"]["name"]),
                    item,
                )


def in_use(environment):
    uses, claims = defaultdict(Use), defaultdict(set)
    for name, item in _items(environment, CLAIMS):
        claims[name].add(item["metadata"]["name"])
    for name, place, item in _workloads(environment):
        own = list_at(item, "spec", "volumeClaimTemplates")
        uses[name].templates.update((*place, template["metadata"]["name"]) for template in own)
        volumes = list_at(item, "spec", "template", "spec", "volumes")
        uses[name].mounted.update(get(v, "persistentVolumeClaim", "claimName") for v in volumes)
    for name, use in uses.items():
        use.mounted.intersection_update(claims[name])
        use.ignored.update(claims[name] - use.mounted)
    return uses
