"""Two clusters and a chart server, shared by all that one process runs."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster, kubeconfig
from .registry import VERSIONS, Registry

# The tests start thousands of short Go programs. These save an eighth of their time.
THRIFTY_GO = {"GOGC": "400", "GOMAXPROCS": "1"}


@dataclass(frozen=True)
class World:
    clusters: dict
    charts: Registry
    # The operator's own, which the default provider follows.
    kubeconfig: Path
    # The second cluster, under the first one's name.
    second: Path

    def describe(self):
        clusters = {name: cluster.describe() for name, cluster in self.clusters.items()}
        scratch = str(self.kubeconfig.parent)
        return {"clusters": clusters, "charts": self.charts.describe(), "scratch": scratch}


@contextlib.contextmanager
def started(folder, charts=VERSIONS):
    with contextlib.ExitStack() as stack:
        for name in ("a", "b", "charts"):
            (folder / name).mkdir()
        clusters = {name: Cluster(folder / name) for name in "ab"}
        for cluster in clusters.values():
            stack.callback(cluster.stop)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Cluster.start, clusters.values()))
        registry = Registry(folder / "charts", charts)
        stack.callback(registry.stop)
        world = World(clusters, registry, folder / "kubeconfig", clusters["b"].kubeconfig)
        world.kubeconfig.write_text(json.dumps(kubeconfig(world.describe()["clusters"])))
        yield world
