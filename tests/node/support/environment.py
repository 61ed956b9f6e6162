"""Starts the servers that the tests with a node share: one cluster and a chart server."""

import contextlib
import json

from tests.e2e.support.chart_server import ChartServer
from tests.e2e.support.cluster import kubeconfig
from tests.e2e.support.environment import Environment

from .cluster import NodeCluster


@contextlib.contextmanager
def started(folder):
    """Yields a running `Environment` whose only cluster is "a", and stops it afterwards."""
    with contextlib.ExitStack() as cleanup:
        for name in ("a", "charts"):
            (folder / name).mkdir()
        cluster = NodeCluster(folder / "a")
        cleanup.callback(cluster.stop)
        cluster.start()
        charts = ChartServer(folder / "charts")
        cleanup.callback(charts.stop)
        file = folder / "kubeconfig"
        file.write_text(json.dumps(kubeconfig({"a": cluster.describe()})))
        yield Environment({"a": cluster}, charts, kubeconfig=file, second=cluster.kubeconfig)
