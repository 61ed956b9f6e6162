"""Where a plan has the engine's own decision, and only the cause is left to find."""

from dataclasses import replace

from ...model import paths
from ...model.causes import Cause, InPlan, LegacyMove, ProviderChanged
from ...model.errors import SealedError
from ...model.kinds import PROVIDER_TYPE, RELEASE
from ...model.resources import Deployed, Proposed
from ...model.steps import Replacement
from ...model.world import World
from . import providers, replacement
from .known import Known


def is_harmless(new: Proposed) -> bool:
    """Known without a look at any value, which the plan may have left out as a secret."""
    if new.planned is None or new.planned.replaces:
        return False
    roots = {paths.parse(field)[:1] for field in new.planned.fields}
    return not roots or (new.kind != RELEASE and roots.isdisjoint({("spec",), ("*",)}))


def decide(known: Known, world: World, old: Deployed, new: Proposed) -> Replacement | None:
    step = new.planned
    if step is None or not step.replaces:
        return None
    try:
        found = replacement.decide(known, world, old, new)
        sealed = False
    except SealedError:
        found, sealed = None, True
    if found is None:
        cause = _cause(known, old, new, step.fields, sealed=sealed)
        found = Replacement(old, new, cause, False, replacement.keeps_name(old, new))
    return found if step.delete_first is None else replace(found, delete_first=step.delete_first)


def _cause(
    known: Known, old: Deployed, new: Proposed, fields: tuple[str, ...], *, sealed: bool
) -> Cause:
    setting = next((f for f in fields if f in providers.IDENTITY_SETTINGS), None)
    if old.type == PROVIDER_TYPE and setting:
        return ProviderChanged(old.urn, new.urn, setting)
    stays = (old.provider_urn, known.continued.get(old.provider_urn))
    if "provider" in fields and new.provider and new.provider.urn not in stays:
        move = (old.provider_urn, new.provider.urn)
        return ProviderChanged(*move, "kubeconfig") if sealed else LegacyMove(*move)
    return InPlan(fields)
