"""What the engine itself plans to delete, as a whole preview shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .resources import Planned


@dataclass(frozen=True)
class EnginePlan:
    """The steps of a preview that can lose data. Each URN is that of an entry in the state."""

    replaced: Mapping[str, Planned] = field(default_factory=dict)
    # The entries that are deleted before their replacement is created, in the engine's order.
    deleted_first: tuple[str, ...] = ()
    # The entries that are deleted, and not replaced.
    deleted: frozenset[str] = frozenset()
    # The entries that become a `.get()` of their own object. The engine leaves that object alone.
    read: frozenset[str] = frozenset()
