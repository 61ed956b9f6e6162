"""Whether the engine replaces a resource, why, and whether it deletes first.

Pulumi: `diff` and `continueStepsFromDiff` in step_generator.go.
"""

from dataclasses import dataclass, replace

from ...model import paths
from ...model.answers import Unreadable
from ...model.causes import (
    Cause,
    DiffFailed,
    FieldChanged,
    HiddenOption,
    InputUnknown,
    OptionTriggered,
    ReplacedInPlan,
    ReplaceRequested,
)
from ...model.changes import Replacement
from ...model.differences import Difference, object_differences, up_to_secret
from ...model.errors import EncryptedError
from ...model.kinds import PROVIDER_TYPE, is_auto_named, name_path, namespace_path
from ...model.resources import Entry, PlannedStep, Proposed
from ...model.run import Run
from ...model.urn import matches_target, name_of
from ...model.values import UNKNOWN, Path, get, get_decrypted, has_encrypted, has_unknown, put
from ...model.world import World
from . import providers
from .diff import InputDiff, compare
from .progress import Progress

# A message names no more of a path under `replaceOnChanges` than this many keys.
_PATH_DEPTH = 4


@dataclass(frozen=True)
class Kept:
    """The resource is not replaced. It may be updated in place."""

    is_updated: bool


@dataclass(frozen=True)
class _Reason:
    """One ground for a replacement."""

    cause: Cause
    delete_first: bool = False


def predict(
    progress: Progress, world: World, old: Entry, new: Proposed, refreshed: Entry
) -> Replacement | Kept:
    """Returns whether the engine replaces a resource. `refreshed` is `old` after any refresh.

    If there are several reasons, a certain one wins over an uncertain one, and else the first.
    Raises `EncryptedError` if the answer depends on a value that could not be decrypted.
    """
    if old.urn in progress.deleted_ahead:
        cause = progress.replaced.get(old.urn) or progress.undecided[old.urn]
        return Replacement(old, new, cause, delete_first=True, same_name=keeps_name(old, new))

    reasons = _reasons_of_the_engine(progress, world, old, new)
    is_updated = True
    # The engine asks the provider last, and only if it has no reason of its own.
    if all(_uncertainty(reason.cause) for reason in reasons):
        diff = compare(world, refreshed, _with_unknown_identity(old, new))
        if isinstance(diff, Unreadable):
            reasons.append(_Reason(DiffFailed(old.label, diff.reason)))
        else:
            reasons += _reasons_in_diff(progress, world, old, new, diff)
            is_updated = bool(diff.changed) or old.failed
    if not reasons:
        return Kept(is_updated)

    reason = min(reasons, key=lambda each: _uncertainty(each.cause))
    delete_first = reason.delete_first
    if new.delete_before_replace is not None:
        delete_first = new.delete_before_replace
    return Replacement(old, new, reason.cause, delete_first, keeps_name(old, new))


def from_saved_plan(
    progress: Progress, world: World, old: Entry, new: Proposed, step: PlannedStep
) -> Replacement | Kept:
    """Returns what a saved plan has decided for a resource. Only the cause is left to find."""
    if not step.replaces:
        return Kept(is_updated=True)
    predicted = None
    is_encrypted = False
    try:
        predicted = predict(progress, world, old, new, old)
    except EncryptedError:
        is_encrypted = True

    if isinstance(predicted, Replacement) and not isinstance(predicted.cause, DiffFailed):
        found = predicted
    else:
        move = None
        if "provider" in step.fields:
            move = providers.likely_cause_of_move(
                progress, world, old, new, is_encrypted=is_encrypted
            )
        cause = move or ReplacedInPlan(step.fields)
        found = Replacement(old, new, cause, delete_first=False, same_name=keeps_name(old, new))
    if step.delete_first is None:
        return found
    return replace(found, delete_first=step.delete_first)


def keeps_name(old: Entry, new: Proposed) -> bool:
    """True if a replacement would have the name and namespace of the object that it replaces."""
    inputs = _with_unknown_identity(old, new).props
    if is_auto_named(new.urn, inputs):
        return False
    identity = (name_path(old.kind), namespace_path(old.kind))
    return not any(object_differences(old, inputs, new.ignore_changes, path) for path in identity)


def replacing_options(run: Run, entry: Entry) -> dict[str, str]:
    """Returns the URNs whose replacement also replaces an entry, each with the option for it."""
    options = dict.fromkeys(entry.replace_with, "replaceWith")
    if entry.deleted_with and run.cli.deleted_with_follows_replacements:
        options.setdefault(entry.deleted_with, "deletedWith")
    return options


def cause_in_plan(progress: Progress, old: Entry, planned: PlannedStep) -> Cause:
    """Returns the cause of a replacement that the engine's plan has and the forecast has not."""
    decision = progress.decisions.get(old.urn)
    if old.kind is None or (decision and decision.diff_has_failed):
        return ReplacedInPlan(planned.fields)
    # The Kubernetes provider has been asked, and would update the object in place.
    return HiddenOption(planned.fields)


def _uncertainty(cause: Cause) -> int:
    """Returns 0 for a certain cause, 1 if the plugin has failed, and 2 if the update will tell."""
    if isinstance(cause, InputUnknown):
        return 2
    if isinstance(cause, DiffFailed):
        return 1
    return 0


def _with_unknown_identity(old: Entry, new: Proposed) -> Proposed:
    """Returns `new`, with an unknown for a name or namespace that is yet to be filled in."""
    if old.kind is None or new.is_configured:
        return new
    inputs = new.props
    for path in (name_path(old.kind), namespace_path(old.kind)):
        if get(inputs, *path) is None:
            inputs = put(inputs, path, UNKNOWN)
    return replace(new, load=lambda: inputs)


