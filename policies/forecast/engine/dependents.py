"""What the engine deletes ahead of a delete-first replacement, without asking any policy.

Pulumi: `calculateDependentReplacements` in step_generator.go.
"""

from collections import deque
from collections.abc import Callable

from ...model import paths
from ...model.answers import Unreadable
from ...model.inventory import Inventory
from ...model.kinds import PROVIDER_TYPE
from ...model.resources import Entry, Proposed
from ...model.values import UNKNOWN
from ...model.world import World
from .diff import after_refresh, compare
from .progress import Progress
from .replacement import replacing_options


def deleted_ahead(progress: Progress, world: World, root: Entry) -> list[Entry]:
    """Returns the watched entries that the engine deletes before it deletes `root`."""
    return follow_dependents(
        progress.inventory,
        root,
        lambda entry, urns: _is_deleted_ahead(progress, world, entry, urns),
    )


def follow_dependents(
    inventory: Inventory, root: Entry, is_deleted: Callable[[Entry, set[str]], bool]
) -> list[Entry]:
    """Returns the dependents of `root`, direct or not, for which `is_deleted` holds.

    `is_deleted` gets a dependent, and the URNs of all that has been found so far.
    """
    found = []
    urns = {root.urn}
    pending = deque([root])
    while pending:
        for dependent in inventory.dependents.get(pending.popleft().urn, ()):
            if dependent.urn not in urns and is_deleted(dependent, urns):
                urns.add(dependent.urn)
                found.append(dependent)
                pending.append(dependent)
    return found


def _is_deleted_ahead(progress: Progress, world: World, entry: Entry, deleted: set[str]) -> bool:
    """True if the engine deletes an entry because it depends on one of the `deleted` URNs."""
    if not entry.custom or entry.external or entry.pending_replacement:
        return False
    if not deleted.isdisjoint(replacing_options(progress.run, entry)):
        return True
    # Without such an option, the engine skips a resource that has already registered in this run.
    if entry.urn in progress.registered:
        return False
    if entry.provider_urn in deleted:
        return True
    affected_inputs = [
        name
        for name, sources in entry.property_dependencies.items()
        if name in entry.inputs and not deleted.isdisjoint(sources)
    ]
    return bool(affected_inputs) and _is_replaced_if_unknown(
        progress, world, entry, affected_inputs
    )


def _is_replaced_if_unknown(
    progress: Progress, world: World, entry: Entry, input_names: list[str]
) -> bool:
    """True if the provider would replace an entry, were these top-level inputs unknown.

    That is how the engine finds out whether a dependent must go. If the provider cannot be asked,
    the entry counts as replaced.
    """
    if entry.kind is None and entry.type != PROVIDER_TYPE:
        return not all(paths.covered((name,), entry.ignore_changes) for name in input_names)
    refreshed = after_refresh(progress, world, entry) or entry
    inputs = {**refreshed.inputs, **dict.fromkeys(input_names, UNKNOWN)}
    provider_config = progress.provider_config_for(entry)
    with_unknowns = Proposed(
        urn=entry.urn,
        type=entry.type,
        load=lambda: inputs,
        provider=Proposed(entry.provider_urn, PROVIDER_TYPE, lambda: provider_config),
        ignore_changes=entry.ignore_changes,
    )
    diff = compare(world, refreshed, with_unknowns)
    if isinstance(diff, Unreadable) or diff.replaces:
        return True
    return any(paths.covered(change.path, entry.replace_on_changes) for change in diff.changed)
