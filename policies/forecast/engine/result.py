"""The steps that the result of a run shows: what is gone, and what was replaced unforeseen."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from ...model.causes import Removed, SeenInResult
from ...model.changes import look, object_of
from ...model.effects import Unread
from ...model.kinds import name_path
from ...model.resources import Deployed, Proposed
from ...model.steps import Replacement, Step
from ...model.urn import name_of, type_of
from ...model.values import UNKNOWN, holds, text_at
from ...model.world import Found, Gone, Unreadable, World
from . import creates, foreign, managers, masked, migrations, rollouts, steps
from .deletes import delete, for_replacement, outermost_first
from .identity import missing_component
from .known import Known
from .reads import reads_the_same
from .refresh import as_compared


def conclude(known: Known, world: World, results: Sequence[Proposed]) -> Iterator[Step | Unread]:
    outcomes = {urn: r for r in results for urn in (*r.aliases, r.urn)}
    outcomes |= {old: outcomes[new] for old, new in known.continued.items() if new in outcomes}
    yield from _migrations(known, world, outcomes)
    entries = known.state.by_urn.values()
    gone = {r.urn for r in entries if r.urn not in outcomes and known.targets.deletes(r.urn)}
    # What the program still depends on has become a read, which may or may not delete it.
    reads = {urn for r in results for urn in r.dependencies}
    dropped = yield from _dropped_by_the_refresh(known, world, gone)
    known = replace(known, going=frozenset(gone - reads - dropped))
    new_types = {r.type for r in results if known.state.match(r) is None}
    preview = known.run.preview
    for old in outermost_first(r for r in entries if r.kind and r in known.inventory.watched):
        if outcome := outcomes.get(old.urn):
            if plan := (yield from _unforeseen_replacement(known, world, old, outcome)):
                step = for_replacement(known, world, plan)
                yield replace(step, in_result=True, done=not preview)
            yield from masked.released(known, old, outcomes) if preview else ()
        elif old.urn in gone and not reads_the_same(known, old, results):
            renamed = old.type in new_types
            component = missing_component(known, old) if renamed else ""
            is_chart = old.parent in gone and type_of(old.parent).startswith("kubernetes:helm.sh/")
            cause = Removed(old.urn, renamed, component, name_of(old.parent) * is_chart)
            yield replace(delete(known, cause, [old]), in_result=True, done=not preview)
    yield from rollouts.succeeded(known, results)
    yield from foreign.possible_cascades(known, world, outcomes) if preview else ()


def _dropped_by_the_refresh(
    known: Known, world: World, gone: set[str]
) -> Generator[Unread, None, set[str]]:
    """Of those that a `deletedWith` names. The engine then has no deletion that would spare it."""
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
    """Settles what may have been a migration. One that was gets its outcome under the old URN."""
    for urn, new in known.maybe_migrated.items():
        holder, outcome = known.state.by_urn[urn], outcomes.get(new.urn)
        if outcome and urn not in outcomes and migrations.shows_in(holder, new, outcome):
            outcomes[urn] = outcome
            decision = steps.decide(known, world, replace(new, aliases=(urn,)))
            yield from (*decision.steps, *decision.at_worst)
        else:
            yield creates.landing_on(known, holder, new)


def _unforeseen_replacement(
    known: Known, world: World, old: Deployed, outcome: Proposed
) -> Generator[Unread, None, Replacement | None]:
    foreseen = old.urn in known.replaced or old.urn in known.undecided
    # A Patch that is created first keeps its fields.
    if foreseen or (old.is_patch and not outcome.delete_before_replace):
        return None
    name = text_at(outcome.props, *name_path(old.kind))
    uid = text_at(outcome.props, "metadata", "uid")
    same_name = name in ("", old.ref.name)
    if not same_name:
        replaced = True
    elif uid and known.run.preview:
        # Another UID alone may only mean that someone recreated the object outside Pulumi.
        proposal = known.proposals.get(old.urn)
        sides = (old, proposal.props if proposal else old.inputs, outcome.props)
        replaced = managers.is_new_in(*sides, *(r.outputs for r in known.inventory.views(old)))
        if replaced:
            live = yield from look(world, object_of(old, known.settings_for(old)), needed=False)
            replaced = managers.is_new_in(*sides, live or {})
    elif uid:
        replaced = uid != old.uid and old.urn in known.unchanged
    elif _deletes_first_untried(known, old):
        # An unreachable cluster gives no dry run either.
        unread = [*look(world, object_of(old, known.settings_for(old)))]
        yield from unread
        return None if unread else Replacement(old, outcome, SeenInResult(True), True, True)
    else:
        # An update with unknown inputs has no UID either. One that changes nothing keeps it.
        replaced = bool(old.uid) and old.urn in known.unchanged
    plan = Replacement(old, outcome, SeenInResult(), bool(outcome.delete_before_replace), same_name)
    return plan if replaced else None


def _deletes_first_untried(known: Known, old: Deployed) -> bool:
    """For a changed resource with no UID in the result, though an update would have had a dry run.

    From provider 4.29, and without server-side apply, that is all that a create shows. Such a
    create fails on the object that is there, so it loses data only if the delete comes first.
    """
    new = known.proposals.get(old.urn)
    if not (known.run.preview and old.uid and new and new.delete_before_replace):
        return False
    return old.urn not in known.unchanged and new.is_configured and not holds(new.props, UNKNOWN)
