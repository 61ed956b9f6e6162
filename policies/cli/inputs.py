"""The command's files, and the ways in which they can fail to belong together."""

from collections.abc import Iterator
from dataclasses import replace

from ..model.errors import GuardError
from ..model.kinds import STACK_TYPE
from ..model.resources import State
from ..model.urn import name_of, stack_of
from ..model.values import Value, text_at
from ..sources import files, plan, state
from ..sources.plan import Plan
from ..verdict.config import Config, parse

_NO_STATE = "--state is not the output of `pulumi stack export`."
# An old CLI writes Go's zero time throughout a plan.
_UNDATED = ("", "0001-01-01T00:00:00Z")


def config(path: str | None) -> Config:
    return checked({} if path is None else files.read(path))


def checked(document: Value) -> Config:
    parsed = parse(document)
    if parsed.problems:
        raise GuardError("\n".join(("the pack's config is wrong.", *parsed.problems)))
    return parsed


def _read(path: str, given: Config) -> Value:
    return files.read(path, state.pruning_hook(given.settings.kinds))


def state_alone(path: str, given: Config) -> State:
    return _state(_read(path, given))


def _state(document: Value) -> State:
    if not state.is_state(document):
        raise GuardError(f"{_NO_STATE} It is a plan." if plan.is_plan(document) else _NO_STATE)
    return state.from_document(document)


def state_and_plan(state_path: str, plan_path: str, given: Config) -> tuple[State, Plan]:
    exported, previewed = _read(state_path, given), _read(plan_path, given)
    if plan.is_plan(exported) and state.is_state(previewed):
        raise GuardError("--state and --plan are swapped.")
    deployed = _state(exported)
    if not plan.is_plan(previewed):
        what = " It is a state." if state.is_state(previewed) else ""
        what = " It is from --save-plan." if text_at(previewed, "manifest", "time") else what
        raise GuardError(f"--plan is not the output of `pulumi preview --json`.{what}")
    steps = plan.from_document(previewed)
    deployed = _migrated(deployed, steps) if steps.migrates else deployed
    _require_a_pair(deployed, steps)
    return deployed, steps


def _migrated(deployed: State, steps: Plan) -> State:
    """With the URNs that the plan's state migrations give. An entry keeps its ID and its age."""
    moved = {(r.id, r.created): r for r in steps.origins if r.urn not in deployed.by_urn}
    pairs = ((r, moved.get((r.id, r.created), r)) for r in deployed.resources)
    return State(tuple(replace(new, inputs=r.inputs, outputs=r.outputs) for r, new in pairs))


def stack_of_plan(steps: Plan) -> str:
    sides = (side for step in steps.steps for side in (step.new, step.old) if side)
    return next((stack_of(side.urn) for side in sides), "")


def _require_a_pair(deployed: State, steps: Plan) -> None:
    planned = stack_of_plan(steps)
    exported = stack_of(deployed.resources[0].urn) if deployed.resources else planned
    if exported != planned:
        raise GuardError(
            f"the files are from two different stacks: the state is of {exported}, "
            f"and the plan of {planned}."
        )
    if difference := next(_differences(deployed, steps), None):
        raise GuardError(
            f"the plan was not made from this state: {difference}. They are from different "
            "stacks of one name, or an update ran between the two commands."
        )


def _differences(deployed: State, steps: Plan) -> Iterator[str]:
    known = {(r.urn, r.id) for r in deployed.resources}
    versions = {(r.urn, r.modified) for r in deployed.resources}
    for step in steps.steps:
        if step.old and not step.old.external and (step.old.urn, step.old.id) not in known:
            yield f'it has a "{name_of(step.old.urn)}" that the state does not have'
        if step.op == "create" and step.new and step.new.type == STACK_TYPE and known:
            yield "it starts from an empty stack"
    for old in steps.origins:
        dated = old.custom and not old.external and old.modified not in _UNDATED
        if dated and (old.urn, old.modified) not in versions:
            yield f'its "{name_of(old.urn)}" was last updated at another time'
