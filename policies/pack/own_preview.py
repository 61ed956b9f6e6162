"""The preview that the pack runs itself: for an update that had none, or to get the engine's plan.

The pack starts `pulumi preview --json` and judges that preview in its own process. So one judge
has both what a policy is shown and the plan, which the CLI prints only after its last policy call.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..model.errors import GuardError
from ..model.findings import Finding
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Proposed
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
    "the inline program declares some resources only the first time that it is called, as it does "
    "if it imports a module or caches a provider. Pulumi would delete the missing ones.\n"
    "Fix: declare the resources inside the program's function, and start its process anew."
)


@dataclass(frozen=True)
class PreviewVerdict:
    """What the pack has found in its own preview of an update."""

    # The findings at single resources. The update finds these again by itself.
    at_resources: list[Finding]
    # The findings that take the whole preview, above all deletions. An update sees those too late.
    in_result: list[Finding] = field(default_factory=list)
    notes: PreviewNotes = field(default_factory=PreviewNotes)
    # Why the preview did not get to its end, with the fix. Empty if it did, or if it refuses.
    failure: str = ""

    @property
    def refuses(self) -> bool:
        return any(finding.mandatory for finding in (*self.at_resources, *self.in_result))


class _PreviewServicer(DeclaredPack):
    """Answers the engine of the pack's preview, and keeps the result until the plan is printed."""

    def __init__(self, judge: Judge) -> None:
        super().__init__()
        self.calls = Calls(judge)
        # The findings are kept by URN. If the run has the pack twice, the engine asks twice.
        self.findings: dict[str, list[Finding]] = {}
        # The result is None until the program and all its steps have succeeded.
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
class _Attempt:
    """One run of `pulumi preview`."""

    judge: Judge
    output: PreviewOutput
    at_resources: list[Finding]
    # The result is None if the preview has failed, or was cancelled.
    results: list[Proposed] | None


@dataclass(frozen=True)
class Previewer:
    """Runs previews of the stack that the pack is judging, with the same CLI and flags."""

    cli: Cli
    stack: StackName
    # This builds a judge for one preview. Its argument says whether that preview has dry runs.
    new_judge: Callable[[bool], Judge]
    # This event is set when the user cancels the run that the pack is in.
    cancelled: threading.Event
    # The URNs that the program has declared in any run that this pack has seen.
    declared: set[str] = field(default_factory=set)

    def plan(self, *, dry_runs: bool) -> EnginePlan:
        """Previews once more. Returns the engine's plan, and the keys that Charts have rendered."""
        status = terminal.status("previewing again, to see what Pulumi would replace")
        with status, self._attempt(dry_runs=dry_runs) as attempt:
            if attempt.results is None:
                raise GuardError(
                    "only a second preview can show what Pulumi would replace, and "
                    f"{self._report_failure(attempt.output)}"
                )
            forecast = attempt.judge.forecast
            second_render = forecast.rendered_keys() if forecast else {}
            return replace(attempt.output.plan, second_render=second_render)

    def judge_update(self, *, dry_runs: bool) -> PreviewVerdict:
        """Returns what the pack says to a preview of the update that it is in."""
        with terminal.status("previewing this update, which has skipped its preview"):
            verdict = self._preview_with_retry(dry_runs=dry_runs)
            if self.cli.is_inline and not (verdict.refuses or self.cancelled.is_set()):
                # The update will not be this program's first run, so judge a later run too.
                verdict = self._preview_with_retry(dry_runs=dry_runs)
        return verdict

    def _preview_with_retry(self, *, dry_runs: bool) -> PreviewVerdict:
        """Returns the verdict on a preview. If a step fails, a second preview may be tried."""
        with self._attempt(dry_runs=dry_runs) as attempt:
            if attempt.results is not None:
                plan = attempt.output.plan
                if attempt.judge.forecast and attempt.judge.forecast.needs_second_render():
                    plan = self.plan(dry_runs=dry_runs)
                return _verdict_on(attempt, attempt.results, plan)
        # A dry run can fail where the real step succeeds, so try again without dry runs.
        if dry_runs and attempt.output.failed_resources and not self.cancelled.is_set():
            return self._preview_with_retry(dry_runs=False)
        verdict = PreviewVerdict(attempt.at_resources)
        if verdict.refuses:
            return verdict
        return replace(verdict, failure=self._report_failure(attempt.output))

    @contextmanager
    def _attempt(self, *, dry_runs: bool) -> Iterator[_Attempt]:
        """Runs one preview. Its judge can read the cluster until the block ends."""
        servicer = _PreviewServicer(self.new_judge(dry_runs))
        server, port = rpc.start(servicer)
        try:
            output = preview_command.run(
                self.cli, self.stack, port, self.cancelled, dry_runs=dry_runs
            )
            # A preview that is stopped still sends a result, of the resources that it has reached.
            results = None
            if output.document is not None and not self.cancelled.is_set():
                results = servicer.results
            if results is not None:
                self._require_the_same_program(servicer)
            self.declared.update(servicer.findings)
            at_resources = []
            for findings in servicer.findings.values():
                at_resources += findings
            yield _Attempt(
                judge=servicer.calls.judge,
                output=output,
                at_resources=at_resources,
                results=results,
            )
        finally:
            server.stop(None)
            servicer.calls.close()

    def _require_the_same_program(self, servicer: _PreviewServicer) -> None:
        """Raises if an inline program has left out a resource that it declared in an earlier run.

        Such a program runs in a process that outlives each run. If it declares its resources by
        importing a module, only its first run has any, and that may have been the pack's preview.
        """
        forecast = servicer.calls.judge.forecast
        missing = self.declared.difference(servicer.findings)
        if not (self.cli.is_inline and forecast and missing):
            return
        # A resource that is named after the time goes missing too, which is harmless. Such a
        # resource is not deployed, and one with a new name appears in its place.
        has_new_names = not self.declared.issuperset(servicer.findings)
        is_any_deployed = any(urn in forecast.inventory.state.by_urn for urn in missing)
        if is_any_deployed or not has_new_names:
            raise GuardError(_NOT_REPEATABLE)

    def _report_failure(self, output: PreviewOutput) -> str:
        """Shows the errors of a failed preview on the terminal. Returns its cause and the fix."""
        if self.cancelled.is_set():
            return "the run was cancelled."
        for error in output.errors:
            terminal.show_warning(f"k8s-guard's preview: {error}")
        where = " Its errors are among this run's warnings." if output.errors else ""
        return f"{output.failure}{where}\n{_FIX_PREVIEW}"


def _verdict_on(attempt: _Attempt, results: list[Proposed], plan: EnginePlan) -> PreviewVerdict:
    """Returns the verdict on a preview that has got to its end."""
    at_resources = attempt.at_resources
    # Exit code 0 in spite of a mandatory finding means that a Pulumi policy exception excuses it.
    if attempt.output.finished.code == 0:
        at_resources = [finding for finding in at_resources if not finding.mandatory]
    in_result = attempt.judge.result(results, plan)
    return PreviewVerdict(at_resources, in_result, attempt.judge.notes)
