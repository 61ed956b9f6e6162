"""The deployed stack, indexed by what holds data and what that depends on."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property

from . import lock
from .frozen import dataclass
from .kinds import RELEASE, RENDER_TO, Kind, ObjectRef, is_custom, placed
from .mounts import WORKLOADS, mounts_a_claim
from .resources import Deployed, State
from .values import Props, get, list_at, map_at

Index = Mapping[Hashable, list[Deployed]]


def _index(items: Iterable[Deployed], keys: Callable[[Deployed], Iterable[Hashable]]) -> Index:
    index: dict[Hashable, list[Deployed]] = {}
    for item in items:
        for key in dict.fromkeys(keys(item)):
            index.setdefault(key, []).append(item)
    return index


def _replaced_by(r: Deployed) -> Iterable[str]:
    """The URNs whose replacement can replace it."""
    sources = (urn for urns in r.property_dependencies.values() for urn in urns)
    return filter(None, (*sources, r.provider_urn, r.deleted_with, *r.replace_with))


def may_matter(kind: Kind | None) -> bool:
    """Though it is not guarded: any custom resource may own claims, and a policy be the lock."""
    return is_custom(kind) or kind in lock.KINDS


def kinds_in_release(release: Deployed) -> Iterable[tuple[Kind, str]]:
    """Each with its key in the state, which is `KIND.GROUP/API-VERSION`."""
    for key in map_at(release.outputs, "resourceNames"):
        name, _, group = key.partition("/")[0].partition(".")
        yield Kind(group, name), key


@dataclass(frozen=True)
class Inventory:
    state: State
    # Those of the table, and those of `guardedKinds`.
    kinds: frozenset[Kind]
    listed: frozenset[Kind]
    # Those that count in an approval ID.
    counted: frozenset[Kind]
    # From the table of kinds.
    holds_data: Callable[[Kind | None, Props], bool]

    def may_lose(self, kind: Kind | None) -> bool:
        """Whether deleting an object of the kind can lose data, or the lock on it."""
        return kind in self.kinds or may_matter(kind)

    def owns_object(self, resource: Deployed) -> bool:
        """Whether deleting the entry would delete something in a cluster."""
        return not (
            resource.kind is None
            or resource.external
            or resource.pending_replacement
            or resource.is_patch
            or self.state.settings_of(resource).get(RENDER_TO)
        )

    def named_in_release(self, release: Deployed, *, every: bool = False) -> dict[ObjectRef, Props]:
        """A Release's objects, or those of guarded kinds. The state has only their API version."""
        found: dict[ObjectRef, Props] = {}
        for kind, key in kinds_in_release(release):
            wanted = every or kind in self.kinds
            for entry in list_at(release.outputs, "resourceNames", key) * wanted:
                namespace, _, name = entry.rpartition("/")
                ref = placed(ObjectRef(kind, namespace, name), release.ref.namespace)
                found[ref] = {"apiVersion": key.partition("/")[2]}
        return found

    def is_guarded(self, resource: Deployed) -> bool:
        if not self.owns_object(resource):
            return False
        if resource.kind == RELEASE:
            # After a failed upgrade the names are those of the revision that failed.
            failed = get(resource.outputs, "status", "status") == "failed"
            return failed or bool(self.named_in_release(resource))
        return self.holds_data(resource.kind, resource.outputs)

    @cached_property
    def guarded(self) -> tuple[Deployed, ...]:
        return tuple(filter(self.is_guarded, self.state.resources))

    @cached_property
    def holders(self) -> tuple[Deployed, ...]:
        """The guarded entries, and the others whose deletion may matter."""
        custom = (r for r in self.state.resources if may_matter(r.kind) and self.owns_object(r))
        return tuple(dict.fromkeys((*self.guarded, *custom)))

    @cached_property
    def mounting(self) -> frozenset[Deployed]:
        """The workloads that are decoded, as they mount a claim."""
        found = (
            r for r in self.state.resources if r.kind in WORKLOADS and mounts_a_claim(r.inputs)
        )
        return frozenset(r for r in found if r.is_patch or self.owns_object(r))

    @cached_property
    def watched(self) -> frozenset[Deployed]:
        """The entries whose change can reach a guarded object."""
        # Whatever the state says that they hold: the cluster may have more.
        of_kind = (r for r in self.state.resources if r.kind == RELEASE or self.may_lose(r.kind))
        pending = [r for r in of_kind if r.is_patch or self.owns_object(r)]
        pending += [r for r in self.state.resources if r.kind and r.uid in self.by_owner]
        found: set[Deployed] = set()
        while pending:
            if (resource := pending.pop()) not in found:
                found.add(resource)
                pending += filter(None, map(self.state.by_urn.get, _replaced_by(resource)))
        return frozenset(found)

    def deletion_may_lose_data(self, resource: Deployed) -> bool:
        """True if data could go when this entry is deleted.

        That is so for a guarded object, for what may own one, and for a Patch whose fields may be
        all that keeps one. Any custom resource may own claims, also from inside a Release.
        """
        if resource.is_patch:
            return resource.kind in self.kinds
        if not self.owns_object(resource):
            return False
        if self.is_guarded(resource) or resource.uid in self.by_owner:
            return True
        if resource.kind == RELEASE:
            return any(is_custom(kind) for kind, _ in kinds_in_release(resource))
        return is_custom(resource.kind)

    @cached_property
    def of_the_lock(self) -> tuple[Deployed, ...]:
        """The entries whose deletion lifts it: its own, a Release with it, a label's Patch."""
        return tuple(
            r
            for r in self.watched
            if (r.is_patch and lock.is_labelled(r.inputs))
            or not {lock.POLICY, lock.BINDING}.isdisjoint(
                (r.ref, *self.named_in_release(r, every=True))
            )
        )

    @cached_property
    def dependents(self) -> Index:
        return _index(filter(self.watched.__contains__, self.state.resources), _replaced_by)

    @cached_property
    def by_name(self) -> Index:
        return _index(self.holders, lambda r: [(r.kind, r.ref.name)])

    @cached_property
    def by_ref(self) -> Index:
        """With Patches and reads, which show the object too."""
        return _index((r for r in self.state.resources if r.kind in self.kinds), lambda r: [r.ref])

    @cached_property
    def by_namespace(self) -> Index:
        return _index(self.holders, lambda r: [r.ref.namespace])

    @cached_property
    def by_kind(self) -> Index:
        return _index(self.holders, lambda r: [r.kind])

    @cached_property
    def by_owner(self) -> Index:
        """The holders, and the objects through which one is owned."""

        def owners(r: Deployed) -> Iterable[str]:
            return (uid for view in self.views(r) for uid in view.owner_uids)

        found, pending = dict.fromkeys(self.holders), [*self.holders]
        while pending:
            above = (r for uid in owners(pending.pop()) for r in self.by_uid.get(uid, ()))
            pending += (more := [r for r in above if r not in found and not r.is_patch])
            found |= dict.fromkeys(more)
        return _index(found, owners)

    @cached_property
    def by_uid(self) -> Index:
        return _index((r for r in self.state.resources if r.kind and r.uid), lambda r: [r.uid])

    def views(self, entry: Deployed) -> list[Deployed]:
        """It and its Patches, oldest first. Each has the whole object as of its own last step."""
        patches = (r for r in self.by_uid.get(entry.uid, ()) if r.is_patch)
        return sorted((entry, *patches), key=lambda r: r.modified)
