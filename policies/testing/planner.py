"""Decides which resources the harness's engine replaces, and so builds the plan of a preview.

It uses the pack's own forecast for that, with the resource options that no policy is shown.
"""

from dataclasses import replace

from ..forecast.engine import dependents, replacement
from ..forecast.engine.decide import decide
from ..forecast.engine.progress import Progress
from ..model import paths
from ..model.causes import InputUnknown
from ..model.changes import Replacement
from ..model.differences import object_differences
from ..model.errors import EncryptedError
from ..model.inventory import Inventory
from ..model.kinds import PROVIDER_TYPE
from ..model.plan import EnginePlan
from ..model.resources import Entry, PlannedStep, Proposed
from ..model.run import Run
from ..model.world import World


class Planner:
    def __init__(self, inventory: Inventory, run: Run, world: World, unseen: list[str]) -> None:
        """`unseen` gets a sentence for each replacement that cannot be decided here."""
        self._inventory = inventory
        self._run = run
        self._world = world
        self._unseen = unseen
        # This is not the judge's own, since the engine goes on where the judge has stopped.
        self._progress = Progress(inventory, run)
        self._replaced: dict[str, PlannedStep] = {}
        self._deleted_first: list[str] = []
        self._read: dict[str, str] = {}

    @property
    def plan(self) -> EnginePlan:
        return EnginePlan(self._replaced, tuple(self._deleted_first), read=self._read)

    def add_read(self, urn: str, object_id: str) -> None:
        self._read[urn] = object_id

    def add_resource(self, old: Entry, new: Entry, proposed: Proposed) -> bool:
        """Adds the step for an entry to the plan. Returns whether it is a replacement.

        `new` has the resource's new inputs and options, and `proposed` is what a policy sees of it.
        """
        step = self._replacement(old, new, proposed)
        if step is None:
            return False
        if step.delete_first and old.urn not in self._deleted_first:
            # The plan lists every dependent, also one that has registered already.
            at_the_start = Progress(self._inventory, self._run)
            ahead = dependents.deleted_ahead(at_the_start, self._world, old)
            self._deleted_first += [entry.urn for entry in reversed(ahead)]
            self._deleted_first.append(old.urn)
        self._replaced[old.urn] = step
        return True

    def _replacement(self, old: Entry, new: Entry, proposed: Proposed) -> PlannedStep | None:
        """Returns the step that replaces an entry, or None if it is kept."""
        predicted = self._predict(old, new, proposed)
        if old.urn in self._deleted_first:
            return PlannedStep(replaces=True, delete_first=True)
        if predicted and old.custom:
            is_undecided = isinstance(predicted.cause, InputUnknown)
            fields = _changed_fields(old, new) if is_undecided else ()
            return PlannedStep(replaces=True, fields=fields, delete_first=predicted.delete_first)
        delete_first = bool(proposed.delete_before_replace)
        is_triggered = None not in (old.trigger, new.trigger) and old.trigger != new.trigger
        if is_triggered or any(urn in self._replaced for urn in new.replace_with):
            return PlannedStep(replaces=True, delete_first=delete_first)
        if old.custom and old.kind is None and old.type != PROVIDER_TYPE:
            return self._guess_for_another_provider(old, new, delete_first)
        return None

    def _predict(self, old: Entry, new: Entry, proposed: Proposed) -> Replacement | None:
        """Returns the replacement that the forecast finds, given the new `replaceOnChanges`."""
        entry = replace(old, replace_on_changes=new.replace_on_changes)
        try:
            predicted = replacement.predict(self._progress, self._world, entry, proposed, entry)
            self._progress.record(proposed, decide(self._progress, self._world, proposed))
        except EncryptedError:
            # The judge has reported that, if it matters.
            return None
        return predicted if isinstance(predicted, Replacement) else None

    def _guess_for_another_provider(
        self, old: Entry, new: Entry, delete_first: bool
    ) -> PlannedStep | None:
        """Guesses for a resource whose provider cannot be asked here.

        A change is taken to replace it if the program plans for that, by `deleteBeforeReplace` on
        it or by `replaceWith` on another resource.
        """
        fields = _changed_fields(old, new)
        if not fields:
            return None
        entries = self._inventory.state.resources
        if delete_first or any(old.urn in entry.replace_with for entry in entries):
            return PlannedStep(replaces=True, fields=fields, delete_first=delete_first)
        if (
            old in self._inventory.watched
            or old in self._progress.key_holders.deletion_may_lose_a_key
        ):
            self._unseen.append(f"Only its provider knows whether {old.label} is replaced.")
        return None


def _changed_fields(old: Entry, new: Entry) -> tuple[str, ...]:
    changes = object_differences(old, new.inputs, new.ignore_changes)
    return tuple(paths.format_path(change.path) for change in changes if not change.is_encrypted)
