"""What goes when the engine deletes one entry of the state."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model.effects import Stake
from ..model.kinds import CRD, NAMESPACE, RELEASE, STATEFUL_SET, Kind, is_kubernetes
from ..model.resources import Deployed
from ..model.values import text_at
from . import releases, statefulsets
from .inventory import owner_uids
from .scene import Scene
from .stakes import stake_of


def is_spared(scene: Scene, resource: Deployed) -> bool:
    """Whether the engine drops the entry without asking the provider to delete the object."""
    if resource.retain_on_delete or not scene.inventory.owns_object(resource):
        return True
    # `deletedWith` another provider's resource says that the object goes down with that.
    other = scene.state.by_urn.get(resource.deleted_with)
    return (
        other is not None
        and is_kubernetes(other.type)
        and other.uid not in owner_uids(resource)
        and (other.urn in scene.progress.replaced or other.urn in scene.progress.removed)
    )


def destroyed(scene: Scene, resource: Deployed, *, comes_back: bool = False) -> tuple[Stake, ...]:
    """The guarded objects lost with `resource`, itself first.

    `comes_back`: it is deleted first and then created under the same name, with the same templates.
    """
    if is_spared(scene, resource):
        return ()
    along = _taken_along(scene, resource)
    if resource.kind == RELEASE:
        return releases.uninstalled(scene, resource)
    guarded = scene.inventory.is_guarded(resource)
    if not guarded and not along:
        return ()
    current = scene.live_object(resource)
    if current is None:
        return ()
    own = stake_of(resource, current)
    if resource.kind == STATEFUL_SET and not statefulsets.deletes_claims(current):
        own, guarded = replace(own, leaves_claims=True), guarded and not comes_back
    return (own, *along) if guarded else along


def _taken_along(scene: Scene, root: Deployed) -> tuple[Stake, ...]:
    """What the cluster deletes with `root`, whatever the state says about retaining it."""
    found = {root: None}
    pending = [root]
    while pending:
        for resource in _children(scene, pending.pop()):
            if resource not in found and scene.same_cluster(root, resource):
                found[resource] = None
                pending.append(resource)
    return tuple(
        releases.as_recorded(scene, r) if r.kind == RELEASE else stake_of(r, r.outputs)
        for r in found
        if r is not root
    )


def _children(scene: Scene, parent: Deployed) -> Iterator[Deployed]:
    inventory = scene.inventory
    yield from inventory.by_owner.get(parent.uid, ())
    if parent.kind == NAMESPACE:
        yield from inventory.by_namespace.get(parent.ref.name, ())
    if parent.kind == CRD:
        spec = parent.outputs.get("spec")
        kind = Kind(text_at(spec, "group"), text_at(spec, "names", "kind"))
        yield from inventory.by_kind.get(kind, ())


def outermost_first(resources: Iterable[Deployed]) -> list[Deployed]:
    """So that a Namespace is named once, with what it holds, before its claims are."""
    return sorted(resources, key=lambda r: (r.kind != NAMESPACE, r.kind != CRD))


def distinct(stakes: Iterable[Stake]) -> tuple[Stake, ...]:
    first: dict[str, Stake] = {}
    for stake in stakes:
        first.setdefault(stake.token, stake)
    return tuple(first.values())
