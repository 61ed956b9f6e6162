"""The JSON of `pulumi preview --json`, parsed into the model."""

from collections.abc import Mapping

from ..model.errors import GuardError
from ..model.frozen import dataclass
from ..model.plan import EnginePlan
from ..model.resources import Deployed, Planned
from ..model.values import (
    HIDDEN,
    SEALED,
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
# Halves of a replacement, and steps that only bring the state up to date.
_PASSED_OVER = frozenset(
    {"delete-replaced", "discard-replaced", "remove-pending-replace", "refresh", "diff"}
)


@dataclass(frozen=True)
class Operation:
    op: str
    old: Deployed | None
    # None where the resource is removed.
    new: Deployed | None
    planned: Planned


@dataclass(frozen=True)
class Plan:
    steps: tuple[Operation, ...]
    config: Mapping[str, str]
    # How many resources have no step, for want of `--show-sames`.
    not_listed: int
    # The entries of the state that the preview started from, before any refresh.
    origins: tuple[Deployed, ...]
    # A state migration ran first, so that those may have other URNs in the export.
    migrates: bool


def is_plan(document: Value) -> bool:
    return any(get(document, key) is not None for key in ("steps", "changeSummary", "diagnostics"))


def errors_in(document: Value) -> list[Value]:
    return [d for d in list_at(document, "diagnostics") if get(d, "severity") == "error"]


def from_document(document: Props) -> Plan:
    if errors_in(document):
        raise GuardError(
            "the plan is that of a failed preview, so steps may be missing. "
            'Its "diagnostics" have the errors.'
        )
    if not (list_at(document, "steps") and map_at(document, "changeSummary")):
        raise GuardError("the plan is that of a preview that did not finish.")
    steps = _one_step_each(list_at(document, "steps"))
    sames = get(document, "changeSummary", "same")
    listed = sum(step.op == "same" for step in steps)
    config = {key: text_at(document, "config", key) for key in map_at(document, "config")}
    not_listed = max(sames - listed, 0) if isinstance(sames, int) else 0
    said = (text_at(entry, "message") for entry in list_at(document, "diagnostics"))
    migrates = any(message.startswith("State migration") for message in said)
    return Plan(steps, config, not_listed, _origins(list_at(document, "steps")), migrates)


def engine_plan(document: Value) -> EnginePlan:
    """Returns what a preview deletes and replaces. It must have `--show-replacement-steps`.

    A delete-first replacement is `delete-replaced`, `replace`, `create-replacement`, with those
    of its dependents before and after. Pulumi: `continueStepsFromDiff` in step_generator.go.
    """
    replaced: dict[str, Planned] = {}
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
            replaced[urn] = Planned(True, _replacing_fields(step), urn in deleted_first)
        elif has_successor:
            continue
        elif op != "delete-replaced":
            last_step[urn] = op
        elif urn not in replaced:
            deleted_first.append(urn)
    return EnginePlan(
        replaced,
        tuple(deleted_first),
        deleted=frozenset(urn for urn, op in last_step.items() if op == "delete"),
        read=read,
    )


def _replacing_fields(step: Value) -> tuple[str, ...]:
    """Returns the inputs whose change forces a replacement.

    Those that `replaceOnChanges` names may be marked only in the detailed diff.
    """
    reasons = [f"{reason}" for reason in list_at(step, "replaceReasons")]
    for path, change in map_at(step, "detailedDiff").items():
        if text_at(change, "kind").endswith("-replace"):
            reasons.append(path)
    return tuple(dict.fromkeys(reasons))


def _origins(entries: list[Value]) -> tuple[Deployed, ...]:
    first: dict[str, Value] = {}
    for entry in entries:
        old = get(entry, "oldState")
        first.setdefault(text_at(old, "urn") or text_at(entry, "urn"), old)
    return tuple(filter(None, map(_side, first.values())))


def _one_step_each(entries: list[Value]) -> tuple[Operation, ...]:
    """The last step of a URN counts, since one before it is that of a refresh.

    But what follows an import starts from the imported object, which the state does not have, and
    which the engine refuses to replace.
    """
    steps: dict[str, Operation] = {}
    for entry in entries:
        step, earlier = _step(entry), steps.get(urn := text_at(entry, "urn"))
        if step and not (earlier and earlier.op in _IMPORTING):
            steps.pop(urn, None)
            steps[urn] = step
    return tuple(steps.values())


def _step(entry: Value) -> Operation | None:
    op = text_at(entry, "op")
    if op in _PASSED_OVER:
        return None
    if op not in _REPLACING | _REMOVING | _KEEPING:
        raise GuardError(f"the plan has a step of a kind that this release does not know: {op!r}.")
    old, new = (_side(get(entry, key)) for key in ("oldState", "newState"))
    if not text_at(entry, "urn") or (old if op in _REMOVING else new) is None:
        raise GuardError("the plan has a step without a URN or a state.")
    if op in _REPLACING:
        fields = tuple(f"{reason}" for reason in list_at(entry, "replaceReasons"))
        # The engine marks the old entry for deletion only if it creates the new one first.
        creates_first = op in _IMPORTING or (old and old.pending_delete)
        planned = Planned(True, fields, delete_first=not creates_first)
    else:
        changed = (*map_at(entry, "detailedDiff"), *map(str, list_at(entry, "diffReasons")))
        planned = Planned(False, () if op == "same" else changed or ("*",))
    return Operation(op, old, None if op in _REMOVING else new, planned)


def _side(entry: Value) -> Deployed | None:
    def marked(leaf: Value) -> Value:
        return SEALED if leaf == HIDDEN else UNKNOWN if leaf in wire.UNKNOWNS else leaf

    inputs = {"inputs": map_leaves(get(entry, "inputs"), marked), "outputs": {}}
    return state.deployed(entry | inputs) if isinstance(entry, dict) else None
