"""What stops a deletion that the pack is not asked about: `protect`, `retainOnDelete`, the lock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..model import lock
from ..model.effects import Effect, Fate
from ..model.kinds import RELEASE, RENDER_TO, ObjectRef, is_cluster_wide, manifest_ref, placed
from ..model.resources import Deployed, Proposed
from ..model.values import Props
from ..model.world import World
from .engine.known import Known
from .objects import locks


@dataclass
class Safeguards:
    known: Known
    world: World
    _lifted: list[Deployed] = field(default_factory=list)
    # The objects on which this run sets the lock's label (True) or removes it (False).
    _new_labels: dict[ObjectRef, bool] = field(default_factory=dict)

    def learn(self, new: Proposed, effects: Iterable[Effect]) -> None:
        """Notes the safeguards that a resource of the program adds or takes away."""
        inventory = self.known.inventory
        if (
            new.kind in inventory.kinds
            and is_cluster_wide(new.kind)
            and lock.is_labelled(new.props)
        ):
            self._new_labels[manifest_ref(new.props)] = True
        old = inventory.state.match(new)
        if old and old.protect and not new.protect and inventory.deletion_may_lose_data(old):
            self._lifted.append(old)
        if old:
            self._lifted += self._protected_and_missing(old.dependencies)
        for effect in effects:
            if effect.fate is Fate.UNLOCKED:
                self._new_labels[effect.stakes[0].ref] = False
                if old:
                    self._lifted.append(old)

    def _protected_and_missing(self, dependencies: Iterable[str]) -> list[Deployed]:
        """Returns the protected ones among a resource's dependencies that have not registered.

        Such a one may have become a `.get()` of another object. Pulumi then deletes it in spite of
        `protect`, since it counts as replaced. Pulumi: `GenerateReadSteps` in step_generator.go.
        """
        inventory = self.known.inventory
        missing = (urn for urn in dependencies if urn not in self.known.continued)
        entries = filter(None, map(inventory.state.by_urn.get, missing))
        return [r for r in entries if r.protect and inventory.deletion_may_lose_data(r)]

    def lifted(self) -> list[Deployed]:
        """Returns the entries that `protect` or the lock has stopped covering in this run."""
        return self._lifted

    def exposed(self) -> list[Deployed]:
        """Returns the entries of the state that this run could delete, and lose data by that."""
        inventory, targets = self.known.inventory, self.known.targets
        found = []
        for entry in inventory.state.by_urn.values():
            if not inventory.deletion_may_lose_data(entry):
                continue
            is_reached = targets.deletes(entry.urn) or targets.may_change(entry.urn)
            if not is_reached or entry.is_kept(self.known.run.ignore_protect):
                continue
            # The lock covers guarded objects only, and not what takes one along.
            if not (inventory.is_guarded(entry) and self._is_locked(entry)):
                found.append(entry)
        return found

    def is_unprotected(self, new: Proposed) -> bool:
        """True if `pulumi destroy` could delete a guarded object, once `new` is deployed."""
        inventory = self.known.inventory
        old = inventory.state.match(new)
        # No policy is shown `retainOnDelete`, so the state's counts.
        if new.protect or new.is_patch or (old and old.retain_on_delete):
            return False
        if new.kind == RELEASE:
            return old is not None and inventory.is_guarded(old) and not self._is_locked(old)
        if new.kind not in inventory.kinds or new.settings.get(RENDER_TO):
            return False
        if not inventory.holds_data(new.kind, new.props):
            return False
        ref = placed(manifest_ref(new.props), "default")
        return not self._are_locked(new.settings, {ref: new.props})

    def _is_locked(self, entry: Deployed) -> bool:
        objects = {entry.ref: entry.outputs}
        if entry.kind == RELEASE:
            objects = self.known.inventory.named_in_release(entry)
        return self._are_locked(self.known.settings_for(entry), objects)

    def _are_locked(self, settings: Props, objects: Mapping[ObjectRef, Props]) -> bool:
        inventory, run = self.known.inventory, self.known.run
        if run.offline:
            # With no cluster to ask, the program's label is taken at its word.
            return all(self._new_labels.get(locks.switch_of(ref)) for ref in objects)
        return locks.covers(inventory, self.world, run, settings, objects, self._new_labels)
