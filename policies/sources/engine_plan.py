"""Reads the engine's deletions and replacements from the JSON of the pack's own preview."""

from ..model.plan import EnginePlan
from ..model.resources import PlannedStep
from ..model.values import Value, get, list_at, map_at, text_at


def engine_plan(document: Value) -> EnginePlan:
    """Returns what a preview deletes and replaces. It needs `--show-replacement-steps`.

    A delete-first replacement is `delete-replaced`, `replace`, `create-replacement`, with those
    of its dependents before and after. Pulumi: `continueStepsFromDiff` in step_generator.go.
    """
    replaced: dict[str, PlannedStep] = {}
    deleted_first: list[str] = []
    # The last step of a URN counts, since a refresh that finds an object gone is a `delete` too.
    last_step: dict[str, str] = {}
    read: dict[str, str] = {}
    for step in list_at(document, "steps"):
        op = text_at(step, "op")
        urn = text_at(step, "oldState", "urn") or text_at(step, "urn")
        # The engine marks an entry `delete` once its successor exists, in this run or a past one.
        has_successor = get(step, "oldState", "delete")
        if op == "read":
            read[urn] = text_at(step, "newState", "id")
        if get(step, "oldState", "external"):
            continue
        if op == "replace":
            replaced[urn] = PlannedStep(
                replaces=True, fields=_replacing_fields(step), delete_first=urn in deleted_first
            )
        elif has_successor:
            continue
        elif op == "delete-replaced":
            if urn not in replaced:
                deleted_first.append(urn)
        else:
            last_step[urn] = op
    return EnginePlan(
        replaced=replaced,
        deleted_first=tuple(deleted_first),
        deleted=frozenset(urn for urn, op in last_step.items() if op == "delete"),
        read=read,
    )


def _replacing_fields(step: Value) -> tuple[str, ...]:
    """Returns the inputs whose change forces a replacement.

    An input that `replaceOnChanges` names may be marked only in the detailed diff.
    """
    reasons = [f"{reason}" for reason in list_at(step, "replaceReasons")]
    for path, change in map_at(step, "detailedDiff").items():
        if text_at(change, "kind").endswith("-replace"):
            reasons.append(path)
    return tuple(dict.fromkeys(reasons))
