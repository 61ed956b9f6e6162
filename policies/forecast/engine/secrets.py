"""Whether a verdict on this stack can depend on a value that the state holds encrypted."""

from ...model.inventory import Inventory
from ...model.kinds import PROVIDER_TYPE, RELEASE
from ...model.resources import Deployed
from ...model.values import SEALED, Path, get, holds
from .diff import forcing_paths
from .providers import IDENTITY_SETTINGS


def needs_secrets(inventory: Inventory) -> bool:
    return any(
        holds(get(side, *path), SEALED)
        for r in inventory.watched
        for path in paths_read(inventory, r)
        for side in ((r.inputs,) if r.kind == RELEASE else (r.inputs, r.outputs))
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
    return forcing_paths(resource, {}, {}, {}) + inventory.paths_read(resource.kind)
