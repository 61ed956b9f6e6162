"""What the engine deletes ahead of a delete-first replacement, without asking any policy."""

from ...model import paths
from ...model.kinds import PROVIDER_TYPE
from ...model.resources import Deployed, Proposed
from ...model.values import UNKNOWN
from ...model.world import Found, Unreadable, World
from .diff import Compared, compare
from .known import Known
from .refresh import as_compared
from .replacement import replacing_options


def deleted_before(known: Known, world: World, root: Deployed) -> list[Deployed]:
    going = {root.urn}
    found = []
    pending = [root]
    while pending:
        for dependent in known.inventory.dependents.get(pending.pop(0).urn, ()):
            if dependent.urn not in going and _follows(known, world, dependent, going):
                going.add(dependent.urn)
                found.append(dependent)
                pending.append(dependent)
    return found


def _follows(known: Known, world: World, resource: Deployed, going: set[str]) -> bool:
    if not resource.custom or resource.external or resource.pending_replacement:
        return False
    if not going.isdisjoint(replacing_options(known, resource)):
        return True
    # The engine passes over a resource that this run has already registered.
    if resource.urn in known.continued:
        return False
    sources = resource.property_dependencies.items()
    keys = [key for key, urns in sources if key in resource.inputs and not going.isdisjoint(urns)]
    if resource.provider_urn in going:
        return True
    return bool(keys) and _may_be_replaced(known, world, resource, keys)


def _may_be_replaced(known: Known, world: World, resource: Deployed, keys: list[str]) -> bool:
    """The engine makes those whole inputs unknown, and asks the provider for a diff."""
    if resource.kind is None and resource.type != PROVIDER_TYPE:
        return not all(paths.covered((key,), resource.ignore_changes) for key in keys)
    answer = as_compared(known, world, resource)
    seen = answer.value if isinstance(answer, Found) else resource
    asked = Proposed(
        resource.urn,
        resource.type,
        lambda: {**seen.inputs, **dict.fromkeys(keys, UNKNOWN)},
        Proposed(resource.provider_urn, PROVIDER_TYPE, lambda: known.settings_for(resource)),
        ignore_changes=resource.ignore_changes,
    )
    match compare(world, seen, asked):
        case Compared(changed, replaces):
            triggers = resource.replace_on_changes
            return bool(replaces) or any(paths.covered(d.path, triggers) for d in changed)
        case Unreadable():
            return True
