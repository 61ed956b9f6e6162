"""The claims that are really there: in a namespace, and below an owner."""

from collections.abc import Callable, Generator, Iterable

from ...model import quantity
from ...model.changes import KubeObject, unusable
from ...model.effects import LiveClaim, Unread
from ...model.frozen import dataclass
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, CLAIM_SIZE, NAMESPACE, POD, ObjectRef, manifest_kind, manifest_ref
from ...model.values import (
    SEALED,
    Props,
    Secret,
    conceal,
    conceal_derived,
    get,
    leaves,
    list_at,
    text_at,
)
from ...model.world import Found, Unreadable, World

Objects = Generator[Unread, None, list[Props]]
Test = Callable[[ObjectRef], bool]


@dataclass(frozen=True, repr=False)
class Cluster:
    """That of one object."""

    inventory: Inventory
    world: World
    item: KubeObject
    # Whether a verdict rests on the answers, and not only a message.
    decides: bool = True

    def items(
        self, api_version: str, kind: str, namespace: str, otherwise: Iterable[Props] = ()
    ) -> Objects:
        """Less those that are being deleted."""
        if (settings := self.item.settings) is None:
            return []
        match unusable(settings) or self.world.items(settings, api_version, kind, namespace):
            case Found(objects):
                return [o for o in objects if not get(o, "metadata", "deletionTimestamp")]
            case Unreadable(reason):
                yield Unread(self.item.ref, reason, self.decides, is_list=True)
                return [*otherwise]

    def claims(self, namespace: str) -> Objects:
        found = yield from self.items("v1", CLAIM.name, namespace)
        return [claim for claim in found if not _is_ephemeral(claim)]

    def named_claims(self, groups: Iterable[list[str]]) -> list[Props]:
        """Read one by one, up to the first group of which the cluster shows none."""
        settings, found = self.item.settings, list[Props]()
        for names in groups if settings is not None and not unusable(settings) else ():
            refs = (ObjectRef(CLAIM, self.item.ref.namespace, name) for name in names)
            answers = [self.world.read(settings or {}, "v1", ref) for ref in refs]
            if not (there := [answer.value for answer in answers if isinstance(answer, Found)]):
                break
            found += there
        return found

    def owned(
        self, claims: Iterable[Props], is_root: Test, goes: Test, *, anywhere: bool
    ) -> Objects:
        """Those that the garbage collector deletes after the roots, and after what else `goes`.

        `anywhere`: the roots are cluster-wide, and may own a claim's Namespace.
        """
        found, claims = [], [*claims]
        namespaces = (
            (yield from self.items("v1", NAMESPACE.name, "")) if anywhere and claims else []
        )
        for claim in claims:
            around = (
                n for n in namespaces if manifest_ref(n).name == manifest_ref(claim).namespace
            )
            for each in (claim, *around):
                roots = yield from self._deleted_after(each, (is_root, goes, anywhere), frozenset())
                if any(map(is_root, roots or ())):
                    found.append(claim)
                    break
        return found

    def _deleted_after(
        self, manifest: Props, tests: tuple[Test, Test, bool], below: frozenset[str]
    ) -> Generator[Unread, None, list[ObjectRef] | None]:
        """The deletions that leave it with no owner. None if it has none, or keeps one."""
        (is_root, goes, anywhere), namespace = tests, manifest_ref(manifest).namespace
        roots: list[ObjectRef] = []
        for owner in list_at(manifest, "metadata", "ownerReferences"):
            kind, uid = manifest_kind(owner), text_at(owner, "uid")
            places = (ObjectRef(kind, place, text_at(owner, "name")) for place in (namespace, ""))
            if root := next((ref for ref in places if is_root(ref) or goes(ref)), None):
                roots.append(root)
                continue
            where = "" if anywhere else namespace
            listed = yield from self.items(text_at(owner, "apiVersion"), kind.name, where)
            live = next((o for o in listed if get(o, "metadata", "uid") == uid), None)
            if live and uid not in below:
                if (above := (yield from self._deleted_after(live, tests, below | {uid}))) is None:
                    return None
                roots += above
        return roots or None

    def described(self, claims: Iterable[Props]) -> tuple[LiveClaim, ...]:
        """The cluster marks no secret, so a name or a size is one if the program has it as one."""
        claims, item = sorted(claims, key=lambda claim: f"{manifest_ref(claim)}"), self.item
        near = {manifest_ref(claim).namespace for claim in claims}
        entries = [r for namespace in near for r in self.inventory.by_namespace.get(namespace, ())]
        inputs = [*leaves([item.inputs, *(r.inputs for r in entries)])]
        secret = {quantity.parse(leaf) for leaf in inputs if isinstance(leaf, Secret)}
        names: list[object] = [
            part for r in (item.ref, *(r.ref for r in entries)) for part in (r.namespace, r.name)
        ]
        names += [leaf for leaf in inputs if isinstance(leaf, Secret)]

        def describe(claim: Props) -> LiveClaim:
            ref, size = manifest_ref(claim), get(claim, *CLAIM_SIZE)
            place = conceal_derived([ref.namespace, ref.name], names)
            is_secret = SEALED in inputs or quantity.parse(size) in secret
            return LiveClaim(ObjectRef(CLAIM, *place), conceal(size) if is_secret else size)

        return tuple(map(describe, claims))


def _is_ephemeral(claim: Props) -> bool:
    """A pod's own volume, which is named after it and lives no longer."""
    pods = (o for o in list_at(claim, "metadata", "ownerReferences") if manifest_kind(o) == POD)
    return any(manifest_ref(claim).name.startswith(f"{text_at(pod, 'name')}-") for pod in pods)
