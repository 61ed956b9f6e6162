"""A state migration gives an entry a new URN. To a policy, that looks like a take-over.

The engine runs one for a component's descendants, when the component registers.
"""

from ...model.kinds import RELEASE, STACK_TYPE
from ...model.resources import Deployed, Proposed
from ...model.values import get, text_at
from ...model.world import Found, World
from . import managers
from .known import Known


def is_possible(known: Known, holder: Deployed) -> bool:
    parent = None if known.run.legacy_engine else known.state.by_urn.get(holder.parent)
    if parent is None or parent.type == STACK_TYPE:
        return False
    return parent.urn in known.continued or is_possible(known, parent)


def is_saved(world: World, holder: Deployed, new: Proposed) -> bool:
    """An update writes a migration to the state before it goes on."""
    now = world.state()
    entries = now.value.by_urn if isinstance(now, Found) else {}
    moved = entries.get(new.urn)
    return moved is not None and moved.id == holder.id and holder.urn not in entries


def shows_in(holder: Deployed, new: Proposed, outcome: Proposed) -> bool:
    """A preview writes nothing. There, a migrated resource is one that is not being created."""
    if holder.kind == RELEASE:
        return bool(text_at(outcome.props, "status", "status"))
    is_that_object = bool(holder.uid) and get(outcome.props, "metadata", "uid") == holder.uid
    # A create shows by its field manager, if it has fields to manage and no fixed manager.
    would_show = managers.is_managed(holder) and managers.would_show(new.props)
    return (
        is_that_object and would_show and not managers.is_new_in(holder, new.props, outcome.props)
    )
