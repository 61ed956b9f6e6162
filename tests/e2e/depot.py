"""Runs a batch of cases in one stack as far as it can, then gives each its part of the state."""

from dataclasses import dataclass, replace

import pytest

from policies.model.urn import is_root_stack
from tools.workspace import STACK, Outcome, Workspace

from . import lock, selection
from .case import FAILS, HARMLESS
from .plans import SHARED, plan
from .stacks import copy_part
from .trial import Trial, prepared_workspace

_BATCH = 24
_PARALLEL = "--parallel=16"
# Their findings stand for the whole stack, or are explained only once in it.
_OF_THE_STACK = {"no-default-provider", "no-ambient-cluster"}


def in_batches(cases):
    """Parameters, grouped so that one process gets a whole batch."""
    for cli in sorted({case.cli for case in cases}):
        ordered = sorted((c for c in cases if c.cli == cli), key=selection.includes, reverse=True)
        for number, case in enumerate(ordered):
            marks = [pytest.mark.xdist_group(f"{cli}-{number // _BATCH}")]
            marks += [pytest.mark.ci] if selection.includes(case) else []
            yield pytest.param(case, id=case.id, marks=marks)


def _previews_together(case):
    verdict = case.verdict
    own_run = case.prepare or case.flags or case.config or case.with_plan
    # The dry run of an edit that fails would end the preview for all.
    fails = verdict.unguarded == FAILS and "no-shrink" in verdict.preview
    return not (own_run or fails) and _OF_THE_STACK.isdisjoint(verdict.preview + verdict.advisory)


@dataclass
class Start:
    """A case that is deployed, and what was done for it in a stack with others."""

    trial: Trial
    source: Workspace | None = None
    before: dict | None = None
    preview: Outcome | None = None
    update: Outcome | None = None


class Depot:
    def __init__(self, world, selected, folders, *, together, locked):
        self._world, self._folders, self._together = world, folders, together
        self._batches = {
            item.callspec.params["case"].id: (item.callspec.params["case"], mark.args[0])
            for item in selected
            if "depot" in item.fixturenames and (mark := item.get_closest_marker("xdist_group"))
        }
        self._starts, self._locked = {}, locked

    def take(self, case):
        if case.alone:
            return Start(self._trial(case).begin())
        if case.id not in self._starts:
            batch = self._batches[case.id][1]
            self._run([c for c, b in self._batches.values() if b == batch and not c.alone])
        start = self._starts[case.id]
        if case.route or not start.update:
            copy_part(start.source, start.trial.workspace, [start.trial.name])
        return start

    def _trial(self, case):
        folder = self._folders.mktemp("case")
        return Trial(folder, self._world, case.program, case.cli, case.config)

    def _stack(self, cli):
        return prepared_workspace(self._folders.mktemp("batch"), self._world, cli)

    def _run(self, cases):
        deployed = self._stack(cases[0].cli)
        starts = {case.id: Start(self._trial(case), deployed) for case in cases}
        self._starts |= starts
        deployed.must("stack", "init", STACK)
        deployed.must("up", "--skip-preview", _PARALLEL, env=_plan(starts.values(), 0))
        for start in starts.values():
            start.trial.settle()
        if self._locked:
            plain = [case for case in cases if not (case.prepare or case.flags)]
            # Apart, since an edit may not be harmless once a denial has cut its update short.
            for harmless in (True, False):
                some = [
                    starts[c.id] for c in plain if (c.verdict.unguarded == HARMLESS) == harmless
                ]
                _update_locked(deployed, self._stack(cases[0].cli), some)
        elif self._together and (plain := [*filter(_previews_together, cases)]):
            stack = self._stack(cases[0].cli)
            _preview(deployed, stack, [starts[case.id] for case in plain])
            previewed = [case for case in plain if starts[case.id].preview]
            _refuse(deployed, stack, [starts[c.id] for c in previewed if c.verdict.preview])
            _update(deployed, stack, [starts[c.id] for c in previewed if not c.verdict.update])


def _plan(starts, stage):
    return plan((start.trial.name, start.trial.program, stage) for start in starts)


def _run_edits(deployed, stack, starts, *command):
    copy_part(deployed, stack, [SHARED, *(start.trial.name for start in starts)])
    outcome = stack.pulumi(*command, _PARALLEL, *stack.pack_flags(), env=_plan(starts, 1))
    for violation in outcome.violations:
        is_known = any(start.trial.name in violation.urn + violation.message for start in starts)
        # The findings of the pack's own preview are filed under the stack, and some name no object.
        assert is_known or (is_root_stack(violation.urn) and not violation.mandatory), (
            outcome.output
        )
    return outcome


def _share(outcome, trial):
    own = tuple(v for v in outcome.violations if trial.name in v.urn + v.message)
    trial.messages += "".join(f"{violation.message}\n" for violation in own)
    return replace(outcome, violations=own, code=int(any(v.mandatory for v in own)))


def _preview(deployed, stack, starts):
    """A case whose dry run fails is taken out, to be previewed alone."""
    while starts:
        outcome = _run_edits(deployed, stack, starts, "preview")
        errors = [error for error in outcome.errors if "cancel" not in error.lower()]
        rest = [start for start in starts if not any(start.trial.name in e for e in errors)]
        if rest == starts:
            assert bool(outcome.code) == bool(outcome.refused_by), outcome.output
            for start in starts:
                start.before, start.preview = start.trial.objects(), _share(outcome, start.trial)
            return
        starts = rest


def _refuse(deployed, stack, starts):
    """The pack's own preview reports every case at once, before the update's first step."""
    if starts:
        outcome = _run_edits(deployed, stack, starts, "up", "--skip-preview")
        assert outcome.code, outcome.output
        for start in starts:
            start.update = _share(outcome, start.trial)


def _update(deployed, stack, starts):
    if starts:
        outcome = _run_edits(deployed, stack, starts, "up", "--skip-preview")
        for start in starts:
            start.source = stack
            start.update = replace(_share(outcome, start.trial), code=outcome.code)


def _update_locked(deployed, stack, starts):
    """With no pack. A case that fails is taken out, and the others go on."""
    for start in starts:
        start.before = start.trial.objects()
        lock.label(start.trial)
    copy_part(deployed, stack, [SHARED, *(start.trial.name for start in starts)])
    while starts:
        # With --continue-on-error, the engine hangs once a replacement's delete has failed.
        outcome = stack.pulumi("up", "--skip-preview", _PARALLEL, env=_plan(starts, 1))
        for start in starts:
            own = [e for e in outcome.errors if start.trial.name in e and "cancel" not in e.lower()]
            start.update = replace(outcome, code=int(bool(own)), output="".join(own))
        rest = [start for start in starts if not start.update.code]
        if rest == starts:
            assert not outcome.code, outcome.output
            return
        starts = rest
        copy_part(stack, stack, [SHARED, *(start.trial.name for start in starts)])
