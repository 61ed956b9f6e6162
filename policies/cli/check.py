"""`k8s-guard check`: a plan's steps, put to the same judge that the pack uses."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..assembly import build_judge
from ..forecast.objects.table import take_stock
from ..messages.report import Report, not_read
from ..model.inventory import Inventory
from ..model.kinds import PROVIDER_TYPE, RELEASE, STACK_TYPE, is_kubernetes
from ..model.resources import Deployed, Planned, Proposed, State
from ..model.run import Run
from ..model.urn import name_of
from ..model.values import Props
from ..sources.offline import Offline
from ..sources.plan import Operation, Plan
from ..verdict.config import Config

_WHY_SEALED = "Fix: run the preview with the pack itself. A plan leaves secrets out."
_NO_SAMES = (
    "The plan does not list unchanged resources, so one that has lost its provider "
    "would not show. Preview with --show-sames."
)


def judge(state: State, plan: Plan, config: Config, runtime: str) -> Report:
    state = _after_refresh(state, plan)
    world = Offline(Path(), os.environ, "k8s-guard check renders no chart")
    run = Run(os.environ, offline=True, runtime=runtime)
    # It cannot see the lock, so it leaves `requireProtect` to the pack.
    config = replace(config, settings=replace(config.settings, require_protect=False))
    verdicts = build_judge(config, run, world, state, plan.config, _WHY_SEALED)
    steps = [step for step in _all_steps(state, plan) if _continues(step)]
    providers = {r.urn: r for r in state.resources} | {s.new.urn: s.new for s in steps if s.new}
    program = [(step, _proposed(step, providers)) for step in sorted(steps, key=_turn)]
    managed = (new for step, new in program if step.new and not step.new.external)
    findings = [finding for new in managed for finding in verdicts.resource(new)]
    findings += verdicts.result([_outcome(state, new) for _, new in program])
    unread = not_read(verdicts.unread)
    unrendered = [*_unrendered(take_stock(state, config.settings.listed), plan)]
    unlisted = [_NO_SAMES] * bool(
        plan.not_listed and any(is_kubernetes(r.type) for r in state.resources)
    )
    # Other objects were judged from the state, which has all of them.
    blind = any(u.is_list or u.ref.kind == RELEASE for u in verdicts.unread)
    has_gaps = bool(unrendered) or blind or verdicts.ledger.has_gaps
    return Report(tuple(findings), (*unrendered, *unlisted, *unread), has_gaps)


def _after_refresh(state: State, plan: Plan) -> State:
    """A create of what the state has means that a refresh found it gone."""
    created = {s.new.urn for s in plan.steps if s.new and s.op == "create"}
    return State(tuple(r for r in state.resources if r.urn not in created or r.pending_delete))


def _all_steps(state: State, plan: Plan) -> Iterator[Operation]:
    """What has no step stays as it is."""
    listed = {side.urn for step in plan.steps for side in (step.old, step.new) if side}
    unlisted = (r for r in state.by_urn.values() if r.urn not in listed)
    yield from (Operation("same", r, r, Planned()) for r in unlisted)
    yield from plan.steps


def _continues(step: Operation) -> bool:
    """A read that takes the place of a resource deletes it, unless it reads that very object."""
    old, new = step.old, step.new
    return new is not None and not (old and new.external and not old.external and old.id != new.id)


def _turn(step: Operation) -> int:
    """What is known to stay comes first, so that no cascade or takeover is foreseen for it."""
    if step.new and step.new.type == STACK_TYPE:
        return 0
    return 1 if step.old and not step.planned.replaces else 2


def _proposed(step: Operation, providers: Mapping[str, Deployed]) -> Proposed:
    new = step.new
    assert new
    # A plan has no steps for default providers.
    settings: Props = providers[new.provider_urn].inputs if new.provider_urn in providers else {}
    return Proposed(
        new.urn,
        new.type,
        lambda: new.inputs,
        Proposed(new.provider_urn, PROVIDER_TYPE, lambda: settings) if new.provider else None,
        aliases=(step.old.urn,) if step.old else (),
        ignore_changes=new.ignore_changes,
        planned=step.planned,
        property_dependencies=new.property_dependencies,
    )


def _outcome(state: State, new: Proposed) -> Proposed:
    old = state.match(new)
    return replace(new, load=lambda: old.outputs if old else {})


def _unrendered(inventory: Inventory, plan: Plan) -> Iterator[str]:
    for step in plan.steps:
        old = step.old and inventory.state.by_urn.get(step.old.urn)
        if old and old.kind == RELEASE and step.op == "update" and inventory.is_guarded(old):
            yield f"The upgrade of {old.ref} was not rendered. Only the pack itself can check it."
        elif step.new and step.new.kind == RELEASE and step.op not in ("same", "read"):
            yield f'The hooks of Release "{name_of(step.new.urn)}" were not checked.'
