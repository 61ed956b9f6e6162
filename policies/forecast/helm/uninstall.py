"""What uninstalling a Release deletes."""

from collections.abc import Generator
from dataclasses import replace

from ...model.changes import KubeObject, look
from ...model.effects import Unread
from ...model.kinds import STATEFUL_SET, outlives_uninstall
from ...model.steps import Delete
from . import hooks
from .records import Helm

Parts = Generator[Unread, None, tuple[KubeObject, ...]]


def deleted(helm: Helm, step: Delete) -> Parts:
    named = helm.inventory.named_in_release(helm.release)
    if step.done:
        # Helm's records are gone too, so what counts is what is no longer in the cluster.
        gone = []
        for part in helm.parts(named):
            if part.ref.kind != STATEFUL_SET and (yield from look(helm.world, part)) is None:
                gone.append(replace(part, settings=None))
        return tuple(gone)
    if step.undecided:
        return replace(helm, settings=None).parts(named)
    return (yield from foreseen(helm))


def foreseen(helm: Helm) -> Parts:
    history, named_only = yield from helm.history()
    # Of one that was uninstalled with its history kept, only the records are left to delete.
    if history is None or history.latest.status == "uninstalled":
        return ()
    latest = history.latest
    held = named_only or helm.holders(latest.objects)
    unkept = {r: o for r, o in held.items() if not outlives_uninstall(o)}
    by_hooks = yield from hooks.victims(helm, hooks.UNINSTALL, latest.hooks, latest.objects)
    return (*helm.parts(unkept), *(v.item for v in by_hooks if v.item.ref not in unkept))
