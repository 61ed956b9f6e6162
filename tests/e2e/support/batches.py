"""Runs many cases in one Pulumi stack, since starting the CLI costs more than a case does.

The first test of a batch deploys all the batch's cases together. Those that need no run of their
own are also previewed and updated together. Each test then gets the findings about its own case,
and a copy of its part of the state if it has more to run.
"""

from dataclasses import dataclass, replace

import pytest

from policies.model.urn import is_root_stack
from tests.support.commit import current_commit
from tools.workspace import STACK, Outcome, Workspace

from . import ci_selection, lock
from .case import FAILS, HARMLESS
from .checkpoints import copy_part
from .entry_point import SHARED, program_variables
from .stack import StackUnderTest, prepared_workspace

_BATCH_SIZE = 24
_PARALLEL = "--parallel=16"
# The findings of these policies stand for the whole stack, or are explained only once in it.
_STACK_WIDE_POLICIES = {"no-default-provider", "no-ambient-cluster"}


def in_batches(cases):
    """Yields a pytest parameter for each case, marked so that one worker gets a whole batch.

    Cases that CI runs together are adjacent, so that they fill few batches. The batches are the
    same at every commit: only the `ci` marks rotate.
    """
    shares = ci_selection.shares(cases)
    ordered = [case for case in cases if ci_selection.always_runs(case)]
    for share in shares:
        ordered += share
    in_ci = {case.id for case in ci_selection.selected(cases, current_commit())}
    for cli in sorted({case.cli for case in cases}):
        on_this_cli = [case for case in ordered if case.cli == cli]
        for number, case in enumerate(on_this_cli):
            marks = [pytest.mark.xdist_group(f"{cli}-{number // _BATCH_SIZE}")]
            if case.id in in_ci:
                marks.append(pytest.mark.ci)
            yield pytest.param(case, id=case.id, marks=marks)


def _can_share_a_preview(case):
    verdict = case.verdict
    if case.prepare or case.flags or case.config or case.with_plan:
        return False
    # The dry run of an edit that fails would end the preview for all the cases.
    if verdict.unguarded == FAILS and "no-shrink" in verdict.preview:
        return False
    return _STACK_WIDE_POLICIES.isdisjoint(verdict.preview + verdict.advisory)


@dataclass
class DeployedCase:
    """A deployed case, and the results of the runs that it has shared with its batch."""

    stack: StackUnderTest
    # The batch's workspace that has the case's latest state.
    source: Workspace | None = None
    # The result of `stack.objects()` before the edit.
    before: dict | None = None
    preview: Outcome | None = None
    update: Outcome | None = None


class BatchRunner:
    """Deploys each batch when the first of its cases is asked for.

    `selected` is pytest's list of tests, so a batch leaves out the cases that were deselected.
    With `together`, cases share their previews and updates as well. With `locked`, they are updated
    under the lock and without the pack.
    """

    def __init__(self, environment, selected, folders, *, together, locked):
        self._environment = environment
        self._folders = folders
        self._together = together
        self._locked = locked
        self._deployed = {}
        # For each case's ID, this has the list of the cases in its batch.
        self._batch_of = {}
        batches = {}
        for item in selected:
            mark = item.get_closest_marker("xdist_group")
            if mark and "batch_runner" in item.fixturenames:
                case = item.callspec.params["case"]
                batch = batches.setdefault(mark.args[0], [])
                batch.append(case)
                self._batch_of[case.id] = batch

    def take(self, case):
        """Returns the `DeployedCase`, ready for whatever its test still has to run."""
        if case.alone:
            return DeployedCase(self._new_stack(case).begin())
        if case.id not in self._deployed:
            self._run([other for other in self._batch_of[case.id] if not other.alone])
        deployed = self._deployed[case.id]
        if case.route or not deployed.update:
            copy_part(deployed.source, deployed.stack.workspace, [deployed.stack.name])
        return deployed

    def _new_stack(self, case):
        folder = self._folders.mktemp("case")
        return StackUnderTest(folder, self._environment, case.program, case.cli, case.config)

    def _new_workspace(self, cli):
        return prepared_workspace(self._folders.mktemp("batch"), self._environment, cli)

    def _run(self, cases):
        """Deploys stage 0 of the cases, then runs the edits that can share a run."""
        original = self._new_workspace(cases[0].cli)
        for case in cases:
            self._deployed[case.id] = DeployedCase(self._new_stack(case), original)
        members = self._members(cases)
        original.must("stack", "init", STACK)
        original.must("up", "--skip-preview", _PARALLEL, env=_variables(members, 0))
        for member in members:
            member.stack.settle()
        if self._locked:
            self._run_locked(original, cases)
        elif self._together:
            self._run_guarded(original, cases)

    def _run_guarded(self, original, cases):
        sharing = [case for case in cases if _can_share_a_preview(case)]
        if not sharing:
            return
        workspace = self._new_workspace(cases[0].cli)
        _preview(original, workspace, self._members(sharing))
        previewed = [case for case in sharing if self._deployed[case.id].preview]
        refused = [case for case in previewed if case.verdict.preview]
        allowed = [case for case in previewed if not case.verdict.update]
        _update_refused(original, workspace, self._members(refused))
        _update_allowed(original, workspace, self._members(allowed))

    def _run_locked(self, original, cases):
        sharing = [
            case for case in cases if not (case.prepare or case.flags or case.empties_its_namespace)
        ]
        harmless = [case for case in sharing if case.verdict.unguarded == HARMLESS]
        harmful = [case for case in sharing if case.verdict.unguarded != HARMLESS]
        # They run apart, since an edit may not be harmless once a denial has cut its update short.
        for group in (harmless, harmful):
            _update_locked(original, self._new_workspace(cases[0].cli), self._members(group))

    def _members(self, cases):
        return [self._deployed[case.id] for case in cases]


