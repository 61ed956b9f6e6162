"""Which live claims the garbage collector deletes, once their owners are gone.

It deletes an object when none of its owners is left. An owner may itself go that way: an
operator's resource owns a StatefulSet, which owns the claims.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...model.kinds import NAMESPACE, ObjectRef, manifest_kind, manifest_ref
from ...model.values import Props, get, list_at, text_at
from .cluster import Cluster


@dataclass(frozen=True, repr=False)
class Owners:
    """Some objects that are deleted, which we call the roots, and what they own."""

    cluster: Cluster
    is_root: Callable[[ObjectRef], bool]
    # Tells which other objects this run deletes. They are not left as owners either.
    is_deleted: Callable[[ObjectRef], bool] = lambda _: False
    # True if the roots have no namespace. They may then own things anywhere, even a Namespace.
    are_cluster_wide: bool = False

    def owned_among(self, claims: Sequence[Props]) -> list[Props]:
        """Returns those of `claims` that are deleted because a root is."""
        namespaces = {}
        if self.are_cluster_wide and claims:
            for namespace in self.cluster.items("v1", NAMESPACE.name, ""):
                namespaces[manifest_ref(namespace).name] = namespace
        found = []
        for claim in claims:
            its_namespace = namespaces.get(manifest_ref(claim).namespace, {})
            if self._goes_with_a_root(claim) or self._goes_with_a_root(its_namespace):
                found.append(claim)
        return found

    def _goes_with_a_root(self, manifest: Props) -> bool:
        return any(self.is_root(ref) for ref in self._deleted_owners(manifest, frozenset()))

    def _deleted_owners(self, manifest: Props, visited: frozenset[str]) -> list[ObjectRef]:
        """Returns the deletions that leave an object with no owner.

        The list is empty if an owner survives, or if the object never had one.
        `visited` has the UIDs of the objects that have led here, so that a cycle of owners ends.
        """
        namespace = manifest_ref(manifest).namespace
        deleted: list[ObjectRef] = []
        for owner in list_at(manifest, "metadata", "ownerReferences"):
            ref = self._if_deleted(owner, namespace)
            if ref:
                deleted.append(ref)
                continue
            uid = text_at(owner, "uid")
            live = self._find(owner, namespace)
            # An owner that no longer exists keeps nothing.
            if live is None or uid in visited:
                continue
            above = self._deleted_owners(live, visited | {uid})
            if not above:
                # This owner survives, so the object does too.
                return []
            deleted += above
        return deleted

    def _if_deleted(self, owner: Props, namespace: str) -> ObjectRef | None:
        """Returns the object of an owner reference, if this run deletes it directly.

        The reference does not say whether its object is in the same namespace, or cluster-wide.
        """
        for place in (namespace, ""):
            ref = ObjectRef(manifest_kind(owner), place, text_at(owner, "name"))
            if self.is_root(ref) or self.is_deleted(ref):
                return ref
        return None

    def _find(self, owner: Props, namespace: str) -> Props | None:
        """Returns the live object of an owner reference."""
        where = "" if self.are_cluster_wide else namespace
        for live in self.cluster.items(text_at(owner, "apiVersion"), text_at(owner, "kind"), where):
            if get(live, "metadata", "uid") == text_at(owner, "uid"):
                return live
        return None
