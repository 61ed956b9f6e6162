"""Unknown inputs that the provider passes off as known ones in a preview.

The provider puts its default in place of an unknown namespace, and leaves an unknown Helm value
out. Taken at face value, the first is a move to another namespace and the second a removed value.
Only the result of the preview shows whether such an input came from something that is unknown.
Provider: `Check` in provider.go, and `decodeRelease` in helm_release.go.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...model.answers import Found
from ...model.causes import FieldChanged, InputUnknown
from ...model.changes import Change, ReleaseChanges, Removal, object_of, part_of
from ...model.differences import differences
from ...model.effects import Fate
from ...model.kinds import RELEASE, namespace_path
from ...model.resources import Entry, Proposed, State
from ...model.values import (
    ENCRYPTED,
    UNKNOWN,
    Secret,
    Value,
    get,
    has_unknown,
    leaves,
    map_at,
    put,
    text_at,
)
from ...model.world import World
from .decide import decide
from .progress import Decision, Deferred, Progress

# The resources in the result of a run, by URN. Their `props` are outputs.
Results = Mapping[str, Proposed]


def defer(progress: Progress, world: World, new: Proposed, decision: Decision) -> Decision:
    """Returns the decision, with the changes put off that may be due to a hidden unknown."""
    old = progress.state.match(new)
    if old is None or not progress.run.preview:
        return decision
    if decision.replacement:
        cause = decision.replacement.cause
        if not isinstance(cause, FieldChanged) or cause.path != namespace_path(new.kind):
            return decision
        if _is_default(world, new, cause.new):
            return _defer_namespace(progress, world, new, decision, cause.old)
    elif old.kind == RELEASE and decision.changes:
        changed = differences(map_at(old.inputs, "values"), map_at(new.props, "values"))
        missing = [difference.old for difference in changed if difference.new is None]
        if missing:
            deferred = Deferred("values", if_known=decision.changes, missing=missing)
            return replace(decision, changes=(), deferred=deferred)
    return decision


def deferred_changes(progress: Progress, old: Entry, results: Results) -> list[Change]:
    """Returns the changes to a watched entry that have waited for the result of the preview."""
    result = results[old.urn]
    deferred = progress.decisions.get(old.urn, Decision()).deferred
    changes: list[Change] = []
    if deferred:
        if _is_input_unknown(progress.state, results, result, deferred.input_name, deferred):
            changes += deferred.if_unknown
        else:
            changes += deferred.if_known

    # A Helm value that is both new and unknown leaves no trace in the inputs at all.
    is_guarded_release = old.kind == RELEASE and progress.inventory.is_guarded(old)
    if not is_guarded_release or not progress.targets.may_change(result.urn):
        return changes
    if _is_input_unknown(progress.state, results, result, "values", deferred):
        guarded = progress.inventory.guarded_in_release(old)
        parts = tuple(part_of(old, ref, manifest) for ref, manifest in guarded.items())
        release = replace(object_of(old), parts=parts)
        cause = InputUnknown("an input of the Release")
        changes.append(ReleaseChanges(release, incomplete_because=cause))
    return changes


def restore_unknown_namespace(
    state: State, world: World, new: Proposed, results: Results
) -> Proposed:
    """Returns `new`. If its namespace is unknown and shows as the default, it is unknown again."""
    path = namespace_path(new.kind)
    namespace = get(new.props, *path)
    old = state.match(new)
    is_as_before = old is not None and namespace == old.ref.namespace
    if is_as_before or new.urn not in results or not _is_default(world, new, namespace):
        return new
    if _is_input_unknown(state, results, results[new.urn], _input_with_namespace(new)):
        return _with_unknown_namespace(new)
    return new


def has_unknown_outputs(state: State, result: Proposed) -> bool:
    """True if a resource in the result of a preview is new, or lacks an output that it had."""
    old = state.match(result)
    if old is None or has_unknown(result.props):
        return True
    return any(key not in result.props for key in old.outputs if not key.startswith("__"))


def _defer_namespace(
    progress: Progress, world: World, new: Proposed, decision: Decision, old_namespace: Value
) -> Decision:
    """Returns the decision as if the namespace were unknown, with both outcomes put off."""
    if_unknown = decide(progress, world, _with_unknown_namespace(new))
    undecided: list[Change] = []
    certain: list[Change] = []
    for change in if_unknown.changes:
        if isinstance(change, Removal) and change.fate is Fate.UNDECIDED:
            undecided.append(change)
        else:
            certain.append(change)
    input_name = _input_with_namespace(new)
    deferred = Deferred(input_name, decision.changes, tuple(undecided), missing=old_namespace)
    return replace(if_unknown, changes=tuple(certain), deferred=deferred)


def _input_with_namespace(new: Proposed) -> str:
    """Returns the top-level input that has the namespace. Pulumi tracks dependencies by those."""
    return f"{namespace_path(new.kind)[0]}"


def _with_unknown_namespace(new: Proposed) -> Proposed:
    return replace(new, load=lambda: put(new.props, namespace_path(new.kind), UNKNOWN))


def _is_default(world: World, new: Proposed, namespace: Value) -> bool:
    """True if the provider of `new` would fill in this namespace for a missing one."""
    context = world.context(new.provider_config)
    of_context = context.value.namespace if isinstance(context, Found) else ""
    of_provider = text_at(new.provider_config, "namespace")
    return namespace in ("default", of_provider or of_context or "default")


def _is_input_unknown(
    state: State,
    results: Results,
    result: Proposed,
    input_name: str,
    deferred: Deferred | None = None,
) -> bool:
    """True if an input of `result` comes from a resource whose outputs are not known yet."""
    missing = None
    if deferred and deferred.input_name == input_name:
        missing = deferred.missing
    for urn in result.property_dependencies.get(input_name, ()):
        if urn in results:
            is_unknown = has_unknown_outputs(state, results[urn])
        elif urn in state.by_urn:
            is_unknown = _came_from_read(state.by_urn[urn], missing)
        else:
            # This is a new `.get()`, since the result has every other kind of resource.
            is_unknown = True
        if is_unknown:
            return True
    return False


def _came_from_read(read: Entry, missing: Value) -> bool:
    """True if a missing value came from this `.get()`.

    Policies never see a `.get()`, so we then assume that it has not run yet.
    """
    texts = {leaf for leaf in leaves(missing) if isinstance(leaf, str)}
    is_secret = any(isinstance(text, Secret) for text in texts)
    return any(leaf in texts or (leaf is ENCRYPTED and is_secret) for leaf in leaves(read.outputs))
