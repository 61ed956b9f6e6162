"""What stops a deletion that the pack is not asked about: `protect`, `retainOnDelete`, the lock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..model import lock
from ..model.effects import Effect, Fate
from ..model.inventory import kinds_in_release
from ..model.kinds import (
    RELEASE,
    RENDER_TO,
    ObjectRef,
    is_cluster_wide,
    is_custom,
    manifest_ref,
    placed,
)
from ..model.resources import Deployed, Proposed
from ..model.values import Props, map_at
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
        takes_the_label = new.kind in inventory.kinds and is_cluster_wide(new.kind)
        if takes_the_label and lock.is_labelled(new.props):
            self._new_labels[manifest_ref(new.props)] = True
        unlocked = [effect.stakes[0].ref for effect in effects if effect.fate is Fate.UNLOCKED]
        self._new_labels.update(dict.fromkeys(unlocked, False))
        old = inventory.state.match(new)
        if old is None:
            return
        if unlocked or self._drops_its_safeguard(old, new):
            self._lifted.append(old)
        self._lifted += self._protected_and_missing(old.dependencies)

    def _drops_its_safeguard(self, old: Deployed, new: Proposed) -> bool:
        """True if the program takes `protect` away, or gives the object the unlock annotation."""
        if not self.known.inventory.deletion_may_lose_data(old):
            return False
        if old.protect and not new.protect:
            return True
        return lock.UNLOCK_KEY in map_at(new.props, "metadata", "annotations")

    def _protected_and_missing(self, dependencies: Iterable[str]) -> list[Deployed]:
        """Returns the protected dependencies of a resource that have not registered before it.

        They may have become a `.get()` of another object. Pulumi counts that as a replacement, and
        deletes them in spite of `protect`. Pulumi: `GenerateReadSteps` in step_generator.go.
        """
        inventory = self.known.inventory
        missing = (urn for urn in dependencies if urn not in self.known.continued)
        entries = filter(None, map(inventory.state.by_urn.get, missing))
        return [r for r in entries if r.protect and inventory.deletion_may_lose_data(r)]

    def lifted(self) -> list[Deployed]:
        """Returns the entries that `protect` or the lock may no longer cover in this run."""
        return self._lifted

    def exposed(self) -> list[Deployed]:
        """Returns the entries of the state that this run could delete, and lose data by that."""
        inventory, targets = self.known.inventory, self.known.targets
        ignore_protect = self.known.run.ignore_protect
        # A lock that this very run can delete is no safeguard against it.
        lock_stays = all(entry.is_kept(ignore_protect) for entry in inventory.of_the_lock)
        found = []
        for entry in inventory.state.by_urn.values():
            if not inventory.deletion_may_lose_data(entry):
                continue
            is_reached = targets.deletes(entry.urn) or targets.may_change(entry.urn)
            if not is_reached or entry.is_kept(ignore_protect):
                continue
            if not lock_stays or self._is_beyond_the_lock(entry) or not self._is_locked(entry):
                found.append(entry)
        return found

    def is_unprotected(self, new: Proposed) -> bool:
        """True if `pulumi destroy` could delete a guarded object or its lock, after this run."""
        inventory = self.known.inventory
        old = inventory.state.match(new)
        # No policy is shown `retainOnDelete`, so the state's counts.
        if new.protect or (old and old.retain_on_delete):
            return False
        if old in inventory.of_the_lock:
            return True
        if new.kind == RELEASE:
            return old is not None and inventory.is_guarded(old) and not self._is_locked(old)
        if new.is_patch or new.kind not in inventory.kinds or new.settings.get(RENDER_TO):
            return False
        if not inventory.holds_data(new.kind, new.props):
            return False
        ref = placed(manifest_ref(new.props), "default")
        return not self._are_locked(new.settings, {ref: new.props})

    def _is_beyond_the_lock(self, entry: Deployed) -> bool:
        """True for a Patch or a possible owner of claims. The lock lets those be deleted."""
        inventory = self.known.inventory
        inside = (kind for kind, _ in kinds_in_release(entry))
        has_an_owner_inside = any(is_custom(k) and k not in inventory.kinds for k in inside)
        return has_an_owner_inside or not inventory.is_guarded(entry)

    def _is_locked(self, entry: Deployed) -> bool:
        objects = {entry.ref: entry.outputs}
        if entry.kind == RELEASE:
            objects = self.known.inventory.named_in_release(entry)
        return self._are_locked(self.known.settings_for(entry), objects)

    def _are_locked(self, settings: Props, objects: Mapping[ObjectRef, Props]) -> bool:
        if self.known.run.offline:
            # With no cluster to ask, the program's label is taken at its word.
            return all(self._new_labels.get(locks.switch_of(ref)) for ref in objects)
        return locks.covers(self.known.inventory, self.world, settings, objects, self._new_labels)
