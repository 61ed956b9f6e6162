"""Decodes the engine's requests in one preview or update, and passes them to its judge."""

from typing import Any

from ..model.causes import Smaller
from ..model.findings import Finding
from ..model.resources import Proposed
from ..sources.live import Live
from ..verdict.judge import Judge
from . import protocol


class Calls:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._remediated: dict[str, Any] = {}
        self._declared: set[str] = set()

    def remediate(self, request: Any) -> list[Smaller]:
        """Returns the sizes that `no-shrink` puts back, for a `Remediate` request."""
        self._remediated[request.urn] = request
        if not self.judge.remediates:
            return []
        return self.judge.sizes_to_keep(protocol.proposed(request))

    def analyze(self, request: Any) -> list[Finding]:
        """Returns the findings on the resource of an `Analyze` request."""
        new = protocol.proposed(request, self._remediated.pop(request.urn, None))
        self._declared.add(new.urn)
        self._forget_the_cluster()
        return self.judge.resource(new)

    def results(self, request: Any) -> list[Proposed]:
        """Returns the resources of an `AnalyzeStack` request."""
        resources = request.resources
        if self.judge.run.refresh:
            # A refresh puts each entry into the result, even one that the run goes on to delete.
            resources = [r for r in resources if r.urn in self._declared]
        self._forget_the_cluster()
        return [*map(protocol.outcome, resources)]

    def close(self) -> None:
        """Ends the provider plugins that the judge has started."""
        if isinstance(self.judge.world, Live):
            self.judge.world.close()

    def _forget_the_cluster(self) -> None:
        """Drops what was read so far, since an update changes the cluster as it goes."""
        if isinstance(self.judge.world, Live) and not self.judge.run.preview:
            self.judge.world.forget()
