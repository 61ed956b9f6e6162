"""The replacements in the engine's plan that the forecast has not foreseen."""

from collections.abc import Iterator
from dataclasses import replace

from ...model import paths
from ...model.causes import Cause, HiddenOption, NotKnown, OptionTriggered
from ...model.differences import object_differences
from ...model.kinds import PROVIDER_TYPE
from ...model.plan import EnginePlan
from ...model.resources import Deployed, Planned, Proposed
from ...model.steps import Delete, Replacement
from ...model.urn import name_of
from ...model.world import World
from .deletes import for_replacement
from .known import Known
from .replacement import cause_in_plan, keeps_name, replacing_options


def unforeseen_deletes(known: Known, world: World, plan: EnginePlan) -> Iterator[Delete]:
    """Yields a step for each replacement that only the plan shows, and all deleted before it."""
    # The replacements that hang on an unknown input, by the forecast or by the plan.
    undecided = known.undecided.keys() | replaced_if_changed(known, plan).keys()
    handled: set[str] = set()
    for old, new, planned in _watched_replacements(known, plan):
        if old.urn in handled:
            continue
        ahead = _deleted_ahead(known, plan, old)
        urns = {old.urn, *(r.urn for r in ahead)}
        handled |= urns
        if _is_foreseen(known, old, urns):
            continue
        # Each resource of a provider that is created first has a step of its own.
        if old.type == PROVIDER_TYPE and not planned.delete_first:
            continue
        if old.urn in undecided or not undecided.isdisjoint(replacing_options(known, old)):
            undecided |= urns
            cause: Cause = NotKnown(f'an input of "{name_of(new.urn)}"')
        else:
            cause = _cause(known, plan, old)
        replacement = Replacement(old, new, cause, bool(planned.delete_first), keeps_name(old, new))
        step = for_replacement(known, world, replacement, ahead)
        # `no-delete` reports a hidden option, and `no-replace` the other causes.
        yield replace(step, in_result=isinstance(cause, HiddenOption))


def _is_foreseen(known: Known, root: Deployed, urns: set[str]) -> bool:
    """True if the forecast has already reported `root`, and all of `urns` that go with it."""
    if root.urn in known.undecided:
        return urns <= known.undecided.keys()
    return urns <= known.replaced.keys()


def _cause(known: Known, plan: EnginePlan, old: Deployed) -> Cause:
    if old.urn in known.replaced:
        return known.replaced[old.urn]
    for urn, option in replacing_options(known, old).items():
        if urn in plan.replaced:
            return OptionTriggered(option, f'"{name_of(urn)}" is replaced')
    return cause_in_plan(known, old, plan.replaced[old.urn])


def replaced_if_changed(known: Known, plan: EnginePlan) -> dict[str, Planned]:
    """Returns the replacements that the plan has only because an input is unknown, by URN.

    Example: a disk's zone comes from a subnet that is yet to be created. The update knows the zone,
    but cannot ask the disk's provider about it. So it is told which inputs replace the disk.
    """
    found = {}
    for old, new, planned in _watched_replacements(known, plan):
        if old.urn in known.replaced or old.urn in known.undecided:
            continue
        # A changed trigger replaces the resource whatever its inputs turn out to be.
        if old.trigger is not None:
            continue
        changes = [
            change
            for field in planned.fields
            for change in object_differences(old, new.props, (), paths.parse(field))
        ]
        if changes and all(change.unknown for change in changes):
            found[old.urn] = planned
    return found


def _watched_replacements(
    known: Known, plan: EnginePlan
) -> Iterator[tuple[Deployed, Proposed, Planned]]:
    """Yields the planned replacements that can reach data, each before its dependents."""
    for old in known.state.by_urn.values():
        if old.urn in plan.replaced and old.urn in known.proposals:
            yield old, known.proposals[old.urn], plan.replaced[old.urn]


def _deleted_ahead(known: Known, plan: EnginePlan, root: Deployed) -> list[Deployed]:
    """Returns the dependents of `root`, direct or not, that the plan deletes before `root`."""
    if root.urn not in plan.deleted_first:
        return []
    earlier = set(plan.deleted_first[: plan.deleted_first.index(root.urn)])
    found = []
    pending = [root]
    while pending:
        for dependent in known.inventory.dependents.get(pending.pop(0).urn, ()):
            if dependent.urn in earlier:
                earlier.remove(dependent.urn)
                found.append(dependent)
                pending.append(dependent)
    return found
