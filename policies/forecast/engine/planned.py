"""Where a plan has the engine's own decision, and only the cause is left to find."""

from dataclasses import replace

from ...model import paths
from ...model.causes import Cause, InPlan, LegacyMove, NotAnswered, ProviderChanged
from ...model.errors import SealedError
from ...model.kinds import RELEASE, is_cluster_wide
from ...model.resources import Deployed, Proposed
from ...model.steps import Replacement
from ...model.values import SEALED, holds
from ...model.world import World
from . import providers, replacement
from .known import Known
from .replacement import Kept


def is_harmless(new: Proposed) -> bool:
    """Known without a look at any value, which the plan may have left out as a secret."""
    if new.planned is None or new.planned.replaces:
        return False
    roots = {paths.parse(field)[:1] for field in new.planned.fields}
    # A cluster-wide object has the lock's label itself.
    matter = {("spec",), ("*",), *[("metadata",)] * bool(new.kind and is_cluster_wide(new.kind))}
    return not roots or (new.kind != RELEASE and roots.isdisjoint(matter))


def decide(known: Known, world: World, old: Deployed, new: Proposed) -> Replacement | Kept:
    step = new.planned
    if step is None or not step.replaces:
        return Kept(changed=True)
    try:
        found, sealed = replacement.decide(known, world, old, new, old), False
    except SealedError:
        found, sealed = Kept(changed=True), True
    if isinstance(found, Kept) or isinstance(found.cause, NotAnswered):
        cause = _move(known, world, old, new, sealed=sealed) if "provider" in step.fields else None
        same_name = replacement.keeps_name(old, new)
        found = Replacement(old, new, cause or InPlan(step.fields), False, same_name)
    return found if step.delete_first is None else replace(found, delete_first=step.delete_first)


def _move(
    known: Known, world: World, old: Deployed, new: Proposed, *, sealed: bool
) -> Cause | None:
    """A plan does not say whether the engine compared the two providers, so the cause is the
    likelier one. The replacement is certain.
    """
    stays = (old.provider_urn, known.continued.get(old.provider_urn))
    if new.provider is None or new.provider.urn in stays:
        return None
    before, urns = known.state.settings_of(old), (old.provider_urn, new.provider.urn)
    fields = providers.cluster_fields(world, before, new.settings)
    hidden = sealed or holds([before, new.settings], SEALED)
    return ProviderChanged(*urns, "kubeconfig", fields) if fields or hidden else LegacyMove(*urns)
