"""Which objects the provider is asked to delete when entries of the state go."""

from collections.abc import Iterable
from dataclasses import replace

from ...model.causes import Cause
from ...model.kinds import CRD, NAMESPACE, PROVIDER_TYPE, is_kubernetes
from ...model.resources import Deployed
from ...model.steps import Delete, Replacement
from . import cascade
from .known import Known


def is_spared(known: Known, resource: Deployed) -> bool:
    """Whether the engine drops the entry without asking the provider to delete the object."""
    if resource.retain_on_delete or not known.inventory.owns_object(resource):
        return True
    # `deletedWith` another provider's resource says that the object goes down with that.
    other = known.state.by_urn.get(resource.deleted_with)
    if other is None or not is_kubernetes(other.type) or other.uid in resource.owner_uids:
        return False
    return other.urn in known.replaced or other.urn in known.going


def outermost_first(resources: Iterable[Deployed]) -> list[Deployed]:
    """So that a Namespace is named once, with what it holds, before its claims are."""
    return sorted(resources, key=lambda r: (r.kind != NAMESPACE, r.kind != CRD))


def delete(known: Known, cause: Cause, entries: Iterable[Deployed]) -> Delete:
    doomed = outermost_first(r for r in entries if not is_spared(known, r))
    return Delete(cause, {r: known.settings_for(r) for r in doomed})


def for_replacement(known: Known, plan: Replacement) -> Delete:
    old = plan.old
    known = replace(known, going=known.going | {old.urn})
    own = [old]
    if old.type == PROVIDER_TYPE:
        users = known.inventory.dependents.get(old.urn, ())
        own = [r for r in users if known.state.provider_of(r) is old]
    cascades = plan.delete_first and old.urn not in known.deleted_first
    ahead = cascade.deleted_before(known, old) if cascades else []
    step = delete(known, plan.cause, [*own, *ahead])
    return replace(step, replacement=plan, dependents=tuple(ahead))
