"""The preview that the pack runs itself: for an update that had none, or to get the engine's plan.

The pack starts `pulumi preview --json` and judges that preview in its own process. So one judge
has both what a policy is shown and the plan, which the CLI prints only after its last policy call.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..model.errors import GuardError
from ..model.findings import Finding
from ..model.plan import EnginePlan
from ..model.resources import Planned, Proposed
from ..sources import preview_command, terminal
from ..sources.cli import Cli
from ..sources.export import StackName
from ..sources.preview_command import PreviewOutput
from ..verdict.judge import Judge
from . import rpc
from .calls import Calls
from .declaration import DeclaredPack

_FIX_PREVIEW = "Fix: make `pulumi preview` succeed with the same flags, and without a prompt."
_NOT_REPEATABLE = (
    "the inline program declares other resources each time that it runs, as one does that only "
    "imports a module. The update would have deleted the missing ones.\n"
    "Fix: declare the resources inside the program's function."
)


@dataclass(frozen=True)
class PreviewVerdict:
    # The findings at single resources. The update finds these again by itself.
    at_resources: list[Finding]
    # The findings that take the whole preview, above all deletions. An update sees those too late.
    in_result: list[Finding] = field(default_factory=list)
    left_to_the_update: Mapping[str, Planned] = field(default_factory=dict)
    # The approvals that the preview has found a use for.
    matched_ids: frozenset[str] = frozenset()
    # Why the preview did not get to its end, with the fix. Empty if it did.
    failure: str = ""

    @property
    def refuses(self) -> bool:
        return any(finding.mandatory for finding in (*self.at_resources, *self.in_result))


class _Listener(DeclaredPack):
    """Answers the engine of that preview, and keeps its result until the plan is there too."""

    def __init__(self, judge: Judge) -> None:
        super().__init__()
        self.calls = Calls(judge)
        # By URN. If the run has the pack twice, the engine asks twice about each resource.
        self.findings: dict[str, list[Finding]] = {}
        # None until the program and all its steps have succeeded.
        self.results: list[Proposed] | None = None
        self._lock = threading.Lock()

    def Remediate(self, request: Any, _context: Any) -> Any:
        with self._lock:
            return self.remediate_response(request, self.calls.remediate(request))

    def Analyze(self, request: Any, _context: Any) -> Any:
        with self._lock:
            if request.urn not in self.findings:
                self.findings[request.urn] = self.calls.analyze(request)
            return self.analyze_response(self.findings[request.urn])

    def AnalyzeStack(self, request: Any, _context: Any) -> Any:
        with self._lock:
            self.results = self.calls.results(request)
        return self.analyze_response([])


@dataclass(frozen=True)
class Previewer:
    cli: Cli
    stack: StackName
    # Builds a judge for one preview. Its argument says whether that preview has dry runs.
    new_judge: Callable[[bool], Judge]
    # Set when the user cancels the run that the pack is in.
    cancelled: threading.Event

    def plan(self, *, dry_runs: bool) -> EnginePlan:
        """Returns the engine's plan for the preview that the pack is in."""
        with terminal.status("previewing again, to see what Pulumi would replace"):
            listener, output = self._run(dry_runs=dry_runs)
        listener.calls.close()
        if not self._is_complete(listener, output):
            raise GuardError(
                "only a second preview can show what Pulumi would replace, and "
                f"{self._explain(output)}"
            )
        return output.plan

    def verdict(self, *, dry_runs: bool) -> PreviewVerdict:
        """Returns what the pack says to a preview of the update that it is in."""
        with terminal.status("previewing this update, which has skipped its preview"):
            return self._verdict(dry_runs=dry_runs)

    def _verdict(self, *, dry_runs: bool) -> PreviewVerdict:
        verdict, urns = self._judge(dry_runs=dry_runs)
        if verdict.refuses or verdict.failure or not self.cli.is_inline:
            return verdict
        # An inline program runs in a process that outlives each run. If it declares its resources
        # by importing a module, only the first run has any, and the update would delete them all.
        again, urns_again = self._judge(dry_runs=dry_runs)
        if not again.failure and again.refuses and urns - urns_again:
            return PreviewVerdict([], failure=_NOT_REPEATABLE)
        return again

    def _judge(self, *, dry_runs: bool) -> tuple[PreviewVerdict, set[str]]:
        """Returns the verdict on one preview, and the URNs that the program has declared."""
        listener, output = self._run(dry_runs=dry_runs)
        try:
            verdict = self._verdict_on(listener, output)
        finally:
            listener.calls.close()
        # A provider's dry run can fail where the real step will not. It matters to no verdict.
        if verdict.failure and dry_runs and output.failed_resources and not verdict.refuses:
            return self._judge(dry_runs=False)
        if verdict.failure and not verdict.refuses:
            verdict = PreviewVerdict(verdict.at_resources, failure=self._explain(output))
        return verdict, set(listener.findings)

    def _verdict_on(self, listener: _Listener, output: PreviewOutput) -> PreviewVerdict:
        at_resources = [finding for found in listener.findings.values() for finding in found]
        if listener.results is None or not self._is_complete(listener, output):
            return PreviewVerdict(at_resources, failure=output.failure)
        if output.finished.code == 0:
            # The engine has let these pass, so each refusal has one of Pulumi's policy exceptions.
            at_resources = [finding for finding in at_resources if not finding.mandatory]
        judge, plan = listener.calls.judge, output.plan
        in_result = judge.result(listener.results, plan)
        matched_ids = frozenset(judge.ledger.matched_ids)
        return PreviewVerdict(at_resources, in_result, judge.left_to_the_update(plan), matched_ids)

    def _run(self, *, dry_runs: bool) -> tuple[_Listener, PreviewOutput]:
        listener = _Listener(self.new_judge(dry_runs))
        server, port = rpc.start(listener)
        try:
            output = preview_command.run(
                self.cli, self.stack, port, self.cancelled, dry_runs=dry_runs
            )
        finally:
            server.stop(None)
        return listener, output

    def _is_complete(self, listener: _Listener, output: PreviewOutput) -> bool:
        """True if the preview got to its end. One that is stopped still sends part of a result."""
        has_ended = listener.results is not None and output.document is not None
        return has_ended and not self.cancelled.is_set()

    def _explain(self, output: PreviewOutput) -> str:
        """Shows the errors of a failed preview on the terminal. Returns its cause and the fix."""
        if self.cancelled.is_set():
            return "the run was cancelled."
        for error in output.errors:
            terminal.show_warning(f"k8s-guard's preview: {error}")
        return f"{output.failure}\n{_FIX_PREVIEW}"
