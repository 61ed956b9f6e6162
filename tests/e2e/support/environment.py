"""Starts the servers that the end-to-end tests need: two clusters and a chart server.

Each pytest worker starts them once, through the `environment` fixture, and its tests share them.
"""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .chart_server import VERSIONS, ChartServer
from .cluster import Cluster, kubeconfig

# The tests start thousands of short Go programs. These settings save an eighth of their time.
THRIFTY_GO = {"GOGC": "400", "GOMAXPROCS": "1"}


@dataclass(frozen=True)
class Environment:
    # The clusters by name: "a", which most tests use, and "b".
    clusters: dict
    charts: ChartServer
    # The file that KUBECONFIG names, which the default provider follows.
    kubeconfig: Path
    # A kubeconfig that gives the second cluster the name of the first.
    second: Path

    def describe(self):
        """Returns what a program needs to reach the servers, in a form that JSON can carry."""
        clusters = {name: cluster.describe() for name, cluster in self.clusters.items()}
        scratch = str(self.kubeconfig.parent)
        return {"clusters": clusters, "charts": self.charts.describe(), "scratch": scratch}


@contextlib.contextmanager
def started(folder, charts=VERSIONS):
    """Yields a running `Environment`, and stops its servers afterwards."""
    with contextlib.ExitStack() as cleanup:
        for name in ("a", "b", "charts"):
            (folder / name).mkdir()
        clusters = {name: Cluster(folder / name) for name in "ab"}
        for cluster in clusters.values():
            cleanup.callback(cluster.stop)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Cluster.start, clusters.values()))
        chart_server = ChartServer(folder / "charts", charts)
        cleanup.callback(chart_server.stop)
        environment = Environment(
            clusters, chart_server, folder / "kubeconfig", clusters["b"].kubeconfig
        )
        environment.kubeconfig.write_text(
            json.dumps(kubeconfig(environment.describe()["clusters"]))
        )
        yield environment
