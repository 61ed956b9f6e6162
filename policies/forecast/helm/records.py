"""What a Release holds, according to Helm's records or else the state."""

from collections.abc import Generator, Iterable, Mapping

from ...model.changes import KubeObject, unusable
from ...model.effects import Unread
from ...model.frozen import dataclass
from ...model.inventory import Inventory, may_matter
from ...model.kinds import ObjectRef, manifest_ref, placed
from ...model.resources import Deployed
from ...model.values import Props, get, map_at
from ...model.world import Found, Gone, History, Revision, Unreadable, World, same_server

Manifests = Mapping[ObjectRef, Props]


@dataclass(frozen=True, repr=False)
class Helm:
    """One release, in the cluster that `settings` reach. With None, no cluster is asked."""

    inventory: Inventory
    world: World
    release: Deployed
    settings: Props | None

    def by_ref(self, objects: Iterable[Props]) -> Manifests:
        return {placed(manifest_ref(o), self.release.ref.namespace): o for o in objects}

    def guarded(self, objects: Iterable[Props]) -> Manifests:
        holds_data = self.inventory.holds_data
        return {ref: o for ref, o in self.by_ref(objects).items() if holds_data(ref.kind, o)}

    def holders(self, objects: Iterable[Props]) -> Manifests:
        """The guarded objects, and the others whose deletion may matter."""
        holds_data, found = self.inventory.holds_data, self.by_ref(objects).items()
        return {ref: o for ref, o in found if may_matter(ref.kind) or holds_data(ref.kind, o)}

    def named(self) -> Manifests:
        """The same, as far as the state's names tell."""
        found = self.inventory.named_in_release(self.release, every=True).items()
        return {ref: o for ref, o in found if self.inventory.may_lose(ref.kind)}

    def part(self, ref: ObjectRef, manifest: Props) -> KubeObject:
        release = self.release
        # Until it is installed, an approval has only the object's UID to go by.
        holder = release if release.created or "status" in release.outputs else None
        values = release.inputs.get("values")
        return KubeObject(release.urn, ref, holder, manifest, self.settings, values)

    def parts(self, objects: Manifests) -> tuple[KubeObject, ...]:
        return tuple(self.part(ref, manifest) for ref, manifest in objects.items())

    def reaches(self, entry: Deployed) -> bool:
        theirs = self.inventory.state.settings_of(entry)
        return same_server(self.world, theirs, self.settings or {}) is not False

    def entry_of(self, ref: ObjectRef) -> Deployed | None:
        """The resource of the stack that is this very object."""
        named = self.inventory.by_name.get((ref.kind, ref.name), ())
        return next((r for r in named if r.ref == ref and self.reaches(r)), None)

    def history(self) -> Generator[Unread, None, tuple[History | None, Manifests]]:
        """None if it is gone. Where the records cannot be read, the state's names stand in."""
        release, settings = self.release, self.settings or {}
        match unusable(settings) or self.world.history(settings, release.ref):
            case Found(records):
                return records, {}
            case Gone():
                return None, {}
            case Unreadable(reason):
                yield Unread(release.ref, reason, matters=self.inventory.is_guarded(release))
                number = get(release.outputs, "status", "revision")
                values = map_at(release.inputs, "values")
                guess = Revision(
                    (), (), values, {}, int(number) if isinstance(number, int | float) else 1
                )
                return History(guess, guess), self.named()