def _variables(members, stage):
    return program_variables((member.stack.name, member.stack.program, stage) for member in members)


def _names(members):
    return [member.stack.name for member in members]


def _run_edits(original, workspace, members, *command):
    """Copies the members' state from `original`, and runs `command` on stage 1 with the pack."""
    copy_part(original, workspace, [SHARED, *_names(members)])
    flags = workspace.pack_flags()
    outcome = workspace.pulumi(*command, _PARALLEL, *flags, env=_variables(members, 1))
    for violation in outcome.violations:
        names_a_case = any(name in violation.urn + violation.message for name in _names(members))
        # The findings of the pack's own preview are filed under the stack, and some name no object.
        is_general_advisory = is_root_stack(violation.urn) and not violation.mandatory
        assert names_a_case or is_general_advisory, outcome.output
    return outcome


def _own_part(outcome, stack):
    """Returns the outcome with only this case's findings, and adds those to `stack.messages`."""
    own = tuple(v for v in outcome.violations if stack.name in v.urn + v.message)
    stack.messages += "".join(f"{violation.message}\n" for violation in own)
    return replace(outcome, violations=own, code=int(any(v.mandatory for v in own)))


def _own_errors(outcome, stack):
    """Returns this case's errors, except for steps that another case's failure cancelled."""
    return [
        error for error in outcome.errors if stack.name in error and "cancel" not in error.lower()
    ]


def _is_mixed_up(outcome, member, members):
    """True if a finding names this case and another, as a pair of like workloads can."""
    for violation in outcome.violations:
        named = [name for name in _names(members) if name in violation.urn + violation.message]
        if len(named) > 1 and member.stack.name in named:
            return True
    return False


def _preview(original, workspace, members):
    """Previews the edits together.

    A case whose dry run fails, or that is mixed up with another, is left to be previewed alone.
    """
    while members:
        outcome = _run_edits(original, workspace, members, "preview")
        rest = [member for member in members if not _own_errors(outcome, member.stack)]
        rest = [member for member in rest if not _is_mixed_up(outcome, member, members)]
        if rest == members:
            assert bool(outcome.code) == bool(outcome.refused_by), outcome.output
            for member in members:
                member.before = member.stack.objects()
                member.preview = _own_part(outcome, member.stack)
            return
        members = rest


def _update_refused(original, workspace, members):
    """Runs one update for edits that the pack refuses.

    The pack's own preview reports every case at once, before the update's first step.
    """
    if not members:
        return
    outcome = _run_edits(original, workspace, members, "up", "--skip-preview")
    assert outcome.code, outcome.output
    for member in members:
        member.update = _own_part(outcome, member.stack)


def _update_allowed(original, workspace, members):
    """Runs one update for edits that the pack allows."""
    if not members:
        return
    outcome = _run_edits(original, workspace, members, "up", "--skip-preview")
    for member in members:
        member.source = workspace
        member.update = replace(_own_part(outcome, member.stack), code=outcome.code)


def _update_locked(original, workspace, members):
    """Updates under the lock, without the pack. A case that fails drops out, and the rest go on."""
    for member in members:
        member.before = member.stack.objects()
        lock.label(member.stack)
    copy_part(original, workspace, [SHARED, *_names(members)])
    while members:
        # With --continue-on-error, the engine hangs once a replacement's delete has failed.
        outcome = workspace.pulumi("up", "--skip-preview", _PARALLEL, env=_variables(members, 1))
        for member in members:
            errors = _own_errors(outcome, member.stack)
            member.update = replace(outcome, code=int(bool(errors)), output="".join(errors))
        rest = [member for member in members if not member.update.code]
        if rest == members:
            assert not outcome.code, outcome.output
            return
        members = rest
        copy_part(workspace, workspace, [SHARED, *_names(members)])
