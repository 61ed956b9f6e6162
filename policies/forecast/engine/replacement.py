"""Whether the engine replaces a resource, why, and whether it deletes first."""

from dataclasses import replace

from ...model import causes as c
from ...model import paths
from ...model.causes import Cause, NotKnown
from ...model.differences import Difference, object_differences
from ...model.frozen import dataclass
from ...model.kinds import PROVIDER_TYPE, is_auto_named, name_path, namespace_path
from ...model.resources import Deployed, Planned, Proposed
from ...model.steps import Replacement
from ...model.urn import matches_target, name_of
from ...model.values import UNKNOWN, Props, get, holds, need, put
from ...model.world import Unreadable, World
from . import providers
from .diff import Compared, compare
from .known import Known


@dataclass(frozen=True)
class Kept:
    changed: bool


def _inputs_of(old: Deployed, new: Proposed) -> Props:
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
    inputs = _inputs_of(old, new)
    identity = (name_path(old.kind), namespace_path(old.kind))
    return not is_auto_named(new.urn, inputs) and not any(
        object_differences(old, inputs, new.ignore_changes, path) for path in identity
    )


def decide(
    known: Known, world: World, old: Deployed, new: Proposed, seen: Deployed
) -> Replacement | Kept:
    """`seen` is `old` as the provider gets it."""

    def plan(cause: Cause, first: bool) -> Replacement:
        asked = first if new.delete_before_replace is None else new.delete_before_replace
        return Replacement(old, new, cause, asked, keeps_name(old, new))

    if old.urn in known.deleted_first:
        cause = known.replaced.get(old.urn) or known.undecided[old.urn]
        return replace(plan(cause, True), delete_first=True)
    # In the engine's order. It asks the provider last, and only that can ask to delete first.
    causes = [
        (_by_request(known, old, new), False),
        (_by_option(known, old), False),
        _by_the_preview(known, old, new),
        (providers.move(known, world, old, new) if old.kind else None, False),
    ]
    changed = True
    if all(cause is None or _doubt_rank(cause) for cause, _ in causes):
        inputs = _inputs_of(old, new)
        match compare(
            world, seen, new if inputs is new.props else replace(new, load=lambda: inputs)
        ):
            case Compared(differences, _, first) as compared:
                changed = bool(differences) or old.failed
                causes.append((_by_provider(known, world, old, new, compared), first))
                causes.append((_by_replace_on_changes(old, compared), False))
            case Unreadable(reason):
                causes.append((c.NotAnswered(old.label, reason), False))
    found = [(cause, first) for cause, first in causes if cause]
    return plan(*min(found, key=lambda pair: _doubt_rank(pair[0]))) if found else Kept(changed)


def _doubt_rank(cause: Cause) -> int:
    """What is certain comes first, and last what the update will decide."""
    return 2 if isinstance(cause, NotKnown) else int(isinstance(cause, c.NotAnswered))


def _by_request(known: Known, old: Deployed, new: Proposed) -> Cause | None:
    named = any(matches_target(pattern, new.urn) for pattern in known.run.replace)
    return c.Requested(old.urn, old.tainted) if old.tainted or named else None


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
            return c.OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    return next(filter(None, map(known.undecided.get, options)), None)


def _by_the_preview(known: Known, old: Deployed, new: Proposed) -> tuple[Cause | None, bool]:
    """Decides, in an update, a replacement that an unknown input left open in the preview.

    Returns the cause, if that input has now changed, and whether the engine then deletes first.
    """
    planned = known.replaced_if_changed.get(old.urn, Planned())
    for field in planned.fields:
        if object_differences(old, new.props, new.ignore_changes, paths.parse(field)):
            return cause_in_plan(known, old, planned), bool(planned.delete_first)
    return None, False


def cause_in_plan(known: Known, old: Deployed, planned: Planned) -> Cause:
    """Returns the cause of a replacement that only the engine's plan shows."""
    if old.kind is None or old.urn in known.uncompared:
        return c.InPlan(planned.fields)
    # The Kubernetes provider has been asked, and would update the object in place.
    return c.HiddenOption(planned.fields)


def _by_provider(
    known: Known, world: World, old: Deployed, new: Proposed, compared: Compared
) -> Cause | None:
    if old.type == PROVIDER_TYPE:
        return providers.cause_of(world, old, new, compared)
    if old.kind is None:
        # Only its own provider knows. `backstop.py` takes the answer from the engine's plan.
        return None
    waiting = None
    for change in sorted(compared.replaces, key=lambda change: change.sealed):
        need(change.old)
        if doubt := _doubt(known, old, new, change):
            waiting = waiting or doubt
        else:
            return c.FieldChanged(change.path, change.old, need(change.new))
    return waiting


def _doubt(known: Known, old: Deployed, new: Proposed, change: Difference) -> NotKnown | None:
    """Also for a known value that came from an undecided replacement, as a new random name does."""
    if change.unknown:
        return NotKnown(paths.spell(change.path))
    # With an unknown among them, the provider does not bring the inputs into the server's form.
    if (not change.new or change.new == change.old) and holds(new.props, UNKNOWN):
        return NotKnown(f'an input of "{name_of(new.urn)}"')
    sources = old.property_dependencies.get(f"{change.path[0]}", ())
    return next(filter(None, map(known.undecided.get, sources)), None)


def _by_replace_on_changes(old: Deployed, compared: Compared) -> Cause | None:
    """The engine does not show the option, so the one in the state stands in for it."""
    if old.failed and paths.covered(("#initerror",), old.replace_on_changes):
        return c.OptionTriggered("replaceOnChanges", "its last update failed")
    hits = [d for d in compared.changed if paths.covered(d.path, old.replace_on_changes)]
    if certain := next((d for d in hits if not (d.unknown or d.sealed)), None):
        return c.OptionTriggered("replaceOnChanges", f"{paths.spell(certain.path[:4])} changes")
    need([change.old for change in hits if old.kind])
    unknown = next((change for change in hits if change.unknown), None)
    return NotKnown(paths.spell(unknown.path[:4])) if unknown else None
