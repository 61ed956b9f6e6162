"""One start of the pack, in a preview or an update: its judge, and the previews that it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..forecast.safeguards import Safeguards
from ..model.findings import Finding
from ..model.plan import EnginePlan
from ..model.resources import Entry
from ..sources.receipt import Receipt
from ..verdict.relay import Relay
from .calls import Calls
from .own_preview import Previewer


@dataclass
class Session:
    """Passes the engine's requests to the judge, and runs a preview where the judge needs one."""

    calls: Calls
    # The previewer and the receipt are None where there is no state to judge against.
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
        """Previews an update that has had no preview, if it could lose data.

        The engine asks no policy about a deletion. Deletions show only in a preview's result.
        A second call does nothing.
        """
        judge = self.calls.judge
        if self._has_begun or judge.run.preview or not self.receipt:
            return
        self._has_begun = True
        notes = self.receipt.take()
        if notes is None:
            self._is_unpreviewed = True
            self._preview_if_data_at_risk(Safeguards.exposed)
        else:
            judge.learn_from_preview(notes)

    def analyze(self, request: Any) -> list[Finding]:
        """Returns a resource's findings, preceded by any still waiting from the pack's preview."""
        if self.previewer:
            self.previewer.declared.add(request.urn)
        self.begin_update()
        resource_findings = self.calls.analyze(request)
        # If everything had a safeguard, no preview has run. This resource may take one away.
        self._preview_if_data_at_risk(Safeguards.lifted)
        # A preview that has refused a loss has judged this resource too, and with the whole program
        # in view. Without that view, a claim that is deleted may seem only to be left behind.
        if any(finding.mandatory and finding.objects for finding in self._waiting):
            resource_findings = []
        findings = self._waiting + self._relay.not_yet_said(resource_findings)
        self._waiting = []
        if _refuses(findings):
            self._has_refused = True
        return findings

    def refusal_of_an_empty_program(self) -> list[Finding]:
        """Returns the refusal if the previewed program has registered nothing, not even a stack.

        The engine then never calls `Analyze`, and goes straight on to delete everything.
        """
        is_empty = self.previewer is not None and not self.previewer.declared
        if is_empty and _refuses(self._waiting):
            return self._waiting
        return []

    def conclude(self, request: Any, *, cancelled: bool) -> list[Finding]:
        """Returns the findings for the `AnalyzeStack` request.

        A preview may first be run again, for the engine's plan. If it passes, it leaves a receipt.
        """
        judge = self.calls.judge
        results = self.calls.results(request)
        plan = EnginePlan()
        failures = []
        try:
            if self.previewer and not cancelled and judge.needs_plan(results):
                plan = self.previewer.plan(dry_runs=judge.run.dry_runs)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            failures = judge.failed(error)
        findings = self._relay.not_yet_said(judge.result(results, plan)) + failures
        self.calls.close()
        if _refuses(findings):
            self._has_refused = True
        if self.receipt and judge.run.preview and not (cancelled or self._has_refused):
            self.receipt.write(judge.notes)
        return findings

    def _preview_if_data_at_risk(self, find: Callable[[Safeguards], Sequence[Entry]]) -> None:
        """Runs the preview that the update has skipped, if `find` returns an entry at risk."""
        judge = self.calls.judge
        if not (self._is_unpreviewed and self.previewer and judge.forecast):
            return
        try:
            at_risk = find(judge.forecast.safeguards)
            if not at_risk:
                return
            self._is_unpreviewed = False
            # Some inline programs declare resources only on their first run. Our preview would
            # use that run up, so the update would delete them. Observe mode cannot refuse that.
            if self.previewer.cli.is_inline and judge.rulings.config.only_observes:
                judge.rulings.has_gaps = True
                return
            verdict = self.previewer.judge_update(dry_runs=judge.run.dry_runs)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            self._waiting += judge.failed(error)
            return
        judge.learn_from_preview(verdict.notes)
        self._waiting += self._relay.show_from_preview(verdict.at_resources, verdict.in_result)
        if verdict.failure:
            self._waiting += judge.not_previewed(verdict.failure, at_risk)


def _refuses(findings: Sequence[Finding]) -> bool:
    return any(finding.mandatory for finding in findings)
