"""The way into this folder: it turns a run of Helm into changes to the objects of a Release."""

from dataclasses import replace

from ...model.changes import (
    Change,
    Edit,
    HelmDeploy,
    KeyRemoval,
    KubeObject,
    ObjectChange,
    Removal,
    Succession,
)
from ...model.inventory import Inventory
from ...model.kinds import RELEASE
from ...model.run import Run
from ...model.world import World
from . import deploy, gitops_upgrades, keys, successors, uninstall
from .release import Release


def object_changes(
    inventory: Inventory, run: Run, world: World, change: Change
) -> list[ObjectChange]:
    """Returns what a change comes to. One that concerns no Release is returned as it is."""
    match change:
        case HelmDeploy():
            found = deploy.changes_of_deploy(inventory, run, world, change)
            if found is None:
                return []
            # A chart may itself have the objects of Flux or Argo CD in it.
            changes: list[ObjectChange] = [found]
            for inner in found.changes:
                if isinstance(inner, Edit):
                    changes += gitops_upgrades.changes_of_edit(inventory, world, inner)
            return changes
        case Edit():
            return [change, *gitops_upgrades.changes_of_edit(inventory, world, change)]
        case Succession():
            return [*successors.remounts_of_succession(inventory, world, change)]
        case KeyRemoval() if change.holder.ref.kind == RELEASE:
            release = Release.of_object(inventory, world, change.holder)
            return [*keys.removals_inside(release, change)]
        case Removal():
            targets = [_with_parts(inventory, world, change, each) for each in change.targets]
            dependents = [_with_parts(inventory, world, change, each) for each in change.dependents]
            return [replace(change, targets=tuple(targets), dependents=tuple(dependents))]
        case _:
            return [change]


def _with_parts(
    inventory: Inventory, world: World, removal: Removal, item: KubeObject
) -> KubeObject:
    """Returns a deleted object. If it is a Release, it now has the objects that go with it."""
    if item.ref.kind != RELEASE:
        return item
    release = Release.of_object(inventory, world, item)
    return replace(item, parts=uninstall.parts_of_removal(release, removal))
