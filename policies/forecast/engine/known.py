"""What a run has learned: the state, the flags, and what its earlier steps have settled."""

from collections.abc import Iterable
from dataclasses import field, replace
from functools import partial

from ...model.causes import Cascade, Cause, NotKnown
from ...model.effects import Unread
from ...model.frozen import dataclass
from ...model.inventory import Inventory
from ...model.kinds import Kind, ObjectRef
from ...model.plan import PreviewNotes
from ...model.resources import Deployed, Planned, Proposed, State
from ...model.run import Run
from ...model.steps import Patch, Step, Update
from ...model.urn import name_of
from ...model.values import UNKNOWN, Props, Value, holds
from .targets import Targets


@dataclass(frozen=True)
class Held:
    """Steps that wait for the result of a preview, which shows whether an input is unknown."""

    key: str
    if_known: tuple[Step | Unread, ...]
    if_unknown: tuple[Step, ...] = ()
    # The old values that the input has lost.
    missing: Value = field(default=None, repr=False)


@dataclass(frozen=True)
class Decision:
    """The engine's, on one resource."""

    steps: tuple[Step | Unread, ...] = ()
    # Why the resource is replaced, if it is.
    cause: Cause | None = None
    # What is deleted ahead of it, and whether it is itself deleted first.
    deleted_first: tuple[Deployed, ...] = ()
    deletes_first: bool = False
    unchanged: bool = False
    uncompared: bool = False
    held: Held | None = None
    # Where a value that is still encrypted hides whether it is replaced: the steps if it were.
    at_worst: tuple[Step, ...] = ()
    # The URN that a state migration has taken it from, or, until a preview's result, may have.
    migrated: str = ""
    maybe_migrated: str = ""


@dataclass(frozen=True)
class Known:
    """Keys are URNs of the state. Only the methods that learn write."""

    inventory: Inventory
    run: Run
    targets: Targets
    continued: dict[str, str] = field(default_factory=dict)
    replaced: dict[str, Cause] = field(default_factory=dict)
    deleted_first: set[str] = field(default_factory=set)
    # The replaced that are deleted first, by their own step and not ahead of another's.
    replaced_at_once: set[str] = field(default_factory=set)
    undecided: dict[str, NotKnown] = field(default_factory=dict)
    unchanged: set[str] = field(default_factory=set)
    # The entries that the provider plugin could not compare with their new inputs.
    uncompared: set[str] = field(default_factory=set)
    proposals: dict[str, Proposed] = field(default_factory=dict)
    held: dict[str, Held] = field(default_factory=dict)
    maybe_migrated: dict[str, Proposed] = field(default_factory=dict)
    # In an update: the replacements that its preview planned only because an input was unknown.
    replaced_if_changed: dict[str, Planned] = field(default_factory=dict)
    # In an update: the removals in which its preview has found nothing to lose.
    harmless_removals: set[str] = field(default_factory=set)
    # The kinds of which an object may be created.
    created: set[Kind | None] = field(default_factory=set)
    # What has been applied to each object, in order. For a Release, that object's manifest.
    applied: dict[ObjectRef, list[Proposed]] = field(default_factory=dict)
    # Those that go in the steps at hand.
    going: frozenset[str] = frozenset()
    # Those steps are taken now, and not among the deletions that end the run.
    at_once: bool = False

    @property
    def state(self) -> State:
        return self.inventory.state

    def settings_for(self, resource: Deployed) -> Props:
        """The provider settings that reach the object: the new ones, whose token may be fresher."""
        old, new = self.state.provider_of(resource), self.proposals.get(resource.provider_urn)
        # By this run, or by one that failed before it had moved the resource.
        is_replaced = resource.provider_urn in self.replaced or (old and old.pending_delete)
        if new and not (is_replaced or holds(new.props, UNKNOWN)):
            return new.props
        return self.state.settings_of(resource)

    def learn_from_preview(self, notes: PreviewNotes) -> None:
        self.replaced_if_changed.update(notes.replaced_if_changed)
        self.harmless_removals.update(notes.harmless_removals)

    def learn_from_helm(self, new: Proposed, edits: Iterable[tuple[ObjectRef, Props]]) -> None:
        for ref, manifest in edits:
            applied = replace(new, load=partial(dict, manifest), ignore_changes=())
            self.applied.setdefault(ref, []).append(applied)

    def learn(self, new: Proposed, decision: Decision) -> None:
        """Notes what the engine does with one resource, for those that register after it."""
        for step in decision.steps:
            if isinstance(step, Update | Patch):
                target = step.target if isinstance(step, Patch) else step.old.ref
                self.applied.setdefault(target, []).append(new)
        if decision.maybe_migrated:
            self.maybe_migrated[decision.maybe_migrated] = new
        old = self.state.match(new) or self.state.by_urn.get(decision.migrated)
        if old is None or decision.cause or old not in self.inventory.watched:
            self.created.add(new.kind)
        if old is None:
            return
        self.continued[old.urn] = new.urn
        if old in self.inventory.watched:
            self.proposals[old.urn] = new
        if decision.unchanged:
            self.unchanged.add(old.urn)
        if decision.uncompared:
            self.uncompared.add(old.urn)
        if decision.held:
            self.held[old.urn] = decision.held
        self._learn_replacement(old, decision)

    def _learn_replacement(self, old: Deployed, decision: Decision) -> None:
        """Notes whether `old` is replaced, and what is deleted ahead of it."""
        dependents = [r.urn for r in decision.deleted_first]
        self.deleted_first.update(dependents)
        if isinstance(decision.cause, NotKnown):
            self.undecided.update(dict.fromkeys([old.urn, *dependents], decision.cause))
        elif decision.cause:
            self.replaced[old.urn] = decision.cause
            if decision.deletes_first and old.urn not in self.deleted_first:
                self.replaced_at_once.add(old.urn)
            cascade = Cascade(f'"{name_of(old.urn)}"', decision.cause)
            self.replaced.update(dict.fromkeys(dependents, cascade))


def at_the_start(inventory: Inventory, run: Run) -> Known:
    return Known(inventory, run, Targets(inventory.state, run))
