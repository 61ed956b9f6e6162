"""`k8s-guard audit`: what a stack has to lose, and what the provider policies would say."""

from dataclasses import dataclass

from ..forecast import claims, statefulsets
from ..forecast.inventory import Inventory
from ..model.kinds import CLAIM, RELEASE, VOLUME, ObjectRef
from ..model.resources import Deployed, Proposed, State
from ..model.run import Run
from ..model.urn import is_default_provider, name_of, stack_of
from ..model.values import HIDDEN, SEALED, get
from ..rules.config import Config
from ..rules.judge import Facts, Judge
from ..rules.report import Report
from ..sources.offline import Offline

_SIZES = {CLAIM: claims.SIZE, VOLUME: ("spec", "capacity", "storage")}


@dataclass(frozen=True)
class Guarded:
    urn: str
    ref: ObjectRef
    size: str | None
    contents: tuple[str, ...]
    provider: str
    default_provider: bool
    protect: bool
    retain_on_delete: bool


@dataclass(frozen=True)
class Survey:
    stack: str
    objects: tuple[Guarded, ...]
    report: Report


def survey(state: State, config: Config) -> Survey:
    inventory = Inventory(state, config.settings.kinds)
    # With no inventory, the judge knows of no change, and runs only the provider policies.
    judge = Judge(config, Facts(Run(offline=True)), Offline("an audit reads only the state"))
    managed = (r for r in state.by_urn.values() if not r.external)
    findings = tuple(f for r in managed for f in judge.resource(_as_declared(state, r)))
    stack = stack_of(state.resources[0].urn) if state.resources else ""
    return Survey(stack, tuple(_row(inventory, r) for r in inventory.guarded), Report(findings))


def _as_declared(state: State, resource: Deployed) -> Proposed:
    provider = state.provider_of(resource)
    declared = _as_declared(State(), provider) if provider else None
    return Proposed(resource.urn, resource.type, lambda: resource.inputs, declared)


def _row(inventory: Inventory, resource: Deployed) -> Guarded:
    ref = resource.ref
    size = get(resource.outputs, *_SIZES[ref.kind]) if ref.kind in _SIZES else None
    contents = statefulsets.claim_names(resource.outputs)
    if ref.kind == RELEASE:
        contents = tuple(f"{held}" for _, held in inventory.named_in_release(resource))
    return Guarded(
        resource.urn,
        ref,
        HIDDEN if size is SEALED else None if size is None else claims.size_text(size),
        contents,
        name_of(resource.provider_urn),
        is_default_provider(resource.provider_urn),
        resource.protect,
        resource.retain_on_delete,
    )
