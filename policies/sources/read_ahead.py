"""Reads objects of the state in parallel, before the forecast asks for them.

The engine shows the pack one resource at a time, and a read takes two round trips. Provider: `Read`
in await.go. So 50 changed claims would take 20 s at 200 ms a request, if each waited for the last.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..model.answers import Found
from ..model.kinds import CONFIG_MAP, NAMESPACE, Kind, ObjectRef, is_custom
from ..model.resources import Entry, State
from ..model.values import Props, text_at
from . import questions
from .plugin import PendingRead, Plugin, PluginError

# A batch takes 100 requests. By default the plugin sends 120 at once, and 50 a second after that.
# Provider: `kubeClientSettings` in `Configure`, in provider.go.
BATCH_SIZE = 50


class Group(NamedTuple):
    """What the entries of one batch have in common."""

    provider: str
    api_version: str
    kind: Kind


def _group_of(entry: Entry) -> Group:
    return Group(entry.provider, text_at(entry.outputs, "apiVersion"), entry.ref.kind)


class UnjudgedEntries:
    """The entries that the pack has yet to judge in this run, and whose objects may hold data."""

    def __init__(self, state: State, guarded: frozenset[Kind]) -> None:
        self._state = state
        self._guarded = guarded
        self._judged_urns: set[str] = set()
        # Once this is True, the entries that are still unjudged were removed from the program.
        self.program_has_ended = False

    def __contains__(self, entry: Entry) -> bool:
        return entry.urn not in self._judged_urns

    def mark_judged(self, urns: Iterable[str]) -> None:
        self._judged_urns.update(urns)

    def group_with(self, ref: ObjectRef) -> Group | None:
        """Returns the group of the unjudged entry for an object, if there is such an entry."""
        for entry in self._by_ref.get(ref, []):
            if entry in self:
                return _group_of(entry)
        return None

    def in_group(self, group: Group) -> list[Entry]:
        return [entry for entry in self._by_group[group] if entry in self]

    # The indexes are built at the first read, so that an unchanged stack does not pay for them.
    @cached_property
    def _by_ref(self) -> dict[ObjectRef, list[Entry]]:
        by_ref = defaultdict(list)
        for entry in self._state.resources:
            if self._may_hold_data(entry):
                by_ref[entry.ref].append(entry)
        return by_ref

    @cached_property
    def _by_group(self) -> dict[Group, list[Entry]]:
        by_group = defaultdict(list)
        for entry in self._state.resources:
            if self._may_hold_data(entry):
                by_group[_group_of(entry)].append(entry)
        return by_group

    def _may_hold_data(self, entry: Entry) -> bool:
        if entry.external or entry.is_patch:
            return False
        return entry.kind in self._guarded or entry.kind == CONFIG_MAP or is_custom(entry.kind)


@dataclass(repr=False)
class _GroupStats:
    """How reading ahead has gone for one group."""

    # These are the entries that no batch has taken yet, in the order of the state.
    waiting: deque[Entry]
    single_reads: int = 0
    started: int = 0
    used: int = 0
    has_failed: bool = False


class ReadAhead:
    """The reads that were started ahead in one cluster.

    Each is the very call that a single read makes, so it needs no other permission and gives the
    same answer.
    """

    def __init__(self, plugin: Plugin, unjudged: UnjudgedEntries) -> None:
        self._plugin = plugin
        self._unjudged = unjudged
        self._stats: dict[Group, _GroupStats] = {}
        # The keys of these three are an API version and an object.
        self._requested: set[tuple[str, ObjectRef]] = set()
        self._pending: dict[tuple[str, ObjectRef], PendingRead] = {}
        self._started_for: dict[tuple[str, ObjectRef], _GroupStats] = {}

    def take(self, api_version: str, ref: ObjectRef) -> Found[Props | None] | None:
        """Returns the answer of the read that was started for an object, once it is there.

        Returns None if no read was started, or if it has failed. The caller then reads the object.
        """
        pending = self._pending.pop((api_version, ref), None)
        if pending is None:
            return None
        stats = self._started_for.pop((api_version, ref), None)
        try:
            answer = pending.result()
        except PluginError:
            if stats:
                stats.has_failed = True
            return None
        if stats:
            stats.used += 1
        return Found(answer)

    def before_single_read(self, api_version: str, ref: ObjectRef) -> None:
        """Notes that an object is about to be read, and may start a batch of others like it."""
        self._requested.add((api_version, ref))
        group = self._unjudged.group_with(ref)
        if group is None or group.api_version != api_version:
            return
        if group not in self._stats:
            self._stats[group] = _GroupStats(deque(self._unjudged.in_group(group)))
        stats = self._stats[group]
        stats.single_reads += 1
        if not self._is_worth_a_batch(stats):
            return

        batch = self._next_batch(api_version, stats)
        for other in batch:
            self._start(api_version, other)
            self._started_for[api_version, other] = stats
        stats.started += len(batch)
        if batch and self._unjudged.program_has_ended:
            self._start_namespaces([ref, *batch])

    def _is_worth_a_batch(self, stats: _GroupStats) -> bool:
        """True if the rest of a group is likely to be asked for.

        One changed object says nothing about the others, but two do. Removed objects are known to
        be needed. After the first batch, half of what was read ahead must have been used.
        """
        if stats.has_failed or stats.used < stats.started / 2:
            return False
        return stats.single_reads >= 2 or self._unjudged.program_has_ended

    def _next_batch(self, api_version: str, stats: _GroupStats) -> list[ObjectRef]:
        batch: list[ObjectRef] = []
        while stats.waiting and len(batch) < BATCH_SIZE:
            entry = stats.waiting.popleft()
            if entry in self._unjudged and (api_version, entry.ref) not in self._requested:
                batch.append(entry.ref)
        return batch

    def _start_namespaces(self, removed: list[ObjectRef]) -> None:
        """Starts to read the Namespaces of removed objects, which show whether the lock is on."""
        for ref in removed:
            if ref.namespace:
                self._start("v1", ObjectRef(NAMESPACE, "", ref.namespace))

    def _start(self, api_version: str, ref: ObjectRef) -> None:
        if (api_version, ref) not in self._requested:
            self._requested.add((api_version, ref))
            pending = questions.start_reading_object(self._plugin, api_version, ref)
            self._pending[api_version, ref] = pending
