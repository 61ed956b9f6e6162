"""Which objects the provider is asked to delete when entries of the state go."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.causes import Cause, ProviderChanged
from ...model.kinds import CRD, NAMESPACE, PROVIDER_TYPE, is_kubernetes
from ...model.resources import Deployed
from ...model.steps import Delete, Replacement
from ...model.values import UNKNOWN, Props, get, holds, under
from ...model.world import World
from . import cascade, patches, providers
from .known import Known


def is_spared(known: Known, resource: Deployed) -> bool:
    """Whether the entry goes without the provider deleting its object."""
    deletes = known.inventory.owns_object(resource) or patches.deletes_target(known, resource)
    return not deletes or _is_dropped(known, resource)


def _is_dropped(known: Known, resource: Deployed) -> bool:
    """Whether the engine drops the entry without a call to the provider."""
    if resource.retain_on_delete:
        return True
    # `deletedWith` another provider's resource says that the object goes down with that.
    other = known.state.by_urn.get(resource.deleted_with)
    if other is None or not (other.kind or is_kubernetes(other.type)):
        return False
    return _counts_as_deleted(known, other.urn) and other.uid not in resource.owner_uids


def _counts_as_deleted(known: Known, urn: str) -> bool:
    """Whether the engine has it among its deletions at the moment of the steps at hand."""
    is_root = urn in known.replaced_at_once or (known.at_once and urn in known.going)
    if is_root or known.at_once:
        return is_root and not known.run.legacy_engine
    # One that was deleted ahead of another has been struck off again, once it is recreated.
    return urn in known.going or (urn in known.replaced and urn not in known.deleted_first)


def during(known: Known, plan: Replacement) -> Known:
    return replace(known, going=known.going | {plan.old.urn}, at_once=plan.delete_first)


def outermost_first(resources: Iterable[Deployed]) -> list[Deployed]:
    """So that a Namespace is named once, with what it holds, before its claims are."""
    return sorted(resources, key=lambda r: (r.kind != NAMESPACE, r.kind != CRD))


def delete(known: Known, cause: Cause, entries: Iterable[Deployed]) -> Delete:
    going = outermost_first(r for r in entries if not _is_dropped(known, r))
    doomed = {r: known.settings_for(r) for r in going if not is_spared(known, r)}
    step = Delete(cause, doomed, tuple(patches.given_up(known, going)), _disowned(known, doomed))
    return replace(step, going=known.going.union(known.replaced))


def _disowned(known: Known, owners: Iterable[Deployed]) -> frozenset[Deployed]:
    """An update that drops an owner reference is over before the deletions that end the run."""

    def names(inputs: Props, uid: str) -> bool:
        references = get(inputs, "metadata", "ownerReferences")
        return holds(references, UNKNOWN) or uid in under(references, ("uid",))

    return frozenset(
        owned
        for owner in (() if known.at_once else owners)
        for owned in known.inventory.by_owner.get(owner.uid, ())
        if (new := known.proposals.get(owned.urn)) and owned.urn not in known.unchanged
        if names(owned.inputs, owner.uid) and not names(new.props, owner.uid)
    )


def for_replacement(
    known: Known, world: World, plan: Replacement, ahead: Sequence[Deployed] | None = None
) -> Delete:
    """Returns the deletions of a replacement.

    `ahead` is what the engine deletes before it, where its plan shows that. Else it is forecast.
    """
    old = plan.old
    known = during(known, plan)
    own, cause = _users(known, world, plan) if old.type == PROVIDER_TYPE else ([old], plan.cause)
    if ahead is None:
        cascades = plan.delete_first and old.urn not in known.deleted_first
        ahead = cascade.deleted_before(known, world, old) if cascades else []
    if old.is_patch and not plan.delete_first and plan.same_name:
        # Its successor is applied first.
        known = replace(known, applied={old.ref: [*known.applied.get(old.ref, ()), plan.new]})
    step = delete(known, cause, dict.fromkeys([*own, *ahead]))
    return replace(step, replacement=plan, dependents=tuple(ahead))


def _users(known: Known, world: World, plan: Replacement) -> tuple[list[Deployed], Cause]:
    """What a provider's replacement takes along, and why."""
    old, new = plan.old, plan.new
    users = known.inventory.dependents.get(old.urn, ())
    users = [r for r in users if known.state.provider_of(r) is old]
    if new.planned and not (isinstance(plan.cause, ProviderChanged) and new.urn == old.urn):
        # A plan has a step for each, and those that stay have been seen by now.
        return [r for r in users if r.urn not in known.continued], plan.cause
    if new.planned or plan.delete_first:
        return users, plan.cause
    cause = providers.for_users(known, world, old, new, plan.cause)
    return (users, cause) if cause else ([], plan.cause)
