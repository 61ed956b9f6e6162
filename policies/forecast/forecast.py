"""The forecast of one run, which learns from each step what the next ones will do."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.causes import Cascade, NotKnown, NotRead
from ..model.effects import Effect, Fate
from ..model.kinds import RELEASE
from ..model.probe import Probe
from ..model.resources import Deployed, Proposed
from ..model.run import Run
from ..model.urn import name_of
from . import result, steps, upgrades
from .inventory import Inventory
from .scene import Scene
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
        self._remember(old, new, step)
        in_doubt = old.kind == RELEASE and step.cause is None and self.scene.run.preview
        if in_doubt and step.effects and upgrades.may_lack_values(old, new):
            self.scene.progress.held[old.urn] = step.effects
            return ()
        return step.effects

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
        if not self.scene.not_read:
            return effects
        caveat = NotRead(self.scene.not_read[0])
        noted = tuple(replace(e, caveats=(*e.caveats, caveat)) for e in effects)
        return noted or (Effect(Fate.UNDECIDED, caveat, ()),)
