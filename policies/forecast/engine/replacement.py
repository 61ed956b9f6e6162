"""Whether the engine replaces a resource, why, and whether it deletes first."""

from ...model import paths
from ...model.causes import Cause, FieldChanged, ForeignChange, NotKnown, OptionTriggered, Requested
from ...model.differences import Difference
from ...model.kinds import PROVIDER_TYPE, RELEASE, is_auto_named, name_path, namespace_path
from ...model.resources import Deployed, Proposed
from ...model.steps import Replacement
from ...model.urn import matches_target, name_of
from ...model.values import UNKNOWN, Props, get, need, put
from ...model.world import World
from . import providers
from .diff import forcing_paths, object_differences
from .known import Known


def inputs_of(old: Deployed, new: Proposed) -> Props:
    """The new inputs, with a mark for what an unconfigured provider has not filled in yet."""
    inputs = new.props
    if old.kind is None or new.is_configured:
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
        object_differences(old, inputs, new.ignore_changes, path) for path in identity
    )


def decide(known: Known, world: World, old: Deployed, new: Proposed) -> Replacement | None:
    inputs, same_name = inputs_of(old, new), keeps_name(old, new)
    if old.urn in known.deleted_first:
        cause = known.replaced.get(old.urn) or known.undecided[old.urn]
        return Replacement(old, new, cause, True, same_name)

    # In the engine's order. Only the provider's own diff asks to delete first.
    by_provider = _by_provider_diff(known, world, old, new)
    causes = [
        (_by_request(known, old, new), False),
        (_by_option(known, old), False),
        (providers.move(known, world, old, new) if old.kind else None, False),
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
    return Replacement(old, new, cause, delete_first, same_name)


def _by_request(known: Known, old: Deployed, new: Proposed) -> Cause | None:
    named = any(matches_target(pattern, new.urn) for pattern in known.run.replace)
    return Requested(old.urn, old.tainted) if old.tainted or named else None


def replacing_options(known: Known, resource: Deployed) -> dict[str, str]:
    """URN to option, for each resource whose replacement replaces this one."""
    options = dict.fromkeys(resource.replace_with, "replaceWith")
    if resource.deleted_with and not known.run.legacy_engine:
        options.setdefault(resource.deleted_with, "deletedWith")
    return options


def _by_option(known: Known, old: Deployed) -> Cause | None:
    options = replacing_options(known, old)
    for urn, option in options.items():
        if urn in known.replaced:
            return OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    return next(filter(None, map(known.undecided.get, options)), None)


def _by_provider_diff(known: Known, world: World, old: Deployed, new: Proposed) -> Cause | None:
    inputs = inputs_of(old, new)
    if old.type == PROVIDER_TYPE:
        return providers.compare(world, old, new)
    if old.kind is None:
        # Only its own provider knows. It matters here only if the program asks to delete first.
        asks = new.delete_before_replace
        found = object_differences(old, inputs, new.ignore_changes) if asks else []
        if any(not c.sealed and not c.unknown for c in found):
            return ForeignChange()
        unknown = any(c.unknown for c in found)
        return NotKnown(f'an input of "{name_of(new.urn)}"') if unknown else None
    waiting = None
    for path in forcing_paths(old, inputs, new.settings, known.run.env):
        for change in object_differences(old, inputs, new.ignore_changes, path):
            need(change.old)
            if doubt := _doubt(known, old, change):
                waiting = waiting or doubt
            else:
                return FieldChanged(change.path, change.old, need(change.new))
    return waiting


def _doubt(known: Known, old: Deployed, change: Difference) -> NotKnown | None:
    """Also for a known value that came from an undecided replacement, as a new random name does."""
    if change.unknown:
        return NotKnown(paths.spell(change.path))
    sources = old.property_dependencies.get(f"{change.path[0]}", ())
    return next(filter(None, map(known.undecided.get, sources)), None)


def _by_replace_on_changes(old: Deployed, new: Proposed, inputs: Props) -> Cause | None:
    """The engine does not show the option, so the one in the state stands in for it."""
    if not old.replace_on_changes:
        return None
    if old.failed and paths.covered(("#initerror",), old.replace_on_changes):
        return OptionTriggered("replaceOnChanges", "its last update failed")
    changes = object_differences(old, inputs, new.ignore_changes)
    hits = [c for c in changes if paths.covered(c.path, old.replace_on_changes) and not c.sealed]
    if certain := next((change for change in hits if not change.unknown), None):
        return OptionTriggered("replaceOnChanges", f"{paths.spell(certain.path[:4])} changes")
    return NotKnown(paths.spell(hits[0].path[:4])) if hits else None
