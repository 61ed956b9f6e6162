"""Decodes the engine's requests in one preview or update, and passes them to its judge."""

from typing import Any

from ..model.causes import SizeReduced
from ..model.findings import Finding
from ..model.resources import Proposed, State
from ..sources.live import Live
from ..sources.read_ahead import UnjudgedEntries
from ..verdict.judge import Judge
from . import protocol


class Calls:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._remediate_requests: dict[str, Any] = {}
        self._declared_urns: set[str] = set()
        state = judge.forecast.inventory.state if judge.forecast else State()
        self._unjudged = UnjudgedEntries(state, judge.rulings.config.settings.guarded_kinds)
        # This is None if there is no state to judge against, and so no cluster to read.
        self._live = judge.world.sources if isinstance(judge.world.sources, Live) else None
        # A preview changes nothing in the cluster, so it may read an object before its turn.
        if self._live and judge.run.preview:
            self._live.read_ahead_among(self._unjudged)

    def remediate(self, request: Any) -> list[SizeReduced]:
        """Returns the sizes that `no-shrink` puts back, for a `Remediate` request.

        The request is kept for the `Analyze` call that follows it. `Analyze` leaves out every key
        that starts with `__`, such as a ConfigMap's `__init__.py` and a provider's
        `envVarMappings`, so the pack takes those from here.
        """
        self._remediate_requests[request.urn] = request
        if not self.judge.remediates:
            return []
        self._forget_outdated_reads()
        return self.judge.sizes_to_keep(protocol.proposed(request))

    def analyze(self, request: Any) -> list[Finding]:
        """Returns the findings on the resource of an `Analyze` request."""
        new = protocol.proposed(request, self._remediate_requests.pop(request.urn, None))
        self._declared_urns.add(new.urn)
        self._forget_outdated_reads()
        findings = self.judge.resource(new)
        self._unjudged.mark_judged([new.urn, *new.aliases])
        return findings

    def results(self, request: Any) -> list[Proposed]:
        """Returns the resources of an `AnalyzeStack` request."""
        resources = request.resources
        if self.judge.run.refresh:
            # A refresh puts each entry into the result, even one that the run goes on to delete.
            resources = [resource for resource in resources if resource.urn in self._declared_urns]
        self._unjudged.mark_judged(resource.urn for resource in resources)
        self._unjudged.program_has_ended = True
        # Deletions are judged on fresh answers. No step of this run can outdate those any more.
        if self._live:
            self._live.read_ahead_among(self._unjudged)
        return [protocol.outcome(resource) for resource in resources]

    def close(self) -> None:
        """Ends the provider plugins that the judge has started."""
        if self._live:
            self._live.close()

    def _forget_outdated_reads(self) -> None:
        """In an update, drops what was read so far, since any step may have changed it."""
        if self._live and not self.judge.run.preview:
            self._live.forget()
