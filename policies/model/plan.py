"""What a whole preview shows: the engine's own plan, and what the update needs to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .resources import PlannedStep
from .values import Props


@dataclass(frozen=True)
class EnginePlan:
    """The steps of a preview that can lose data. Each URN is that of an entry in the state."""

    replaced: Mapping[str, PlannedStep] = field(default_factory=dict)
    # The entries that are deleted before their replacement is created, in the engine's order.
    deleted_first: tuple[str, ...] = ()
    # The entries that are deleted, and not replaced.
    deleted: frozenset[str] = frozenset()
    # The ID that each `.get()` reads. An entry that becomes a read of its own ID keeps its object.
    read: Mapping[str, str] = field(default_factory=dict)
    # The keys that Charts have rendered in another preview of the same program, by URN and name.
    # A key that differs between two previews is drawn at random.
    second_render: Mapping[str, Props] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class PreviewNotes:
    """What a preview tells its update, which cannot find these out for itself."""

    # The replacements that the engine plans only because an input is unknown, by URN.
    replaced_if_changed: Mapping[str, PlannedStep] = field(default_factory=dict)
    # The entries that the program no longer has, and whose removal loses nothing.
    harmless_removals: frozenset[str] = frozenset()
    # The ID of each finding that has one, with a digest of its outcome and its resource. After a
    # loss, the cluster no longer shows what the ID was made from.
    approval_ids: Mapping[str, str] = field(default_factory=dict)
    # Digests of the claims that `abandoned-data` and `no-lost-keys` leave to another finding.
    reported_claims: frozenset[str] = frozenset()
