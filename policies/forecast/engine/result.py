"""The steps that show only once the whole program has run: above all, what it no longer has."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from ...model.causes import Removed
from ...model.effects import Unread
from ...model.plan import EnginePlan
from ...model.resources import Deployed, Proposed
from ...model.steps import Step
from ...model.urn import name_of, type_of
from ...model.world import Found, Gone, Unreadable, World
from . import backstop, creates, masked, migrations, rollouts, steps
from .deletes import delete, outermost_first
from .identity import missing_component
from .known import Known
from .refresh import as_compared


def outcomes_by_urn(known: Known, results: Sequence[Proposed]) -> dict[str, Proposed]:
    """Returns each resource of the result under its URN, and under the one it has in the state."""
    outcomes = {urn: r for r in results for urn in (*r.aliases, r.urn)}
    for old_urn, new_urn in known.continued.items():
        if new_urn in outcomes:
            outcomes[old_urn] = outcomes[new_urn]
    return outcomes


def conclude(
    known: Known, world: World, results: Sequence[Proposed], plan: EnginePlan
) -> Iterator[Step | Unread]:
    """Yields the steps that the result shows. `plan` is empty unless the engine was asked."""
    outcomes = outcomes_by_urn(known, results)
    yield from _migrations(known, world, outcomes)
    entries = known.state.by_urn.values()
    missing = {r.urn for r in entries if r.urn not in outcomes and known.targets.deletes(r.urn)}
    reads_itself = {r.urn for r in entries if plan.read.get(r.urn) == r.id}
    gone = (missing - reads_itself) | plan.deleted
    # A missing resource that the program still depends on has become a `.get()`.
    depended_on = {urn for r in results for urn in r.dependencies}
    dropped = yield from _dropped_by_the_refresh(known, world, gone)
    known = replace(known, going=frozenset(gone - depended_on - dropped))
    new_types = {r.type for r in results if known.state.match(r) is None}
    done = not known.run.preview
    yield from backstop.unforeseen_deletes(known, world, plan)
    for old in outermost_first(r for r in entries if r.kind and r in known.inventory.watched):
        if old.urn not in gone:
            if old.urn in outcomes and not done:
                yield from masked.released(known, old, outcomes)
        # After the update, the cluster no longer shows what an object held. The preview knew.
        elif old.urn not in known.harmless_removals:
            cause = _removed(known, old, gone, maybe_renamed=old.type in new_types)
            yield replace(delete(known, cause, [old]), in_result=True, done=done)
    yield from rollouts.succeeded(known, results)


def _removed(known: Known, old: Deployed, gone: set[str], *, maybe_renamed: bool) -> Removed:
    component = missing_component(known, old) if maybe_renamed else ""
    was_in_a_chart = old.parent in gone and type_of(old.parent).startswith("kubernetes:helm.sh/")
    chart = name_of(old.parent) if was_in_a_chart else ""
    return Removed(old.urn, maybe_renamed, component, chart)


def _dropped_by_the_refresh(
    known: Known, world: World, gone: set[str]
) -> Generator[Unread, None, set[str]]:
    """Returns the `deletedWith` targets that `--refresh` finds already gone.

    Pulumi has no delete step for them, so it does delete their dependents.
    """
    named = gone & {r.deleted_with for r in known.inventory.watched} if known.run.preview else ()
    dropped = set()
    for entry in (known.state.by_urn[urn] for urn in sorted(named)):
        match as_compared(known, world, entry):
            case Gone():
                dropped.add(entry.urn)
            case Unreadable(reason):
                yield Unread(entry.ref, reason)
            case Found():
                pass
    return dropped


def _migrations(
    known: Known, world: World, outcomes: dict[str, Proposed]
) -> Iterator[Step | Unread]:
    """Decides each suspected state migration. A real one joins `outcomes` under its old URN."""
    for urn, new in known.maybe_migrated.items():
        holder, outcome = known.state.by_urn[urn], outcomes.get(new.urn)
        if outcome and urn not in outcomes and migrations.shows_in(holder, new, outcome):
            outcomes[urn] = outcome
            decision = steps.decide(known, world, replace(new, aliases=(urn,)))
            yield from (*decision.steps, *decision.at_worst)
        else:
            yield creates.landing_on(known, holder, new)
