"""What the engine deletes ahead of a delete-first replacement, without asking any policy."""

from ...model import paths
from ...model.kinds import PROVIDER_TYPE, RENDER_TO
from ...model.resources import Deployed
from ...model.values import get
from .diff import baseline, forcing_paths
from .known import Known
from .providers import CLUSTER_SETTINGS, IDENTIFIER
from .replacement import replacing_options


def deleted_before(known: Known, root: Deployed) -> list[Deployed]:
    going = {root.urn}
    found = []
    pending = [root]
    while pending:
        for dependent in known.inventory.dependents.get(pending.pop(0).urn, ()):
            if dependent.urn not in going and _follows(known, dependent, going):
                going.add(dependent.urn)
                found.append(dependent)
                pending.append(dependent)
    return found


def _follows(known: Known, resource: Deployed, going: set[str]) -> bool:
    if not resource.custom or resource.external or resource.pending_replacement:
        return False
    if not going.isdisjoint(replacing_options(known, resource)):
        return True
    # The engine passes over a resource that this run has already registered.
    if resource.urn in known.continued:
        return False
    return resource.provider_urn in going or any(
        _forces(known, resource, key)
        for key, urns in resource.property_dependencies.items()
        if key in resource.inputs and not going.isdisjoint(urns)
    )


def _forces(known: Known, resource: Deployed, key: str) -> bool:
    """The engine makes the whole top-level input unknown, and asks the provider for a diff."""
    if paths.covered((key,), resource.ignore_changes):
        return False
    if any(paths.parse(p)[:1] in ((key,), ("*",)) for p in resource.replace_on_changes):
        return True
    if resource.type == PROVIDER_TYPE:
        pinned = resource.inputs.get(IDENTIFIER) is not None
        return key == IDENTIFIER or (not pinned and key in (*CLUSTER_SETTINGS, RENDER_TO))
    if resource.kind is None:
        return True
    settings = known.state.settings_of(resource)
    view = baseline(resource)
    return any(
        path[0] == key
        and get(view, *path) is not None
        and not paths.covered(path, resource.ignore_changes)
        for path in forcing_paths(resource, resource.inputs, settings, known.run.env)
    )
