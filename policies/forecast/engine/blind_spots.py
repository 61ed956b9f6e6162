"""Tells when a preview needs the engine's plan, because a policy is not shown enough.

A policy never sees these:

- a `replaceOnChanges`, `replaceWith`, `deletedWith` or `replacementTrigger` that the edit adds or
  changes;
- a `.get()`;
- whether a resource that is not Kubernetes, such as a cloud disk, is replaced.

The plan costs a second preview. So this module looks for signs of those in the result of the first.
It gives no verdict: a false sign costs only time.
"""

from collections.abc import Sequence

from ...model.differences import object_differences
from ...model.kinds import RELEASE, name_path
from ...model.resources import Deployed, Proposed
from ...model.values import UNKNOWN, holds, text_at
from . import managers
from .known import Known
from .masked import Outcomes, is_unsettled
from .result import outcomes_by_urn


def needs_plan(known: Known, results: Sequence[Proposed]) -> bool:
    """True if the engine may delete a guarded object in a way that the forecast has not seen."""
    if not known.run.preview:
        return False
    outcomes = outcomes_by_urn(known, results)
    if _may_have_become_a_read(known, results, outcomes):
        return True
    # The entries that the forecast takes to stay, by URN.
    staying = {
        urn: known.state.by_urn[urn]
        for urn in known.proposals
        if urn in outcomes and urn not in known.replaced and urn not in known.undecided
    }
    if any(_shows_a_create(known, old, outcomes[urn]) for urn, old in staying.items()):
        return True
    hiding = [old for old in staying.values() if _would_hide_a_create(known, old)]
    if any(old.trigger is not None or _has_new_inputs(known, old) for old in hiding):
        return True
    # The last to register has the most resources before it.
    return bool(hiding) and _follows_a_replacement(known, hiding[-1], outcomes)


def _may_have_become_a_read(known: Known, results: Sequence[Proposed], outcomes: Outcomes) -> bool:
    """True if a resource is missing from the result, as a `.get()` is, and is still referred to."""
    referred_to = {urn for result in results for urn in result.dependencies}
    referred_to.update(r.deleted_with for r in known.inventory.watched)
    for urn in referred_to.difference(outcomes):
        old = known.state.by_urn.get(urn)
        if old in known.inventory.watched and not old.external:
            return True
    return False


def _shows_a_create(known: Known, old: Deployed, outcome: Proposed) -> bool:
    """True if the result of a resource looks as if it were created again, and not updated."""
    # The replacement of a provider shows in its resources.
    if not old.custom or ":providers:" in old.type:
        return False
    if old.kind is None:
        return _may_be_replaced_by_its_provider(known, old, outcome)
    name = text_at(outcome.props, *name_path(old.kind))
    if name not in ("", old.ref.name):
        return True
    if old.kind == RELEASE:
        return _may_be_reinstalled(known, old, outcome)
    proposal = known.proposals.get(old.urn)
    if text_at(outcome.props, "metadata", "uid"):
        # The provider previews a create as a dry run on the live object, under a new field manager.
        declared = proposal.props if proposal else old.inputs
        views = (r.outputs for r in known.inventory.views(old))
        return managers.is_new_in(old, declared, outcome.props, *views)
    return bool(old.uid) and not _is_safe_without_a_dry_run(known, old)


def _may_be_replaced_by_its_provider(known: Known, old: Deployed, outcome: Proposed) -> bool:
    """True if another provider's resource changes, or no longer has a value that it had."""
    if _has_new_inputs(known, old) or is_unsettled(known, old.urn, outcome):
        return True
    # The result has no IDs. One that is unknown shows only in what uses it.
    users = (known.proposals.get(r.urn) for r in known.inventory.dependents.get(old.urn, ()))
    return any(user and holds(user.props, UNKNOWN) for user in users)


def _may_be_reinstalled(known: Known, old: Deployed, outcome: Proposed) -> bool:
    """True if a Release that keeps its name has a step that may be more than an upgrade.

    The provider previews an install as it does an upgrade, with an unknown status. But Helm fails
    a second install under one name, so that loses data only if the program asks to delete first.
    """
    if text_at(outcome.props, "status", "status"):
        return False
    new = known.proposals.get(old.urn)
    return new is None or bool(new.delete_before_replace) or not _has_new_inputs(known, old)


def _is_safe_without_a_dry_run(known: Known, old: Deployed) -> bool:
    """True for a change under client-side apply, unless the program asks to delete first.

    No step has a dry run there. A create fails on the object that exists, and loses nothing.
    """
    new = known.proposals.get(old.urn)
    if new is None or new.delete_before_replace:
        return False
    # An unchanged resource that has lost its UID may have been deleted ahead of a dependency.
    # Under `--refresh` the forecast does not know which resources are unchanged.
    if old.urn in known.unchanged or known.run.refresh:
        return False
    return not managers.applies_on_server(known, new.settings)


def _would_hide_a_create(known: Known, old: Deployed) -> bool:
    """True if a create of the object has the same result as an update, or as no step at all.

    A Namespace with only a name has no field manager, and a fixed field manager is never new.
    """
    if old.kind in (None, RELEASE) or not known.inventory.deletion_may_lose_data(old):
        return False
    return not managers.would_show(known.proposals[old.urn].props)


def _follows_a_replacement(known: Known, old: Deployed, outcomes: Outcomes) -> bool:
    """True if a resource that registered before `old` may be replaced.

    A new `replaceWith` or `deletedWith` would pass that on, and can name no later resource.
    """
    if known.run.replace:
        return True
    for urn in known.continued:
        if urn == old.urn:
            break
        if urn in known.replaced or urn in known.undecided:
            return True
        if urn in outcomes and _shows_a_create(known, known.state.by_urn[urn], outcomes[urn]):
            return True
    return False


def _has_new_inputs(known: Known, old: Deployed) -> bool:
    """True if an input has changed or is unknown. A secret that is still encrypted is skipped."""
    new = known.proposals.get(old.urn)
    if new is None:
        return False
    changes = object_differences(old, new.props, new.ignore_changes)
    return holds(new.props, UNKNOWN) or any(not change.sealed for change in changes)
