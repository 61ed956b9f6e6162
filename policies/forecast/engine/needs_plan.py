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
from ...model.kinds import RELEASE, is_provider, name_path
from ...model.resources import Entry, Proposed
from ...model.values import has_unknown, text_at
from . import field_managers
from .hidden_unknowns import Results, has_unknown_outputs
from .progress import Progress
from .result import results_by_urn


def needs_plan(progress: Progress, resources: Sequence[Proposed]) -> bool:
    """True if the engine may delete a guarded object in a way that the forecast has not seen."""
    if not progress.run.preview:
        return False
    results = results_by_urn(progress, resources)
    if _may_have_become_a_read(progress, resources, results):
        return True
    # The entries that the forecast takes to stay, by URN.
    staying = {
        urn: progress.state.by_urn[urn]
        for urn in progress.proposals
        if urn in results and not progress.may_be_replaced(urn)
    }
    if any(_shows_a_create(progress, old, results[urn]) for urn, old in staying.items()):
        return True
    # For some objects the result would look the same after a replacement.
    hiding = [old for old in staying.values() if _would_hide_a_create(progress, old)]
    if any(old.trigger is not None or _has_new_inputs(progress, old) for old in hiding):
        return True
    # It is enough to ask about the last to register, since it has all the others before it.
    return bool(hiding) and _follows_a_replacement(progress, hiding[-1], results)


def _may_have_become_a_read(
    progress: Progress, resources: Sequence[Proposed], results: Results
) -> bool:
    """True if a resource is missing from the result, as a `.get()` is, and is still referred to."""
    referred_to = {urn for resource in resources for urn in resource.dependencies}
    referred_to.update(entry.deleted_with for entry in progress.inventory.watched)
    for urn in referred_to.difference(results):
        old = progress.state.by_urn.get(urn)
        if old in progress.inventory.watched and not old.external:
            return True
    return False


def _shows_a_create(progress: Progress, old: Entry, result: Proposed) -> bool:
    """True if the result of a resource looks as if it were created again, and not updated."""
    # The replacement of a provider shows in its resources.
    if not old.custom or is_provider(old.type):
        return False
    if old.kind is None:
        return _may_be_replaced_by_its_provider(progress, old, result)
    name = text_at(result.props, *name_path(old.kind))
    if name not in ("", old.ref.name):
        return True
    if old.kind == RELEASE:
        return _may_be_reinstalled(progress, old, result)
    proposal = progress.proposals.get(old.urn)
    if text_at(result.props, "metadata", "uid"):
        # The provider previews a create as a dry run on the live object, under a new field manager.
        declared = proposal.props if proposal else old.inputs
        entries = progress.inventory.with_patches(old)
        return field_managers.shows_a_create(entries, declared, result.props)
    return bool(old.uid) and not _is_safe_without_a_dry_run(progress, old)


def _may_be_replaced_by_its_provider(progress: Progress, old: Entry, result: Proposed) -> bool:
    """True if another provider's resource changes, or no longer has a value that it had."""
    if _has_new_inputs(progress, old) or has_unknown_outputs(progress.state, result):
        return True
    # The result has no IDs. One that is unknown shows only in what uses it.
    for dependent in progress.inventory.dependents.get(old.urn, ()):
        proposal = progress.proposals.get(dependent.urn)
        if proposal and has_unknown(proposal.props):
            return True
    return False


def _may_be_reinstalled(progress: Progress, old: Entry, result: Proposed) -> bool:
    """True if a Release that keeps its name has a step that may be more than an upgrade.

    The provider previews an install as it does an upgrade, with an unknown status. But Helm fails
    a second install under one name, so that loses data only if the program asks to delete first.
    """
    if text_at(result.props, "status", "status"):
        return False
    new = progress.proposals.get(old.urn)
    return new is None or bool(new.delete_before_replace) or not _has_new_inputs(progress, old)


def _is_safe_without_a_dry_run(progress: Progress, old: Entry) -> bool:
    """True for a change under client-side apply, unless the program asks to delete first.

    No step has a dry run there. A create fails on the object that exists, and loses nothing.
    """
    new = progress.proposals.get(old.urn)
    if new is None or new.delete_before_replace:
        return False
    # An unchanged resource that has lost its UID may have been deleted ahead of a dependency.
    # Under `--refresh` the forecast does not know which resources are unchanged.
    if progress.is_unchanged(old.urn) or progress.run.refresh:
        return False
    return not field_managers.uses_server_side_apply(progress.run, new.provider_config)


def _would_hide_a_create(progress: Progress, old: Entry) -> bool:
    """True if a create of the object has the same result as an update, or as no step at all.

    A Namespace with only a name has no field manager, and a fixed field manager is never new.
    """
    if old.kind in (None, RELEASE) or not progress.inventory.deletion_may_lose_data(old):
        return False
    return not field_managers.create_would_show(progress.proposals[old.urn].props)


def _follows_a_replacement(progress: Progress, old: Entry, results: Results) -> bool:
    """True if a resource that registered before `old` may be replaced.

    A new `replaceWith` or `deletedWith` would pass that on, and can name no later resource.
    """
    if progress.run.replace:
        return True
    for urn in progress.registered:
        if urn == old.urn:
            break
        if progress.may_be_replaced(urn):
            return True
        if urn in results and _shows_a_create(progress, progress.state.by_urn[urn], results[urn]):
            return True
    return False


def _has_new_inputs(progress: Progress, old: Entry) -> bool:
    """True if an input has changed or is unknown. A secret that is still encrypted is skipped."""
    new = progress.proposals.get(old.urn)
    if new is None:
        return False
    changes = object_differences(old, new.props, new.ignore_changes)
    return has_unknown(new.props) or any(not change.is_encrypted for change in changes)
