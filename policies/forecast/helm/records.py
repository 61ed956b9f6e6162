"""What a Release holds, according to Helm's records or else the state."""

from collections.abc import Generator, Iterable, Mapping

from ...model.changes import KubeObject, unusable
from ...model.effects import Unread
from ...model.inventory import Inventory
from ...model.kinds import ObjectRef, manifest_ref, placed
from ...model.resources import Deployed
from ...model.values import Props, map_at, text_at
from ...model.world import Found, Gone, History, Revision, Unreadable, World

Manifests = Mapping[ObjectRef, Props]


def by_ref(release: Deployed, objects: Iterable[Props]) -> Manifests:
    return {placed(manifest_ref(o), release.ref.namespace): o for o in objects}


def parts(
    release: Deployed, objects: Manifests, settings: Props | None = None
) -> tuple[KubeObject, ...]:
    urn, values = release.urn, release.inputs.get("values")
    return tuple(KubeObject(urn, r, release, o, settings, values) for r, o in objects.items())


def guarded_in(inventory: Inventory, release: Deployed, objects: Iterable[Props]) -> Manifests:
    return {r: o for r, o in by_ref(release, objects).items() if inventory.holds_data(r.kind, o)}


def history(
    inventory: Inventory, world: World, release: Deployed, settings: Props
) -> Generator[Unread, None, tuple[History, Manifests]]:
    """With the objects that only the state names, where the records cannot be read."""
    values, version = map_at(release.inputs, "values"), text_at(release.outputs, "version")
    blank = Revision((), (), values, {}, version)
    match unusable(settings) or world.history(settings, release.ref):
        case Found(records):
            return records, {}
        case Gone():
            return History(blank, blank), {}
        case Unreadable(reason):
            named = inventory.named_in_release(release)
            yield Unread(release.ref, reason, matters=inventory.is_guarded(release))
            return History(blank, blank), named
