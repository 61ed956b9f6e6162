"""What uninstalling a Release deletes."""

from collections.abc import Generator
from dataclasses import replace

from ...model.changes import KubeObject, look
from ...model.effects import Unread
from ...model.inventory import Inventory
from ...model.kinds import HELM_POLICY, STATEFUL_SET
from ...model.resources import Deployed
from ...model.steps import Delete
from ...model.values import text_at
from ...model.world import World
from . import records


def deleted(
    inventory: Inventory, world: World, release: Deployed, step: Delete
) -> Generator[Unread, None, tuple[KubeObject, ...]]:
    settings, named = step.entries[release], inventory.named_in_release(release)
    if step.done and not step.replacement:
        # Helm's records are gone too, so what counts is what is no longer in the cluster.
        gone = []
        for part in records.parts(release, named, settings):
            if part.ref.kind != STATEFUL_SET and (yield from look(world, part)) is None:
                gone.append(replace(part, settings=None))
        return tuple(gone)
    if step.done or step.undecided:
        return records.parts(release, named)
    history, named_only = yield from records.history(inventory, world, release, settings)
    held = named_only or records.guarded_in(inventory, release, history.latest.objects)
    # An uninstall reads `keep` from the stored manifest, and however it is spelled.
    unkept = {r: o for r, o in held.items() if text_at(o, *HELM_POLICY).strip().lower() != "keep"}
    return records.parts(release, unkept, settings)
