"""The forecast of one run, which learns from each step what the next ones will do."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.causes import Cascade, NotKnown, NotRead
from ..model.effects import Effect, Fate
from ..model.probe import Probe
from ..model.resources import Deployed, Proposed
from ..model.run import Run
from ..model.urn import name_of
from ..model.values import Path
from . import masked, result, steps
from .diff import namespace_path
from .inventory import Inventory
from .scene import Held, Scene
from .steps import Step
from .targets import Targets


class Forecast:
    def __init__(self, inventory: Inventory, run: Run, probe: Probe) -> None:
        self.scene = Scene(inventory, run, probe, Targets(inventory.state, run))

    def peek(self, new: Proposed) -> Step:
        """What the resource's step would do. Nothing is remembered."""
        self.scene.not_read.clear()
        step = steps.foresee(self.scene, new)
        return replace(step, effects=self._with_caveats(step.effects))

    def take(self, new: Proposed) -> tuple[Effect, ...]:
        """The effects of the resource's step, which the engine is now about to take."""
        step = self.peek(new)
        old = self.scene.state.match(new)
        if old is None:
            return step.effects
        if self.scene.run.preview and (
            doubted := masked.with_unknown_namespace(self.scene, new, step)
        ):
            step = self._hold(old, namespace_path(old.kind), step, self.peek(doubted))
        elif self.scene.run.preview and masked.may_lack_values(old, new, step):
            step = self._hold(old, ("values",), step, Step())
        self._remember(old, new, step)
        return step.effects

    def _hold(self, old: Deployed, path: Path, if_known: Step, if_unknown: Step) -> Step:
        """What holds either way is said now."""
        waiting = tuple(e for e in if_unknown.effects if e.fate is Fate.UNDECIDED)
        self.scene.progress.held[old.urn] = Held(f"{path[0]}", if_known.effects, waiting)
        return replace(if_unknown, effects=tuple(e for e in if_unknown.effects if e not in waiting))

    def conclude(self, results: Sequence[Proposed]) -> tuple[Effect, ...]:
        self.scene.not_read.clear()
        return self._with_caveats(tuple(result.conclude(self.scene, results)))

    def _remember(self, old: Deployed, new: Proposed, step: Step) -> None:
        progress = self.scene.progress
        progress.continued[old.urn] = new.urn
        if old in self.scene.inventory.watched:
            progress.proposals[old.urn] = new
        if step.unchanged:
            progress.unchanged.add(old.urn)
        dependents = [r.urn for r in step.deleted_first]
        progress.deleted_first.update(dependents)
        if isinstance(step.cause, NotKnown):
            progress.undecided.update(dict.fromkeys([old.urn, *dependents], step.cause))
        elif step.cause:
            progress.replaced[old.urn] = step.cause
            cascade = Cascade(f'"{name_of(old.urn)}"', step.cause)
            progress.replaced.update(dict.fromkeys(dependents, cascade))

    def _with_caveats(self, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        """Say so wherever the state had to stand in for the cluster."""
        if not self.scene.not_read or self.scene.run.offline:
            return effects
        caveat = NotRead(self.scene.not_read[0])
        noted = tuple(replace(e, caveats=(*e.caveats, caveat)) for e in effects)
        return noted or (Effect(Fate.UNDECIDED, caveat, ()),)
