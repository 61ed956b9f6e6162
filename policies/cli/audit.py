"""`k8s-guard audit`: what a stack has to lose, and what the provider policies would say."""

import os
from pathlib import Path

from ..assembly import build_judge
from ..forecast.objects.table import take_stock, traits_of
from ..messages.report import Guarded, Report, Survey
from ..model import quantity
from ..model.inventory import Inventory
from ..model.resources import Deployed, Proposed, State
from ..model.run import Run
from ..model.urn import stack_of
from ..model.values import HIDDEN, SEALED, get
from ..sources.offline import Offline
from ..verdict.config import Config


def survey(state: State, config: Config) -> Survey:
    inventory = take_stock(state, config.settings.kinds)
    # With no state, the judge knows of no change, and runs only the provider policies.
    world = Offline(Path(), os.environ, "an audit reads only the state")
    judge = build_judge(config, Run(os.environ, offline=True), world)
    managed = (r for r in state.by_urn.values() if not r.external)
    findings = tuple(f for r in managed for f in judge.resource(_as_declared(state, r)))
    stack = stack_of(state.resources[0].urn) if state.resources else ""
    return Survey(stack, tuple(_row(inventory, r) for r in inventory.guarded), Report(findings))


def _as_declared(state: State, resource: Deployed) -> Proposed:
    provider = state.provider_of(resource)
    declared = _as_declared(State(), provider) if provider else None
    return Proposed(resource.urn, resource.type, lambda: resource.inputs, declared)


def _row(inventory: Inventory, resource: Deployed) -> Guarded:
    traits = traits_of(resource.kind)
    size = get(resource.outputs, *traits.size) if traits.size else None
    named = tuple(f"{ref}" for ref in inventory.named_in_release(resource))
    spelled = HIDDEN if size is SEALED else None if size is None else quantity.spell(size)
    contents = traits.claims.names(resource.outputs) if traits.claims else named
    return Guarded(resource, spelled, contents)
