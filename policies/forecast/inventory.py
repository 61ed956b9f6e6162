"""The deployed stack, indexed by what holds data and what that depends on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ..model.kinds import (
    RELEASE,
    Kind,
    ObjectRef,
    holds_data,
    is_cluster_wide,
    is_kubernetes,
    is_patch,
)
from ..model.resources import Deployed, State
from ..model.values import Props, get, list_at, map_at, text_at

Index = Mapping[Hashable, list[Deployed]]


def _index(items: Iterable[Deployed], keys: Callable[[Deployed], Iterable[Hashable]]) -> Index:
    index: dict[Hashable, list[Deployed]] = defaultdict(list)
    for item in items:
        for key in dict.fromkeys(keys(item)):
            index[key].append(item)
    return dict(index)


def owner_uids(resource: Deployed) -> list[str]:
    return [text_at(o, "uid") for o in list_at(resource.outputs, "metadata", "ownerReferences")]


def _replaced_by(resource: Deployed) -> Iterator[str]:
    """The URNs whose replacement can replace `resource`."""
    for urns in resource.property_dependencies.values():
        yield from urns
    yield from filter(None, (resource.provider_urn, resource.deleted_with, *resource.replace_with))


@dataclass(frozen=True)
class Inventory:
    state: State
    kinds: frozenset[Kind]

    def settings_of(self, resource: Deployed) -> Props:
        provider = self.state.provider_of(resource)
        return provider.inputs if provider else {}

    def owns_object(self, resource: Deployed) -> bool:
        """Whether deleting the entry would delete something in a cluster."""
        return not (
            resource.kind is None
            or resource.external
            or resource.pending_replacement
            or is_patch(resource.type)
            or self.settings_of(resource).get("renderYamlToDirectory")
        )

    def named_in_release(self, release: Deployed) -> list[tuple[str, ObjectRef]]:
        """API version and name of a Release's objects of guarded kinds. The state has no more."""
        found = []
        for key in map_at(release.outputs, "resourceNames"):
            group_kind, _, api_version = key.partition("/")
            name, _, group = group_kind.partition(".")
            if (kind := Kind(group, name)) in self.kinds:
                for entry in list_at(release.outputs, "resourceNames", key):
                    namespace, _, name = entry.rpartition("/")
                    ref = placed(ObjectRef(kind, namespace, name), release.ref.namespace)
                    found.append((api_version, ref))
        return found

    def is_guarded(self, resource: Deployed) -> bool:
        if not self.owns_object(resource):
            return False
        if resource.kind == RELEASE:
            # After a failed upgrade the names are those of the revision that failed.
            failed = get(resource.outputs, "status", "status") == "failed"
            return failed or bool(self.named_in_release(resource))
        return holds_data(resource.kind, resource.outputs, self.kinds)

    @cached_property
    def guarded(self) -> tuple[Deployed, ...]:
        return tuple(filter(self.is_guarded, self.state.resources))

    @cached_property
    def has_kubernetes(self) -> bool:
        return any(is_kubernetes(r.type) for r in self.state.resources)

    @cached_property
    def watched(self) -> frozenset[Deployed]:
        """The entries whose change can reach a guarded object. No others are decoded."""
        pending = list(self.guarded)
        pending += [r for r in self.state.resources if r.kind == RELEASE and self.owns_object(r)]
        pending += [r for r in self.state.resources if r.kind and r.uid in self.by_owner]
        found: set[Deployed] = set()
        while pending:
            if (resource := pending.pop()) not in found:
                found.add(resource)
                pending += filter(None, map(self.state.by_urn.get, _replaced_by(resource)))
        return frozenset(found)

    @cached_property
    def dependents(self) -> Index:
        watched = (r for r in self.state.resources if r in self.watched)
        return _index(watched, _replaced_by)

    @cached_property
    def by_provider(self) -> Index:
        return _index(
            (r for r in self.state.resources if r in self.watched), lambda r: [r.provider]
        )

    @cached_property
    def by_name(self) -> Index:
        return _index(self.guarded, lambda r: [(r.kind, r.ref.name)])

    @cached_property
    def by_namespace(self) -> Index:
        return _index(self.guarded, lambda r: [r.ref.namespace])

    @cached_property
    def by_kind(self) -> Index:
        return _index(self.guarded, lambda r: [r.kind])

    @cached_property
    def by_owner(self) -> Index:
        return _index(self.guarded, owner_uids)


def placed(ref: ObjectRef, namespace: str) -> ObjectRef:
    """Where Helm puts an object of a release in `namespace`."""
    inside = "" if is_cluster_wide(ref.kind) else ref.namespace or namespace
    return ObjectRef(ref.kind, inside, ref.name)