def _reasons_of_the_engine(
    progress: Progress, world: World, old: Entry, new: Proposed
) -> list[_Reason]:
    """Returns the reasons for a replacement that need no diff of the resource, in engine order."""
    reasons = []
    if old.tainted or any(matches_target(pattern, new.urn) for pattern in progress.run.replace):
        reasons.append(_Reason(ReplaceRequested(old.urn, old.tainted)))
    by_option = _cause_by_option(progress, old)
    if by_option:
        reasons.append(_Reason(by_option))
    left_open = _reason_left_open_by_the_preview(progress, old, new)
    if left_open:
        reasons.append(left_open)
    if old.kind:
        by_provider = providers.why_replaced_for_its_provider(progress, world, old, new)
        if by_provider:
            reasons.append(_Reason(by_provider))
    return reasons


def _cause_by_option(progress: Progress, old: Entry) -> Cause | None:
    """Returns a cause if the entry's `replaceWith` or `deletedWith` names a replaced resource."""
    options = replacing_options(progress.run, old)
    for urn, option in options.items():
        if urn in progress.replaced:
            return OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    for urn in options:
        if urn in progress.undecided:
            return progress.undecided[urn]
    return None


def _reason_left_open_by_the_preview(
    progress: Progress, old: Entry, new: Proposed
) -> _Reason | None:
    """Decides, in an update, a replacement that the preview planned because an input was unknown.

    The replacement happens if that input has turned out to change.
    """
    planned = progress.preview_notes.replaced_if_changed.get(old.urn)
    if planned is None:
        return None
    for field in planned.fields:
        if object_differences(old, new.props, new.ignore_changes, paths.parse(field)):
            return _Reason(cause_in_plan(progress, old, planned), bool(planned.delete_first))
    return None


def _reasons_in_diff(
    progress: Progress, world: World, old: Entry, new: Proposed, diff: InputDiff
) -> list[_Reason]:
    """Returns the provider's reason for a replacement, and that of `replaceOnChanges`."""
    if old.type == PROVIDER_TYPE:
        forced = providers.why_provider_is_replaced(progress.state, world, old, new, diff)
    else:
        # The diff of another provider's resource forces nothing. `from_plan.py` judges those.
        forced = _cause_by_field(progress, old, new, diff)
    reasons = []
    if forced:
        reasons.append(_Reason(forced, diff.delete_first))
    by_option = _cause_by_replace_on_changes(old, new, diff)
    if by_option:
        reasons.append(_Reason(by_option))
    return reasons


def _cause_by_field(progress: Progress, old: Entry, new: Proposed, diff: InputDiff) -> Cause | None:
    """Returns the first field that certainly forces a replacement, or else one that may."""
    uncertain = []
    for change in sorted(diff.replaces, key=lambda each: each.is_encrypted):
        # The provider was asked with an unknown in place of this value, so its answer says nothing.
        if has_encrypted([change.old, get(old.inputs, *change.path)]):
            raise EncryptedError
        unknown = _unknown_behind(progress, old, new, change)
        if unknown is None:
            return _field_changed(old, new, change)
        uncertain.append(unknown)
    return uncertain[0] if uncertain else None


def _field_changed(old: Entry, new: Proposed, change: Difference) -> FieldChanged:
    path = _printable_path(old, new, change)
    if path == change.path:
        return FieldChanged(path, change.old, get_decrypted(change.new))
    return FieldChanged(path, get(old.inputs, *path), get(new.props, *path))


def _printable_path(old: Entry, new: Proposed, change: Difference) -> Path:
    return up_to_secret(change.path, [old.inputs, new.props])


def _unknown_behind(
    progress: Progress, old: Entry, new: Proposed, change: Difference
) -> InputUnknown | None:
    """Returns the unknown input that makes this change uncertain, if there is one."""
    if change.is_unknown:
        return InputUnknown(paths.format_path(_printable_path(old, new, change)))
    # While any input is unknown, the provider does not normalize the others. It then reports an
    # empty or equal value as a change. Provider: `shouldNormalize` in provider.go.
    if (not change.new or change.new == change.old) and has_unknown(new.props):
        return InputUnknown(f'an input of "{name_of(new.urn)}"')
    # A known value may come from a replacement that is undecided, as a new random name does.
    for urn in old.property_dependencies.get(f"{change.path[0]}", ()):
        if urn in progress.undecided:
            return progress.undecided[urn]
    return None


def _cause_by_replace_on_changes(old: Entry, new: Proposed, diff: InputDiff) -> Cause | None:
    """Returns a cause if a path under `replaceOnChanges` changes.

    No policy is shown that option, so this goes by the one in the state.
    Pulumi: `applyReplaceOnChanges` in step_generator.go.
    """
    if old.failed and paths.covered(("#initerror",), old.replace_on_changes):
        return OptionTriggered("replaceOnChanges", "its last update failed")

    def name_of_field(change: Difference) -> str:
        return paths.format_path(_printable_path(old, new, change)[:_PATH_DEPTH])

    covered = [each for each in diff.changed if paths.covered(each.path, old.replace_on_changes)]
    for change in covered:
        if not change.is_unknown and not change.is_encrypted:
            return OptionTriggered("replaceOnChanges", f"{name_of_field(change)} changes")
    if old.kind and has_encrypted([change.old for change in covered]):
        raise EncryptedError
    for change in covered:
        if change.is_unknown:
            return InputUnknown(name_of_field(change))
    return None
