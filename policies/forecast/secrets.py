"""Whether a verdict on this stack can depend on a value that the state holds encrypted."""

from ..model.kinds import CLAIM, PROVIDER_TYPE, RELEASE, STATEFUL_SET
from ..model.resources import Deployed
from ..model.values import SEALED, Path, get, holds
from . import claims, statefulsets
from .diff import forcing_paths
from .inventory import Inventory
from .providers import IDENTITY_SETTINGS

_ALSO_READ = {CLAIM: claims.PATHS_READ, STATEFUL_SET: statefulsets.PATHS_READ}


def needs_secrets(inventory: Inventory) -> bool:
    return any(
        holds(get(side, *path), SEALED)
        for resource in inventory.watched
        for path in paths_read(inventory, resource)
        for side in (
            (resource.inputs,) if resource.kind == RELEASE else (resource.inputs, resource.outputs)
        )
    )


def paths_read(inventory: Inventory, resource: Deployed) -> tuple[Path, ...]:
    if resource.type == PROVIDER_TYPE:
        return tuple((setting,) for setting in IDENTITY_SETTINGS)
    if resource.kind is None:
        return ()
    if resource.kind == RELEASE:
        return ((),) if inventory.is_guarded(resource) else ()
    if resource.replace_on_changes:
        return ((),)
    return forcing_paths(resource, {}, {}, {}) + _ALSO_READ.get(resource.kind, ())
