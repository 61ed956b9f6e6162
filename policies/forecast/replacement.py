"""Whether the engine replaces a resource, why, and whether it deletes first."""

from dataclasses import dataclass

from ..model import paths
from ..model.causes import (
    Cause,
    FieldChanged,
    ForeignChange,
    NotKnown,
    OptionTriggered,
    Requested,
)
from ..model.kinds import PROVIDER_TYPE, RELEASE
from ..model.resources import Deployed, Proposed
from ..model.urn import matches_target, name_of
from ..model.values import UNKNOWN, Props, get, need, put
from . import providers
from .diff import Change, forcing_paths, is_auto_named, name_path, namespace_path, object_changes
from .scene import Scene


@dataclass(frozen=True)
class Replacement:
    """With a `NotKnown` cause, the preview plans one and the update may not."""

    cause: Cause
    delete_first: bool
    same_name: bool


def inputs_of(old: Deployed, new: Proposed) -> Props:
    """The new inputs, with a mark for what an unconfigured provider has not filled in yet."""
    inputs = new.props
    if old.kind is None or providers.is_configured(new):
        return inputs
    for path in (name_path(old.kind), namespace_path(old.kind)):
        if get(inputs, *path) is None:
            inputs = put(inputs, path, UNKNOWN)
    return inputs


def keeps_name(old: Deployed, new: Proposed) -> bool:
    """Whether a replacement would have the name of the object that it replaces."""
    inputs = inputs_of(old, new)
    identity = (name_path(old.kind), namespace_path(old.kind))
    return not is_auto_named(new.urn, inputs) and not any(
        object_changes(old, inputs, new.ignore_changes, path) for path in identity
    )


def decide(scene: Scene, old: Deployed, new: Proposed) -> Replacement | None:
    inputs, same_name = inputs_of(old, new), keeps_name(old, new)
    if old.urn in scene.progress.deleted_first:
        cause = scene.progress.replaced.get(old.urn) or scene.progress.undecided[old.urn]
        return Replacement(cause, True, same_name)

    # In the engine's order. Only the provider's own diff asks to delete first.
    by_provider = _by_provider_diff(scene, old, new, inputs)
    causes = [
        (_by_request(scene, old, new), False),
        (_by_option(scene, old), False),
        (providers.move(scene, old, new) if old.kind else None, False),
        (by_provider, same_name and old.kind != RELEASE),
        (_by_replace_on_changes(old, new, inputs), False),
    ]
    found = [(cause, first) for cause, first in causes if cause]
    if not found:
        return None
    certain = [(cause, first) for cause, first in found if not isinstance(cause, NotKnown)]
    cause, delete_first = (certain or found)[0]
    if new.delete_before_replace is not None:
        delete_first = new.delete_before_replace
    return Replacement(cause, delete_first, same_name)


def _by_request(scene: Scene, old: Deployed, new: Proposed) -> Cause | None:
    if old.tainted or any(matches_target(pattern, new.urn) for pattern in scene.run.replace):
        return Requested(old.urn, old.tainted)
    return None


def replacing_options(scene: Scene, resource: Deployed) -> dict[str, str]:
    """URN to option, for each resource whose replacement replaces this one."""
    options = dict.fromkeys(resource.replace_with, "replaceWith")
    if resource.deleted_with and not scene.run.legacy_engine:
        options.setdefault(resource.deleted_with, "deletedWith")
    return options


def _by_option(scene: Scene, old: Deployed) -> Cause | None:
    options = replacing_options(scene, old)
    for urn, option in options.items():
        if urn in scene.progress.replaced:
            return OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    return next(filter(None, map(scene.progress.undecided.get, options)), None)


def _by_provider_diff(scene: Scene, old: Deployed, new: Proposed, inputs: Props) -> Cause | None:
    if old.type == PROVIDER_TYPE:
        return providers.compare(old, new, scene.probe)
    if old.kind is None:
        # Only its own provider knows. It matters here only if the program asks to delete first.
        found = object_changes(old, inputs, new.ignore_changes) if new.delete_before_replace else []
        if any(not c.sealed and not c.unknown for c in found):
            return ForeignChange()
        return (
            NotKnown(f'an input of "{name_of(new.urn)}"') if any(c.unknown for c in found) else None
        )
    settings = new.provider.props if new.provider else {}
    waiting = None
    for path in forcing_paths(old, inputs, settings, scene.run.env):
        for change in object_changes(old, inputs, new.ignore_changes, path):
            need(change.old)
            if doubt := _doubt(scene, old, change):
                waiting = waiting or doubt
            else:
                return FieldChanged(change.path, change.old, need(change.new))
    return waiting


def _doubt(scene: Scene, old: Deployed, change: Change) -> NotKnown | None:
    """Also for a known value that came from an undecided replacement, as a new random name does."""
    if change.unknown:
        return NotKnown(paths.spell(change.path))
    sources = old.property_dependencies.get(f"{change.path[0]}", ())
    return next(filter(None, map(scene.progress.undecided.get, sources)), None)


def _by_replace_on_changes(old: Deployed, new: Proposed, inputs: Props) -> Cause | None:
    """The engine does not show the option, so the one in the state stands in for it."""
    if not old.replace_on_changes:
        return None
    if old.failed and paths.covered(("#initerror",), old.replace_on_changes):
        return OptionTriggered("replaceOnChanges", "its last update failed")
    hits = [
        change
        for change in object_changes(old, inputs, new.ignore_changes)
        if paths.covered(change.path, old.replace_on_changes) and not change.sealed
    ]
    if certain := next((change for change in hits if not change.unknown), None):
        return OptionTriggered("replaceOnChanges", f"{paths.spell(certain.path[:4])} changes")
    return NotKnown(paths.spell(hits[0].path[:4])) if hits else None
