"""Parses the saved output of `pulumi preview --json` into the model.

Pulumi: `PreviewDigest` in display/json.go.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..model.errors import GuardError
from ..model.resources import Entry, PlannedStep
from ..model.values import (
    ENCRYPTED,
    HIDDEN,
    UNKNOWN,
    Props,
    Value,
    get,
    list_at,
    map_at,
    map_leaves,
    text_at,
)
from . import state, wire

_REPLACING = frozenset({"replace", "create-replacement", "import-replacement", "read-replacement"})
_REMOVING = frozenset({"delete", "discard"})
_KEEPING = frozenset({"same", "create", "update", "read", "import"})
_IMPORTING = frozenset({"import", "import-replacement"})
# These steps are half of a replacement, or only bring the state up to date.
_SKIPPED = frozenset(
    {"delete-replaced", "discard-replaced", "remove-pending-replace", "refresh", "diff"}
)


@dataclass(frozen=True)
class Operation:
    """The step that a saved plan has for one resource."""

    op: str
    old: Entry | None
    # The new entry is None if the resource is removed.
    new: Entry | None
    planned: PlannedStep


@dataclass(frozen=True)
class Plan:
    """A saved plan, as `k8s-guard check` reads it."""

    steps: tuple[Operation, ...]
    config: Mapping[str, str]
    # The number of unchanged resources that have no step, because `--show-sames` was not given.
    not_listed: int
    # The entries of the state that the preview started from, before any refresh.
    origins: tuple[Entry, ...]
    # True if a state migration ran first, so that the `origins` may have other URNs in the export.
    migrates: bool


def is_plan(document: Value) -> bool:
    return any(get(document, key) is not None for key in ("steps", "changeSummary", "diagnostics"))


def errors_in(document: Value) -> list[Value]:
    diagnostics = list_at(document, "diagnostics")
    return [diagnostic for diagnostic in diagnostics if get(diagnostic, "severity") == "error"]


def from_document(document: Props) -> Plan:
    """Parses a saved plan. Raises `GuardError` if its preview has failed or has not finished."""
    if errors_in(document):
        raise GuardError(
            "the plan is that of a failed preview, so steps may be missing. "
            'Its "diagnostics" have the errors.'
        )
    if not (list_at(document, "steps") and map_at(document, "changeSummary")):
        raise GuardError("the plan is that of a preview that did not finish.")
    steps = list_at(document, "steps")
    operations = _one_operation_per_urn(steps)
    return Plan(
        steps=operations,
        config={key: text_at(document, "config", key) for key in map_at(document, "config")},
        not_listed=_count_not_listed(document, operations),
        origins=_origins(steps),
        migrates=any(
            text_at(diagnostic, "message").startswith("State migration")
            for diagnostic in list_at(document, "diagnostics")
        ),
    )


def _count_not_listed(document: Props, operations: tuple[Operation, ...]) -> int:
    unchanged = get(document, "changeSummary", "same")
    if not isinstance(unchanged, int):
        return 0
    listed = [operation for operation in operations if operation.op == "same"]
    return max(unchanged - len(listed), 0)


def _origins(steps: list[Value]) -> tuple[Entry, ...]:
    """Returns the old entry in the first step of each URN, which no refresh has changed yet."""
    first_old_states: dict[str, Value] = {}
    for step in steps:
        old_state = get(step, "oldState")
        urn = text_at(old_state, "urn") or text_at(step, "urn")
        first_old_states.setdefault(urn, old_state)
    entries = [_parse_entry(old_state) for old_state in first_old_states.values()]
    return tuple(entry for entry in entries if entry is not None)


def _one_operation_per_urn(steps: list[Value]) -> tuple[Operation, ...]:
    """Returns the last step of each URN, since an earlier step is that of a refresh.

    An import is the exception, and is kept. The step that follows it starts from the imported
    object, which the state does not have, and which the engine refuses to replace.
    """
    operations: dict[str, Operation] = {}
    for step in steps:
        operation = _parse_step(step)
        if operation is None:
            continue
        urn = text_at(step, "urn")
        if urn in operations and operations[urn].op in _IMPORTING:
            continue
        # Removing the earlier step first keeps the URNs in the order of their last steps.
        operations.pop(urn, None)
        operations[urn] = operation
    return tuple(operations.values())


def _parse_step(step: Value) -> Operation | None:
    """Returns a step as an `Operation`, or None for a kind of step that is skipped."""
    op = text_at(step, "op")
    if op in _SKIPPED:
        return None
    if op not in _REPLACING | _REMOVING | _KEEPING:
        raise GuardError(f"the plan has a step of a kind that this release does not know: {op!r}.")
    old = _parse_entry(get(step, "oldState"))
    new = _parse_entry(get(step, "newState"))
    if op in _REMOVING:
        new = None
        has_state = old is not None
    else:
        has_state = new is not None
    if not text_at(step, "urn") or not has_state:
        raise GuardError("the plan has a step without a URN or a state.")
    return Operation(op=op, old=old, new=new, planned=_planned_step(step, old))


def _planned_step(step: Value, old: Entry | None) -> PlannedStep:
    """Returns whether a step replaces its resource, and which fields it changes."""
    op = text_at(step, "op")
    if op in _REPLACING:
        reasons = tuple(f"{reason}" for reason in list_at(step, "replaceReasons"))
        # The engine marks the old entry for deletion only if it creates the new one first.
        creates_first = op in _IMPORTING or (old is not None and old.pending_delete)
        return PlannedStep(replaces=True, fields=reasons, delete_first=not creates_first)
    if op == "same":
        return PlannedStep(replaces=False, fields=())
    changed = list(map_at(step, "detailedDiff"))
    changed += [str(reason) for reason in list_at(step, "diffReasons")]
    # If the plan does not say which fields change, any of them may.
    return PlannedStep(replaces=False, fields=tuple(changed) or ("*",))


def _parse_entry(step_state: Value) -> Entry | None:
    """Returns a step's `oldState` or `newState` as an entry, without its outputs."""
    if not isinstance(step_state, dict):
        return None
    inputs = map_leaves(step_state.get("inputs"), _mark_placeholder)
    return state.deployed(step_state | {"inputs": inputs, "outputs": {}})


def _mark_placeholder(leaf: Value) -> Value:
    """Turns the texts that a plan has in place of secrets and unknowns into the model's marks."""
    if leaf == HIDDEN:
        return ENCRYPTED
    if leaf in wire.UNKNOWNS:
        return UNKNOWN
    return leaf
