"""The changes that show only once the whole program has run: above all, what it no longer has.

The engine asks no policy about a deletion. It only shows a stack policy the resources that remain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.causes import RemovedFromProgram
from ...model.changes import Change
from ...model.kinds import is_chart_child
from ...model.plan import EnginePlan
from ...model.resources import Entry, Proposed
from ...model.urn import name_of
from ...model.world import World
from . import creates, from_plan, hidden_unknowns, key_removals, recreations, remounts
from .decide import decide
from .deletes import DeleteStep, changes_of_delete, outermost_first
from .diff import after_refresh
from .hidden_unknowns import Results
from .identity import renamed_component
from .progress import Progress


def results_by_urn(progress: Progress, resources: Sequence[Proposed]) -> dict[str, Proposed]:
    """Returns each resource of the result under its URN, and under the one it has in the state."""
    results = {}
    for resource in resources:
        for urn in (*resource.aliases, resource.urn):
            results[urn] = resource
    for old_urn, new_urn in progress.registered.items():
        if new_urn in results:
            results[old_urn] = results[new_urn]
    return results


def changes_in_result(
    progress: Progress, world: World, resources: Sequence[Proposed], plan: EnginePlan
) -> Iterator[Change]:
    """Yields the changes that the result shows. `plan` is empty unless the engine was asked."""
    results = results_by_urn(progress, resources)
    yield from _settle_migrations(progress, world, results)

    missing = _missing_urns(progress, results, plan)
    # Every missing entry is judged as deleted. But only a certain deletion can spare another entry
    # by `deletedWith`. One that the program still depends on has become a `.get()`, so it cannot.
    depended_on = {urn for resource in resources for urn in resource.dependencies}
    removed = frozenset(missing - depended_on - _dropped_by_refresh(progress, world, missing))
    yield from from_plan.unforeseen_changes(progress, world, plan, removed)

    is_preview = progress.run.preview
    new_types = {each.type for each in resources if progress.state.match(each) is None}
    entries = progress.state.by_urn.values()
    watched = [entry for entry in entries if entry in progress.inventory.watched]
    for old in outermost_first(watched):
        if old.urn in missing:
            # After an update, the cluster no longer shows what an object held. Its preview knew.
            if old.urn in progress.preview_notes.harmless_removals:
                continue
            cause = _cause_of_removal(progress, old, missing, maybe_renamed=old.type in new_types)
            step = DeleteStep(cause, removed=removed, in_result=True, is_done=not is_preview)
            yield from changes_of_delete(progress, world, step, [old])
        elif is_preview and old.urn in results:
            yield from hidden_unknowns.deferred_changes(progress, old, results)
    if is_preview:
        yield from remounts.in_preview_result(progress, world, results, removed)
        yield from key_removals.in_preview_result(progress, results, removed, plan)
        yield from recreations.in_preview_result(progress, world, results, removed)


def _settle_migrations(
    progress: Progress, world: World, results: dict[str, Proposed]
) -> Iterator[Change]:
    """Yields the changes of each resource that was either migrated, or adopts another's object.

    A migrated resource is added to `results` under its old URN, so that it is not deleted.
    """
    for old_urn, new in progress.maybe_migrated.items():
        old = progress.state.by_urn[old_urn]
        result = results.get(new.urn)
        if result and old_urn not in results and creates.is_migrated_in_preview(old, new, result):
            results[old_urn] = result
            decision = decide(progress, world, replace(new, aliases=(old_urn,)))
            yield from decision.changes
            yield from decision.if_replaced
        else:
            yield from creates.changes_of_adoption(progress, world, old, new)


def _missing_urns(progress: Progress, results: Results, plan: EnginePlan) -> set[str]:
    """Returns the URNs of the entries that the run deletes, because the result lacks them.

    The result lacks a `.get()` too. An entry that has become one keeps its object only if the plan
    shows that it reads the entry's own ID. Pulumi: `GenerateReadSteps` in step_generator.go.
    """
    missing = set(plan.deleted)
    for urn, entry in progress.state.by_urn.items():
        reads_its_own_object = plan.read.get(urn) == entry.id
        if urn not in results and progress.targets.deletes(urn) and not reads_its_own_object:
            missing.add(urn)
    return missing


def _dropped_by_refresh(progress: Progress, world: World, missing: set[str]) -> set[str]:
    """Returns the resources that a `deletedWith` names, and that `--refresh` finds already gone.

    `deletedWith` skips a delete only if the named resource is deleted in this run. One that is
    already gone is not, so Pulumi does delete its dependents.
    """
    # After an update they are all gone, so the cluster cannot tell which were gone before.
    if not progress.run.preview:
        return set()
    named = missing & {entry.deleted_with for entry in progress.inventory.watched}
    entries = progress.state.entries(sorted(named))
    return {entry.urn for entry in entries if after_refresh(progress, world, entry) is None}


def _cause_of_removal(
    progress: Progress, old: Entry, missing: set[str], *, maybe_renamed: bool
) -> RemovedFromProgram:
    """Returns the cause, with what a route needs: a renamed component, or a removed Chart."""
    component = renamed_component(progress, old) if maybe_renamed else ""
    chart = ""
    if old.parent in missing and is_chart_child(old.urn):
        chart = name_of(old.parent)
    return RemovedFromProgram(old.urn, maybe_renamed, component, chart)
