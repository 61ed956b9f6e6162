"""Every case under `cases/`, on the real engine, provider and API server."""

import time

import pytest

from . import lock, selection
from .case import (
    ABANDONS,
    BY_OPERATOR,
    FAILS,
    HARMLESS,
    LOST,
    PRUNES,
    RELEASES,
    STARTS_EMPTY,
    load_all,
)
from .cluster import wait_for
from .depot import in_batches
from .saved import check_the_plan, compare
from .trial import fails_its_dry_run


@pytest.mark.parametrize("case", [*in_batches(load_all())])
def test_case(case, depot, request):
    start = depot.take(case)
    trial = start.trial
    if case.prepare:
        case.prepare(trial)
    flags = case.flags(trial) if case.flags else []
    before = trial.objects() if start.before is None else start.before
    if request.config.getoption("--unguarded"):
        check_unguarded(case, trial, flags, before)
        return
    if request.config.getoption("--locked"):
        check_locked(case, start, flags, before)
        return
    checked = None
    if case.with_plan or request.config.getoption("--all-plans"):
        checked = check_the_plan(trial, flags)
    preview = check_guarded(case, start, flags)
    if checked is not None:
        compare(case, checked, preview)
    for words in selection.words_of(case):
        assert words in f"{trial.messages} {checked}"
    assert trial.lost(before) == []
    if case.route:
        case.route(trial)
        assert trial.lost(before) == []


def check_guarded(case, start, flags):
    verdict, trial = case.verdict, start.trial
    preview = start.preview or trial.run(1, "preview", *flags)
    assert preview.refused_by == [*verdict.preview], preview.output
    fails = bool(verdict.preview) or case.has_no_preview
    assert bool(preview.code) == fails or fails_its_dry_run(preview), preview.output
    if not verdict.preview:
        assert preview.advised_by == [*verdict.advisory], preview.output
    update = start.update or trial.run(1, "up", "--skip-preview", *flags)
    assert update.refused_by == [*verdict.update], update.output
    assert bool(update.code) == bool(verdict.update), update.output
    if verdict.preview:
        # Where the preview stops at a dry run, the pack's own goes on, and may find more.
        assert approval_lines(update) >= approval_lines(preview), update.output
        assert approval_lines(update) == approval_lines(preview) or preview.errors, update.output
    if not (preview.violations or verdict.update):
        assert update.violations == (), update.output
    for words in verdict.says:
        assert words in trial.messages
    return preview


def approval_lines(outcome):
    lines = (line for v in outcome.violations for line in v.message.splitlines())
    return {line for line in lines if "k8s-guard:approve-" in line}


def check_unguarded(case, trial, flags, before):
    in_use = trial.claims_in_use()
    watched = {PRUNES: trial.stored_specs, RELEASES: trial.volume_phases}
    changing = (watched | {STARTS_EMPTY: trial.objects}).get(case.verdict.unguarded)
    was = changing and changing()
    update = trial.run(1, "up", "--skip-preview", *flags, guarded=False)
    if changing:
        wait_for(lambda: changing() != was, f"the harm after:\n{update.output}", seconds=30)
        return
    if case.verdict.unguarded == LOST:
        wait_for(lambda: trial.lost(before), f"a loss after:\n{update.output}")
        return
    assert trial.lost(before) == []
    # Otherwise the update may wait in vain for that operator's finalizer.
    if case.verdict.unguarded != BY_OPERATOR:
        fails = case.remedied or case.verdict.unguarded == FAILS
        assert bool(update.code) == fails, update.output
    assert bool(in_use - trial.claims_in_use()) == (case.verdict.unguarded == ABANDONS)


def check_locked(case, start, flags, before):
    trial, update = start.trial, start.update
    if update is None:
        if trial.config and case.verdict.unguarded == LOST:
            lock.remove(cluster := trial.world.clusters["a"])
            lock.apply(cluster, "--config", trial.workspace.pack_flags(trial.config)[-1])
        lock.label(trial)
        update = trial.run(1, "up", "--skip-preview", *flags, guarded=False)
    if case.program.__name__ in lock.STILL_LOST.split():
        wait_for(lambda: trial.lost(before), f"a loss after:\n{update.output}")
        return
    if case.verdict.unguarded == LOST and "k8s-guard: " not in update.output:
        # Helm swallows a denial, and the garbage collector takes its time.
        time.sleep(1)
    assert trial.lost(before) == [], update.output
    if case.verdict.unguarded == HARMLESS and not case.remedied:
        assert not update.code, update.output
