"""Joins the three stages: a resource gives steps, a step gives changes, a change gives effects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from typing import TypeVar

from ..model.causes import GivenUp, NotListed, NotRead, Removed
from ..model.changes import Edit, Group
from ..model.effects import Effect, Fate, Unread
from ..model.errors import SealedError
from ..model.frozen import dataclass
from ..model.kinds import ObjectRef
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Proposed
from ..model.steps import Step
from ..model.values import Props
from ..model.world import World
from .engine import backstop, masked, result, rollouts, steps
from .engine.known import Decision, Known

A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class Outlook:
    effects: tuple[Effect, ...] = ()
    unread: tuple[Unread, ...] = ()
    decision: Decision = field(default_factory=Decision)
    # The manifests that Helm applies to objects that are there.
    by_helm: tuple[tuple[ObjectRef, Props], ...] = ()


def foresee(known: Known, world: World, new: Proposed, *, wait: bool = True) -> Outlook:
    """`wait`: leave to the result what only that can settle."""
    decision = steps.decide(known, world, new)
    if wait:
        decision = masked.held_back(known, world, new, decision)
    if decision.at_worst and _outlook(known, world, decision.at_worst).effects:
        raise SealedError
    found = _outlook(known, world, (*decision.steps, *rollouts.edited(known, new)))
    return Outlook(found.effects, found.unread, decision, found.by_helm)


def conclude(known: Known, world: World, results: Sequence[Proposed], plan: EnginePlan) -> Outlook:
    return _outlook(known, world, [*result.conclude(known, world, results, plan)])


def notes_for_the_update(
    known: Known, results: Sequence[Proposed], plan: EnginePlan, effects: Iterable[Effect]
) -> PreviewNotes:
    """Returns what the update needs to know of a preview, whose result has had these `effects`."""
    outcomes = result.outcomes_by_urn(known, results)
    removed = {entry.urn for entry in known.inventory.watched if entry.urn not in outcomes}
    harmful = {e.cause.urn for e in effects if isinstance(e.cause, Removed | GivenUp)}
    return PreviewNotes(backstop.replaced_if_changed(known, plan), frozenset(removed - harmful))


def _outlook(known: Known, world: World, taken: Sequence[Step | Unread]) -> Outlook:
    if not taken:
        return Outlook()
    from .helm.changes import changes_of
    from .objects.effects import effects_of

    changes = [*_through(taken, partial(changes_of, known.inventory, known.run, world))]
    inner = (each for group in changes if isinstance(group, Group) for each in group.changes)
    by_helm = tuple((each.target.ref, each.declared) for each in inner if isinstance(each, Edit))
    found = [*_through(changes, partial(effects_of, known.inventory, world))]
    effects = _less_moot([each for each in found if isinstance(each, Effect)])
    unread = tuple(each for each in found if isinstance(each, Unread))
    told = effects if known.run.offline else _with_caveats(effects, unread)
    return Outlook(told, unread, by_helm=by_helm)


def _less_moot(effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """A claim that is deleted is not abandoned too."""
    gone = (Fate.DELETED, Fate.REPLACED)
    stakes = [stake for effect in effects if effect.fate in gone for stake in effect.stakes]
    lost = {stake.ref for stake in stakes} | {
        claim.ref for stake in stakes for claim in stake.holds
    }
    return tuple(e for e in effects if e.fate is not Fate.ABANDONED or e.stakes[0].ref not in lost)


def _with_caveats(effects: tuple[Effect, ...], unread: Sequence[Unread]) -> tuple[Effect, ...]:
    """Says so wherever the state had to stand in for the cluster."""
    if reasons := [u.reason for u in unread if u.matters and not u.is_list]:
        caveat = NotRead(reasons[0])
        noted = tuple(replace(e, caveats=(*e.caveats, caveat)) for e in effects)
        return noted or (Effect(Fate.UNDECIDED, caveat, ()),)
    unlisted = [Effect(Fate.UNDECIDED, NotListed(u.reason), ()) for u in unread if u.is_list]
    return (*effects, *unlisted[:1])


def _through(
    items: Iterable[A | Unread], stage: Callable[[A], Iterable[B]]
) -> Iterator[B | Unread]:
    for item in items:
        yield from [item] if isinstance(item, Unread) else stage(item)
