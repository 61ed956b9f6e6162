"""Whether a verdict on this stack can depend on a value that the state holds encrypted."""

from ...model.inventory import Inventory
from ...model.kinds import PROVIDER_TYPE
from ...model.mounts import mounts_of
from ...model.values import SEALED, holds


def needs_secrets(inventory: Inventory) -> bool:
    """Without them, nothing proves that an entry is unchanged."""
    ours = [r for r in inventory.watched if r.kind or r.type == PROVIDER_TYPE]
    # The claims of one that a failed update has deleted may be waiting for it.
    ours += (
        r for r in inventory.state.resources if r.pending_replacement and r.kind in inventory.kinds
    )
    hides_a_mount = any(mounts_of(r.inputs) is None for r in inventory.mounting)
    return hides_a_mount or any(holds([r.inputs, r.outputs], SEALED) for r in ours)
