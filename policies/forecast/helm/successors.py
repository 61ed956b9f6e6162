"""Pairs what uses claims today with what will run in its place, inside a Release or outside."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.answers import Found, RenderRequest
from ...model.changes import KubeObject, Remount, Succession, Successor, successor_of
from ...model.inventory import Inventory
from ...model.kinds import RELEASE, is_custom
from ...model.mounts import WORKLOADS, likenesses, mounts_a_claim
from ...model.resources import Proposed
from ...model.values import UNKNOWN, Props, get, has_unknown, map_at
from ...model.world import World
from .release import Release


def remounts_of_upgrade(
    release: Release, deployed: Sequence[Props], rendered: Iterable[Props]
) -> list[Remount]:
    """Returns a remount for each object of a release that uses claims, and has a successor.

    That is the object itself if the chart still renders it, and else a like one that is new.
    """
    deployed_refs = release.by_ref(deployed).keys()
    after = {successor.ref: successor for successor in _as_successors(release, rendered)}
    added = [successor for ref, successor in after.items() if ref not in deployed_refs]
    remounts = []
    for old in _claim_users(release, deployed):
        if old.ref in after:
            remounts.append(Remount(old, (after[old.ref],)))
        else:
            remounts += _pair_up([old], added)
    return remounts


def remounts_of_reinstall(
    old: Release, deployed: Iterable[Props], new: Release, rendered: Iterable[Props]
) -> list[Remount]:
    """Returns the remounts when a Release is replaced, and the new one renders `rendered`."""
    return _pair_up(_claim_users(old, deployed), _as_successors(new, rendered))


def remounts_of_succession(
    inventory: Inventory, world: World, succession: Succession
) -> list[Remount]:
    """Returns a remount for each object that leaves the program while a like one joins it."""
    leaving: list[KubeObject] = []
    for item in succession.leaving:
        if item.ref.kind == RELEASE:
            release = Release.of_object(inventory, world, item)
            leaving += _claim_users(release, release.deployed_objects())
        else:
            leaving.append(item)
    if not leaving:
        return []

    joining: list[Successor] = []
    for new in succession.joining:
        if new.kind == RELEASE:
            joining += _objects_of_new_release(inventory, world, new, leaving)
        elif not new.is_patch:
            joining.append(successor_of(new, default_namespace=""))
    return [replace(remount, is_for_preview_only=True) for remount in _pair_up(leaving, joining)]


def _pair_up(leaving: Iterable[KubeObject], joining: Sequence[Successor]) -> list[Remount]:
    """Returns a remount for each of `leaving` that is like one or more of `joining`."""
    candidates = [(successor, likenesses(successor.manifest)) for successor in joining]
    remounts = []
    for old in leaving:
        own = likenesses(old.last_known)
        alike = [_beside(old, each) for each, its in candidates if not own.isdisjoint(its)]
        if alike:
            remounts.append(Remount(old, tuple(alike)))
    return remounts


def _beside(old: KubeObject, successor: Successor) -> Successor:
    """Returns the successor. If its namespace is not filled in yet, it gets that of `old`."""
    if successor.ref.namespace:
        return successor
    return replace(successor, ref=replace(successor.ref, namespace=old.ref.namespace))


def _claim_users(release: Release, objects: Iterable[Props]) -> list[KubeObject]:
    """Returns those of a release's objects that mount claims, or have an operator make some."""
    found = []
    for ref, manifest in release.by_ref(objects).items():
        is_operated = is_custom(ref.kind) and release.inventory.holds_data(ref.kind, manifest)
        if is_operated or (ref.kind in WORKLOADS and mounts_a_claim(manifest)):
            found.append(release.part(ref, manifest))
    return found


def _as_successors(release: Release, rendered: Iterable[Props]) -> list[Successor]:
    objects = release.by_ref(rendered)
    return [Successor(manifest, ref, release.provider_config) for ref, manifest in objects.items()]


def _objects_of_new_release(
    inventory: Inventory, world: World, new: Proposed, leaving: Iterable[KubeObject]
) -> list[Successor]:
    """Returns what a new Release renders. If it cannot be rendered, a guess from `leaving`."""
    if new.is_configured and not has_unknown(new.props):
        request = RenderRequest(new.props, map_at(new.props, "values"))
        answer = world.render(new.provider_config, request)
        if isinstance(answer, Found):
            return _as_successors(Release.of_new(inventory, world, new), answer.value.objects)
    # The same chart will have the same workloads. What they mount cannot be told.
    guesses = []
    for old in leaving:
        if old.declared_by and get(old.declared_by.inputs, "chart") == get(new.props, "chart"):
            manifest = {**old.last_known, "spec": UNKNOWN}
            guesses.append(Successor(manifest, old.ref, new.provider_config))
    return guesses
