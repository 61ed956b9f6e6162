"""An entry as the engine has it when it compares: under `--refresh`, as it is in the cluster."""

from dataclasses import replace

from ...model.changes import unusable
from ...model.differences import pruned
from ...model.kinds import RELEASE
from ...model.resources import Deployed
from ...model.values import conceal_like
from ...model.world import Answer, Found, Gone, Unreadable, World
from .known import Known


def as_compared(known: Known, world: World, old: Deployed) -> Answer[Deployed]:
    if not (known.run.refresh and old.kind and known.targets.refreshes(old.urn)):
        return Found(old)
    settings = known.settings_for(old)
    match unusable(settings) or world.refresh(settings, old):
        case Found(outputs):
            marked = {k: conceal_like(v, old.inputs.get(k)) for k, v in outputs.items()}
            live = {key: value for key, value in marked.items() if key != "__inputs"}
            inputs = old.inputs if old.kind == RELEASE else pruned(live, old.applied)
            return Found(replace(old, inputs=inputs, outputs=live))
        case Gone() | Unreadable() as answer:
            return answer
