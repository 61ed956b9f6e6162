"""What a Release holds, according to Helm's records or else the state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...model.answers import Found, History, Revision, Unreadable
from ...model.changes import KubeObject, object_of, part_of
from ...model.inventory import Inventory, matters_though_unguarded
from ...model.kinds import ObjectRef, in_namespace, manifest_ref
from ...model.mounts import WORKLOADS
from ...model.releases import objects_in_release
from ...model.resources import Entry, Proposed
from ...model.values import Props, get, map_at, text_at
from ...model.world import Risk, World

Manifests = Mapping[ObjectRef, Props]


@dataclass(frozen=True, repr=False)
class Records:
    """The revisions of a release."""

    latest: Revision
    deployed: Revision
    # True if Helm's records could not be read. The revisions then have the values and the number
    # from the state, and no objects.
    are_from_state: bool = False


@dataclass(frozen=True, repr=False)
class Release:
    """One Helm release, in the cluster that `provider_config` reaches."""

    inventory: Inventory
    world: World
    entry: Entry
    provider_config: Props

    @classmethod
    def of_new(cls, inventory: Inventory, world: World, new: Proposed) -> "Release":
        """Returns the release of a resource that the state does not have, with a made-up entry."""
        # An f-string would turn a secret name into "[secret]".
        object_id = "/".join([text_at(new.props, "namespace"), text_at(new.props, "name")])
        entry = Entry(new.urn, new.type, object_id, inputs=new.props, outputs=new.props)
        return cls(inventory, world, entry, new.provider_config)

    @classmethod
    def of_object(cls, inventory: Inventory, world: World, item: KubeObject) -> "Release":
        """Returns the release for the object of a Release's entry."""
        assert item.declared_by is not None
        return cls(inventory, world, item.declared_by, item.provider_config or {})

    @property
    def revision_in_state(self) -> int:
        number = get(self.entry.outputs, "status", "revision")
        return int(number) if isinstance(number, int | float) else 1

    def records(self) -> Records | None:
        """Returns Helm's records of the release, or None if Helm shows that it has none."""
        match self.world.history(self.provider_config, self.entry.ref):
            case Found(History(latest, deployed)):
                return Records(latest, deployed)
            case Unreadable() as failure:
                self.world.record(
                    object_of(self.entry, self.provider_config), failure, self._risk()
                )
                values = map_at(self.entry.inputs, "values")
                revision = Revision((), values=values, number=self.revision_in_state)
                return Records(revision, revision, are_from_state=True)
            case _:
                return None

    def deployed_objects(self) -> Sequence[Props]:
        """Returns the objects of the deployed revision. Without records, its live workloads."""
        records = self.records()
        if records is None:
            return ()
        if not records.are_from_state:
            return records.deployed.objects
        workloads = []
        for ref, manifest in objects_in_release(self.entry).items():
            if ref.kind in WORKLOADS:
                live = self.world.peek(self.provider_config, manifest["apiVersion"], ref)
                if live:
                    workloads.append(live)
        return workloads

    def data_holders(self, records: Records, revision: Revision) -> Manifests:
        """Returns the objects of a revision that may hold data. Without records, the state's."""
        if records.are_from_state:
            listed = objects_in_release(self.entry).items()
            return {
                ref: each for ref, each in listed if self.inventory.kind_may_lose_data(ref.kind)
            }
        objects = self.by_ref(revision.objects).items()
        return {ref: each for ref, each in objects if self.may_hold_data(ref, each)}

    def may_hold_data(self, ref: ObjectRef, manifest: Props) -> bool:
        """True if an object holds data, may own claims, or is a part of the lock."""
        return matters_though_unguarded(ref.kind) or self.inventory.holds_data(ref.kind, manifest)

    def guarded(self, objects: Iterable[Props]) -> Manifests:
        """Returns those of `objects` that hold data."""
        found = self.by_ref(objects).items()
        return {ref: each for ref, each in found if self.inventory.holds_data(ref.kind, each)}

    def by_ref(self, objects: Iterable[Props]) -> Manifests:
        """Returns manifests by their object. One without a namespace is in the release's."""
        namespace = self.entry.ref.namespace
        return {in_namespace(manifest_ref(each), namespace): each for each in objects}

    def part(self, ref: ObjectRef, manifest: Props) -> KubeObject:
        return part_of(self.entry, ref, manifest, self.provider_config)

    def parts(self, objects: Manifests) -> tuple[KubeObject, ...]:
        return tuple(self.part(ref, manifest) for ref, manifest in objects.items())

    def may_share_cluster_with(self, entry: Entry) -> bool:
        its_config = self.inventory.state.provider_config_of(entry)
        return self.world.may_share_cluster(its_config, self.provider_config)

    def entry_of(self, ref: ObjectRef) -> Entry | None:
        """Returns the entry of an object in the release's cluster, if the stack declares it."""
        for entry in self.inventory.by_name.get((ref.kind, ref.name), ()):
            if entry.ref == ref and self.may_share_cluster_with(entry):
                return entry
        return None

    def _risk(self) -> Risk:
        """Returns what it may cost not to have Helm's records."""
        if self.inventory.is_guarded(self.entry):
            return Risk.UNLIKELY_LOSS
        is_deployed = self.entry.urn in self.inventory.state.by_urn
        return Risk.UNKNOWN_DATA if is_deployed else Risk.NONE
