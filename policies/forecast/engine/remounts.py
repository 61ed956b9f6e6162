"""Workloads and operators' resources that may start again without their data.

Their inputs say all that matters, so no plugin is asked. An update judges each before its step.
A preview waits for its result, which shows what has left the program and what is still unknown.
"""

from collections.abc import Container
from dataclasses import replace

from ...model.changes import Change, KubeObject, Remount, Succession, object_of, successor_of
from ...model.kinds import is_auto_named, name_path
from ...model.mounts import WORKLOADS
from ...model.resources import Entry, Proposed
from ...model.urn import name_of
from ...model.values import put
from ...model.world import World
from .hidden_unknowns import Results, restore_unknown_namespace
from .progress import Progress


def in_update(progress: Progress, new: Proposed, *, is_replaced: bool) -> list[Remount]:
    """Returns the remount of one resource, if its entry uses claims."""
    old = progress.state.match(new)
    if old is None or not progress.may_remount(old, new):
        return []
    return _remount_of_itself(progress, old, new, is_replaced=is_replaced)


def in_preview_result(
    progress: Progress, world: World, results: Results, removed: Container[str]
) -> list[Change]:
    """Returns the remounts of a whole preview. `removed` has the URNs that left the program."""
    state = progress.state
    changes: list[Change] = []
    for urn, resource in progress.remaining_claim_users.items():
        new = restore_unknown_namespace(state, world, resource, results)
        old = state.by_urn[urn]
        # The preview may show a new generated name, which the update gives it only if it does
        # replace it. That replacement has a finding of its own.
        if urn in progress.undecided and is_auto_named(new.urn, new.props):
            new = _with_name(new, old.ref.name)
        changes += _remount_of_itself(progress, old, new, is_replaced=urn in progress.replaced)

    leaving = [entry for entry in progress.inventory.claim_users if entry.urn in removed]
    if leaving and progress.new_claim_users:
        joining = [
            restore_unknown_namespace(state, world, n, results) for n in progress.new_claim_users
        ]
        objects = [_as_declared(progress, entry) for entry in leaving]
        changes.append(Succession(tuple(objects), tuple(joining)))
    return changes


def _remount_of_itself(
    progress: Progress, old: Entry, new: Proposed, *, is_replaced: bool
) -> list[Remount]:
    """Returns the remount of a resource that is its own successor."""
    # A policy is shown the old generated name, though a replacement gets a new one.
    if is_replaced and is_auto_named(new.urn, new.props):
        new = _with_name(new, f"{name_of(new.urn)}-*")
    successor = successor_of(new, old.ref.namespace)
    # A Patch that now names another workload does not put that in the first one's place.
    if old.is_patch and successor.ref != old.ref:
        return []
    return [Remount(_as_declared(progress, old), (successor,))]


def _with_name(new: Proposed, name: str) -> Proposed:
    return replace(new, load=lambda: put(new.props, name_path(new.kind), name))


def _as_declared(progress: Progress, entry: Entry) -> KubeObject:
    """Returns an entry's object. A workload is taken as it was declared, as its successor is."""
    item = object_of(entry, progress.provider_config_for(entry))
    if entry.kind in WORKLOADS:
        return replace(item, last_known=entry.inputs)
    return item
