"""The steps for one resource, at the moment when the engine asks about it."""

from collections.abc import Iterator
from dataclasses import replace

from ...model import causes as c
from ...model.effects import Unread
from ...model.errors import SealedError
from ...model.kinds import STACK_TYPE, STATEFUL_SET
from ...model.resources import Deployed, Proposed
from ...model.steps import Delete, Replacement, Step, Update
from ...model.values import Props
from ...model.world import Found, Gone, Unreadable, World
from . import creates, managers, migrations, owners, patches, planned, replacement
from .deletes import delete, during, for_replacement, is_spared, outermost_first
from .known import Decision, Known
from .refresh import as_compared
from .replacement import Kept


def decide(known: Known, world: World, new: Proposed) -> Decision:
    if new.type == STACK_TYPE:
        return Decision(tuple(_left_pending(known)))
    # The engine acts on providers whether or not they are targeted.
    if ":providers:" not in new.type and not known.targets.may_change(new.urn):
        return Decision()
    old = known.state.match(new)
    if old and planned.is_harmless(new):
        return Decision()
    if old is None:
        # A new one that the run leaves out comes with no inputs.
        is_left_out = known.run.partial and new.kind and not new.props
        return Decision() if is_left_out else _first_seen(known, world, new)
    is_missing = old.external or old.pending_replacement
    if not (is_missing or old in known.inventory.watched):
        return Decision()
    match Gone() if is_missing else as_compared(known, world, old):
        case Found(seen):
            return _continued(known, world, old, new, seen)
        case Gone():
            installs = creates.helm_run(known, None, new, new.settings)
            # The claims of a set that is gone may be waiting for it.
            again = [Update(old, new, _settings(known, old, new))] * (old.kind == STATEFUL_SET)
            return Decision((*creates.landings(known, world, old, new), *installs, *again))
        case Unreadable(reason):
            decision = _continued(known, world, old, new, old)
            return replace(decision, steps=(Unread(old.ref, reason), *decision.steps))


def _left_pending(known: Known) -> Iterator[Step]:
    """The old halves of replacements that an earlier update did not get to delete."""
    for entry in outermost_first(r for r in known.state.resources if r.pending_delete):
        if entry in known.inventory.watched and known.targets.deletes(entry.urn):
            yield delete(known, c.Interrupted(entry.urn), [entry])


def _first_seen(known: Known, world: World, new: Proposed) -> Decision:
    """A URN that the state did not have: a create, or an entry that a migration has moved."""
    steps = tuple(creates.landings(known, world, None, new))
    lost = (r for step in steps if isinstance(step, Delete) for r in step.entries)
    holder = None if new.planned else next(lost, None)
    if holder and migrations.is_possible(known, holder):
        if known.run.preview:
            return Decision(maybe_migrated=holder.urn)
        if migrations.is_saved(world, holder, new):
            decision = decide(known, world, replace(new, aliases=(holder.urn,)))
            return replace(decision, migrated=holder.urn)
    return Decision((*steps, *creates.helm_run(known, None, new, new.settings)))


def _continued(
    known: Known, world: World, old: Deployed, new: Proposed, seen: Deployed
) -> Decision:
    def at_worst(cause: c.Cause) -> Delete:
        return for_replacement(known, world, Replacement(old, new, cause, True, False))

    try:
        if new.planned:
            plan = planned.decide(known, world, old, new)
        else:
            plan = replacement.decide(known, world, old, new, seen)
    except SealedError:
        kept = _kept(known, world, old, new, changed=True)
        return replace(kept, at_worst=(at_worst(c.NotKnown("a secret")),))
    if isinstance(plan, Kept):
        return _kept(known, world, old, new, changed=plan.changed)
    if isinstance(plan.cause, c.NotAnswered):
        steps = _kept(known, world, old, new, changed=True).steps
        unsure = (replace(s, tentative=True) if isinstance(s, Update) else s for s in steps)
        return Decision((*unsure, at_worst(plan.cause)), uncompared=True)
    return _replaced(known, world, plan)


def _replaced(known: Known, world: World, plan: Replacement) -> Decision:
    old, new, first = plan.old, plan.new, for_replacement(known, world, plan)
    steps: list[Step | Unread] = [first]
    moves = isinstance(plan.cause, c.ProviderChanged | c.LegacyMove)
    stays = is_spared(during(known, plan), old)
    spared = stays and not moves
    if new.is_patch or not plan.same_name:
        steps += creates.landings(known, world, old, new)
    elif old.kind and (spared or first.undecided):
        # A skipped delete leaves the object there for the create.
        settings = known.settings_for(old)
        steps.append(Update(old, new, settings, tentative=not spared))
    if not first.undecided:
        frees, predecessor = plan.delete_first and not spared, None if stays else old
        steps += (
            replace(install, predecessor=predecessor, frees_name=frees)
            for install in creates.helm_run(known, None, new, new.settings)
        )
    return Decision(tuple(steps), plan.cause, first.dependents, plan.delete_first)


def _kept(known: Known, world: World, old: Deployed, new: Proposed, *, changed: bool) -> Decision:
    if old.kind is None:
        return Decision()
    steps: list[Step | Unread] = []
    if changed and new.is_patch:
        steps += patches.applied(known, world, old, new)
    elif changed:
        settings = _settings(known, old, new)
        update = Update(old, new, settings, apply=managers.for_update(known, old, settings))
        steps += creates.helm_run(known, old, new, settings) or [update]
        steps += owners.collected(known, world, old, new)
    same_provider = new.provider is None or new.provider.urn == old.provider_urn
    settled = same_provider and new.is_configured and not known.run.refresh
    return Decision(tuple(steps), unchanged=settled and not changed)


def _settings(known: Known, old: Deployed, new: Proposed) -> Props:
    """An update goes through the resource's new provider."""
    return new.settings if new.provider and new.is_configured else known.settings_for(old)
