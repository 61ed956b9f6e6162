"""`k8s-guard check`: shows a saved plan's steps to the same judge that the pack uses."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..assembly import build_judge
from ..messages.report import Report, not_read
from ..model.findings import Finding
from ..model.inventory import Inventory
from ..model.kinds import PROVIDER_TYPE, RELEASE, STACK_TYPE, is_kubernetes
from ..model.resources import Entry, PlannedStep, Proposed, State
from ..model.run import Run
from ..model.urn import name_of
from ..model.world import FailedRead
from ..sources.offline import Offline
from ..sources.plan import Operation, Plan
from ..verdict.config import Config

_FIX_FOR_ENCRYPTED = "Fix: run the preview with the pack itself. A plan leaves secrets out."
_UNCHANGED_NOT_LISTED = (
    "The plan does not list unchanged resources, so one that has lost its provider "
    "would not show. Preview with --show-sames."
)


def judge_plan(state: State, plan: Plan, config: Config, runtime: str) -> Report:
    """Returns the verdict on a plan, with no cluster and no provider plugin.

    The judge is called as the engine would call it: once for each resource of the program, and
    then once with the result.
    """
    state = _after_refresh(state, plan)
    # This command cannot see the lock, so it leaves `requireProtect` to the pack.
    config = replace(config, settings=replace(config.settings, require_protect=False))
    judge = build_judge(
        config=config,
        run=Run(os.environ, offline=True, runtime=runtime),
        sources=Offline(Path(), os.environ, reason="k8s-guard check renders no chart"),
        state=state,
        stack_config=plan.config,
        why_encrypted=_FIX_FOR_ENCRYPTED,
    )

    steps = [step for step in _all_steps(state, plan) if _stays_in_program(step)]
    entries_by_urn = _latest_entries(state, steps)
    findings: list[Finding] = []
    results = []
    for step in sorted(steps, key=_judging_order):
        assert step.new
        proposed = _as_proposed(step, entries_by_urn)
        # The engine shows a policy no `.get()`, except in the result.
        if not step.new.external:
            findings.extend(judge.resource(proposed))
        results.append(_with_old_outputs(state, proposed))
    findings.extend(judge.result(results))

    inventory = config.settings.inventory_of(state)
    unchecked_releases = list(_unchecked_releases(inventory, plan))
    unseen = list(unchecked_releases)
    if plan.not_listed and any(is_kubernetes(entry.type) for entry in state.resources):
        unseen.append(_UNCHANGED_NOT_LISTED)
    unseen.extend(not_read(judge.failed_reads))

    has_unchecked_change = (
        bool(unchecked_releases)
        or any(_may_hide_a_loss(failure) for failure in judge.failed_reads)
        or judge.rulings.has_gaps
    )
    return Report(tuple(findings), tuple(unseen), has_unchecked_change)


def _after_refresh(state: State, plan: Plan) -> State:
    """Returns the state without the entries that the preview's refresh found gone.

    The plan shows such an entry as a `create` of a URN that the state has.
    """
    created = {step.new.urn for step in plan.steps if step.new and step.op == "create"}
    remaining = [
        entry for entry in state.resources if entry.urn not in created or entry.pending_delete
    ]
    return State(tuple(remaining))


def _all_steps(state: State, plan: Plan) -> Iterator[Operation]:
    """Yields a `same` step for each entry that the plan does not mention, then the plan's steps."""
    mentioned = set()
    for step in plan.steps:
        if step.old:
            mentioned.add(step.old.urn)
        if step.new:
            mentioned.add(step.new.urn)
    for entry in state.by_urn.values():
        if entry.urn not in mentioned:
            yield Operation(op="same", old=entry, new=entry, planned=PlannedStep())
    yield from plan.steps


def _stays_in_program(step: Operation) -> bool:
    """True unless the step removes the resource.

    A `.get()` that takes the place of a managed resource deletes that resource, unless it reads
    the very same object.
    """
    if step.new is None:
        return False
    if step.old and not step.old.external and step.new.external:
        return step.old.id == step.new.id
    return True


def _latest_entries(state: State, steps: list[Operation]) -> dict[str, Entry]:
    """Returns each entry by URN, from the plan if it has a step there, and else from the state.

    The state is needed because a plan has no steps for default providers.
    """
    entries = {entry.urn: entry for entry in state.resources}
    for step in steps:
        if step.new:
            entries[step.new.urn] = step.new
    return entries


def _judging_order(step: Operation) -> int:
    """Sorts the stack first, then the resources that are kept, then creates and replacements.

    Once the judge has seen that a resource is kept, it forecasts no cascade or take-over for it.
    """
    if step.new and step.new.type == STACK_TYPE:
        return 0
    if step.old and not step.planned.replaces:
        return 1
    return 2


def _as_proposed(step: Operation, entries_by_urn: Mapping[str, Entry]) -> Proposed:
    """Returns the step's new resource as the engine would show it to the pack."""
    new = step.new
    assert new
    provider = None
    if new.provider:
        provider_entry = entries_by_urn.get(new.provider_urn)
        provider_config = provider_entry.inputs if provider_entry else {}
        provider = Proposed(new.provider_urn, PROVIDER_TYPE, load=lambda: provider_config)
    return Proposed(
        urn=new.urn,
        type=new.type,
        load=lambda: new.inputs,
        provider=provider,
        aliases=(step.old.urn,) if step.old else (),
        ignore_changes=new.ignore_changes,
        planned=step.planned,
        property_dependencies=new.property_dependencies,
    )


def _with_old_outputs(state: State, proposed: Proposed) -> Proposed:
    """Returns the resource as the result of a run shows it. The outputs are the state's."""
    old = state.match(proposed)
    return replace(proposed, load=lambda: old.outputs if old else {})


def _unchecked_releases(inventory: Inventory, plan: Plan) -> Iterator[str]:
    """Yields a sentence for each Release whose chart would have to be rendered."""
    for step in plan.steps:
        old = inventory.state.by_urn.get(step.old.urn) if step.old else None
        if old and old.kind == RELEASE and step.op == "update" and inventory.is_guarded(old):
            yield f"The upgrade of {old.ref} was not rendered. Only the pack itself can check it."
        elif step.new and step.new.kind == RELEASE and step.op not in ("same", "read"):
            yield f'The hooks of Release "{name_of(step.new.urn)}" were not checked.'


def _may_hide_a_loss(failure: FailedRead) -> bool:
    """True if the state cannot stand in for the failed read.

    The state lacks the objects of a Release, those that an operator has made, and the workloads
    outside the stack that read a Secret.
    """
    return failure.ref.kind == RELEASE or failure.is_of_what_no_state_has
