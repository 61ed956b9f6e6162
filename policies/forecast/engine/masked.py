"""Unknown inputs that the provider passes off as known ones in a preview.

It puts its default in place of an unknown namespace, and leaves an unknown Helm value out. Only the
result of the preview shows whether such an input came from something that is still unknown.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...model.causes import FieldChanged, NotKnown
from ...model.differences import differences
from ...model.effects import Unread
from ...model.kinds import RELEASE, namespace_path
from ...model.resources import Deployed, Proposed
from ...model.steps import Delete, Step, Unclear
from ...model.values import SEALED, UNKNOWN, Secret, Value, holds, leaves, map_at, put, text_at
from ...model.world import Found, World
from .known import Decision, Held, Known
from .steps import decide

Outcomes = Mapping[str, Proposed]


def held_back(known: Known, world: World, new: Proposed, decision: Decision) -> Decision:
    """The decision, less the steps that hold only if such an input is what it seems."""
    old, cause, path = known.state.match(new), decision.cause, namespace_path(new.kind)
    if old is None or not known.run.preview:
        return decision
    if isinstance(cause, FieldChanged) and cause.path == path and _is_default(world, new, cause):
        other = decide(known, world, replace(new, load=lambda: put(new.props, path, UNKNOWN)))
        waiting = tuple(s for s in other.steps if isinstance(s, Delete) and s.undecided)
        now = tuple(step for step in other.steps if step not in waiting)
        return replace(
            other, steps=now, held=Held(f"{path[0]}", decision.steps, waiting, cause.old)
        )
    if old.kind == RELEASE and decision.steps and not cause:
        found = differences(map_at(old.inputs, "values"), map_at(new.props, "values"))
        if missing := [difference.old for difference in found if difference.new is None]:
            return replace(decision, steps=(), held=Held("values", decision.steps, (), missing))
    return decision


def _is_default(world: World, new: Proposed, move: FieldChanged) -> bool:
    context = world.context(new.settings)
    selected = context.value.namespace if isinstance(context, Found) else ""
    return move.new in ("default", text_at(new.settings, "namespace") or selected or "default")


def released(known: Known, old: Deployed, outcomes: Outcomes) -> Iterator[Step | Unread]:
    """What was held back for the resource, now that the result is there."""
    held = known.held.get(old.urn)

    def is_unknown(key: str) -> bool:
        missing = held.missing if held and held.key == key else None
        return any(
            is_unsettled(known, urn, outcomes.get(urn))
            or (urn not in outcomes and _has_given(known.state.by_urn[urn], missing))
            for urn in outcomes[old.urn].property_dependencies.get(key, ())
        )

    if held:
        yield from held.if_unknown if is_unknown(held.key) else held.if_known
    # A value that is new and unknown leaves no trace in the inputs at all.
    acted_on = old.kind == RELEASE and known.targets.may_change(outcomes[old.urn].urn)
    if acted_on and is_unknown("values") and known.inventory.is_guarded(old):
        yield Unclear(old, NotKnown("an input of the Release"))


def _has_given(read: Deployed, missing: Value) -> bool:
    """No policy is shown a read. That what it gave is missing suggests that it waits."""
    texts = {leaf for leaf in leaves(missing) if isinstance(leaf, str)}
    is_secret = any(isinstance(text, Secret) for text in texts)
    return any(leaf in texts or (leaf is SEALED and is_secret) for leaf in leaves(read.outputs))


def is_unsettled(known: Known, urn: str, outcome: Proposed | None) -> bool:
    if outcome is None:
        return urn not in known.state.by_urn
    old = known.state.match(outcome)
    if old is None or holds(outcome.props, UNKNOWN):
        return True
    return any(key not in outcome.props for key in old.outputs if not key.startswith("__"))
