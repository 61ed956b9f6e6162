"""One start of the pack, in a preview or an update: its judge, and the previews that it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..forecast.safeguards import Safeguards
from ..model.findings import Finding
from ..model.plan import EnginePlan
from ..model.resources import Deployed
from ..sources.receipt import Receipt
from ..verdict.relay import Relay
from .calls import Calls
from .own_preview import Previewer


@dataclass
class Session:
    calls: Calls
    # These two are None where there is no state to judge against.
    previewer: Previewer | None = None
    receipt: Receipt | None = None
    _has_begun: bool = False
    # True in an update that nobody has previewed with the pack, so far.
    _is_unpreviewed: bool = False
    # The findings of the pack's own preview. They go out with the next answer to the engine.
    _waiting: list[Finding] = field(default_factory=list)
    _relay: Relay = field(default_factory=Relay)
    _has_refused: bool = False

    def begin_update(self) -> None:
        """Makes sure, once and before the first step, that an update's deletions are judged.

        The engine asks no policy about a deletion. It shows only in the result of a preview.
        """
        judge = self.calls.judge
        if self._has_begun or judge.run.preview or not (self.receipt and judge.known):
            return
        self._has_begun = True
        left_by_preview = self.receipt.take()
        if left_by_preview is None:
            self._is_unpreviewed = True
            self._preview_if_any(Safeguards.exposed)
        else:
            judge.known.learn_from_preview(left_by_preview)

    def analyze(self, request: Any) -> list[Finding]:
        """Returns the findings for an `Analyze` request, after any of the pack's own preview."""
        self.begin_update()
        own = self.calls.analyze(request)
        # If everything had a safeguard, no preview has run. This resource may take one away.
        self._preview_if_any(Safeguards.lifted)
        findings = self._waiting + self._relay.not_yet_said(own)
        self._waiting = []
        self._has_refused |= any(finding.mandatory for finding in findings)
        return findings

    def conclude(self, request: Any, *, cancelled: bool) -> list[Finding]:
        """Returns the findings for the `AnalyzeStack` request."""
        judge, results = self.calls.judge, self.calls.results(request)
        plan = EnginePlan()
        failed = []
        try:
            if self.previewer and not cancelled and judge.needs_plan(results):
                plan = self.previewer.plan(dry_runs=judge.run.dry_runs)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            failed = judge.failed(error)
        findings = self._relay.not_yet_said(judge.result(results, plan)) + failed
        self.calls.close()
        self._has_refused |= any(finding.mandatory for finding in findings)
        if self.receipt and judge.run.preview and not (cancelled or self._has_refused):
            self.receipt.write(judge.left_to_the_update(plan))
        return findings

    def _preview_if_any(self, at_risk: Callable[[Safeguards], Sequence[Deployed]]) -> None:
        """Runs the preview that the update has skipped, if `at_risk` finds an entry to lose."""
        judge = self.calls.judge
        if not (self._is_unpreviewed and self.previewer and judge.known and judge.safeguards):
            return
        try:
            entries = at_risk(judge.safeguards)
            if not entries:
                return
            self._is_unpreviewed = False
            verdict = self.previewer.verdict(dry_runs=judge.run.dry_runs)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            self._waiting += judge.failed(error)
            return
        judge.known.learn_from_preview(verdict.left_to_the_update)
        judge.ledger.matched_ids |= verdict.matched_ids
        self._waiting += self._relay.pass_on(verdict.at_resources, verdict.in_result)
        if verdict.failure and not verdict.refuses:
            self._waiting += judge.not_previewed(verdict.failure, entries)
