"""The replacements in the engine's plan that the forecast has not foreseen.

`needs_plan.py` says why there can be such replacements, and when the pack asks for the plan.
"""

from collections.abc import Iterator

from ...model import paths
from ...model.causes import Cause, HiddenOption, InputUnknown, OptionTriggered
from ...model.changes import Change, Replacement
from ...model.differences import object_differences
from ...model.inventory import Inventory
from ...model.kinds import PROVIDER_TYPE
from ...model.plan import EnginePlan
from ...model.resources import Entry, PlannedStep, Proposed
from ...model.urn import name_of
from ...model.world import World
from .deletes import DeleteStep, changes_of_replacement
from .dependents import follow_dependents
from .progress import Progress
from .replacement import cause_in_plan, keeps_name, replacing_options


def unforeseen_changes(
    progress: Progress, world: World, plan: EnginePlan, removed: frozenset[str]
) -> list[Change]:
    """Returns the deletions of each replacement that only the plan shows.

    `removed` has the URNs that have left the program.
    """
    # The replacements that hang on an unknown input, by the forecast or by the plan.
    undecided = {*progress.undecided, *replaced_if_changed(progress, plan)}
    handled: set[str] = set()
    changes: list[Change] = []
    for old, new, planned in _watched_replacements(progress, plan):
        if old.urn in handled:
            continue
        ahead = _deleted_ahead(progress.inventory, plan, old)
        urns = {old.urn, *(entry.urn for entry in ahead)}
        handled |= urns
        if _is_foreseen(progress, old, urns):
            continue
        # If a provider is created first, each of its resources has a step of its own in the plan.
        if old.type == PROVIDER_TYPE and not planned.delete_first:
            continue

        cause: Cause
        if not undecided.isdisjoint([old.urn, *replacing_options(progress.run, old)]):
            undecided |= urns
            cause = InputUnknown(f'an input of "{name_of(new.urn)}"')
        else:
            cause = _cause(progress, plan, old)
        replacement = Replacement(old, new, cause, bool(planned.delete_first), keeps_name(old, new))
        # `no-delete` reports a hidden option, and `no-replace` the other causes.
        step = DeleteStep(cause, replacement, removed, in_result=isinstance(cause, HiddenOption))
        changes += changes_of_replacement(progress, world, step, ahead)
    return changes


def replaced_if_changed(progress: Progress, plan: EnginePlan) -> dict[str, PlannedStep]:
    """Returns the replacements that the plan has only because an input is unknown, by URN.

    Example: a disk's zone comes from a subnet that is yet to be created. The update knows the zone,
    but cannot ask the disk's provider about it. So it is told which inputs replace the disk.
    """
    found = {}
    for old, new, planned in _watched_replacements(progress, plan):
        # A changed `replacementTrigger` replaces the resource whatever its inputs turn out to be.
        if progress.may_be_replaced(old.urn) or old.trigger is not None:
            continue
        changes = []
        for field in planned.fields:
            changes += object_differences(old, new.props, (), paths.parse(field))
        if changes and all(change.is_unknown for change in changes):
            found[old.urn] = planned
    return found


def _watched_replacements(
    progress: Progress, plan: EnginePlan
) -> Iterator[tuple[Entry, Proposed, PlannedStep]]:
    """Yields the planned replacements that can reach data, each before its dependents."""
    for old in progress.state.by_urn.values():
        if old.urn in plan.replaced and old.urn in progress.proposals:
            yield old, progress.proposals[old.urn], plan.replaced[old.urn]


def _deleted_ahead(inventory: Inventory, plan: EnginePlan, root: Entry) -> list[Entry]:
    """Returns the dependents of `root`, direct or not, that the plan deletes before `root`."""
    if root.urn not in plan.deleted_first:
        return []
    earlier = set(plan.deleted_first[: plan.deleted_first.index(root.urn)])
    return follow_dependents(inventory, root, lambda entry, _: entry.urn in earlier)


def _is_foreseen(progress: Progress, root: Entry, urns: set[str]) -> bool:
    """True if the forecast has already reported `root`, and all of `urns` that go with it."""
    if root.urn in progress.undecided:
        return urns <= progress.undecided.keys()
    return urns <= progress.replaced.keys()


def _cause(progress: Progress, plan: EnginePlan, old: Entry) -> Cause:
    """Returns the best cause that can be found for a replacement in the plan."""
    if old.urn in progress.replaced:
        return progress.replaced[old.urn]
    for urn, option in replacing_options(progress.run, old).items():
        if urn in plan.replaced:
            return OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    return cause_in_plan(progress, old, plan.replaced[old.urn])
