"""What Helm deletes to run a hook: whatever has its name, whoever made it, `keep` or not.

A hook that may not do so fails on an object that is there. So its other delete policies reach
only what it has just made.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace

from ...model.changes import KubeObject, look, object_of
from ...model.effects import Unread
from ...model.frozen import dataclass
from ...model.kinds import CLAIM, CLAIM_KEYS, CRD, HELM_HOOK, HELM_POLICY, RELEASE, ObjectRef
from ...model.values import Props, get, list_at, text_at, under
from ...model.world import Hook
from .records import Helm

INSTALL = ("pre-install", "post-install")
UPGRADE = ("pre-upgrade", "post-upgrade")
ROLLBACK = ("pre-rollback", "post-rollback")
UNINSTALL = ("pre-delete", "post-delete")
_BEFORE = "before-hook-creation"


@dataclass(frozen=True, repr=False)
class Victim:
    item: KubeObject
    event: str
    # The hook's own object, which takes its place.
    successor: Props


def victims(
    helm: Helm, events: Sequence[str], hooks: Sequence[Hook], lasting: Sequence[Props]
) -> Generator[Unread, None, list[Victim]]:
    """`lasting` are the release's objects that are no hooks."""
    found = []
    # A hook that stays, and does not run now, uses a claim as any workload does.
    idle = (h for h in hooks if h.events.isdisjoint(events) and lasts(h))
    lasting = [
        *lasting,
        *(o for h in idle for o in h.objects if o.get("kind") not in ("Job", "Pod")),
    ]
    for hook in hooks:
        event = next((event for event in events if event in hook.events), None)
        if not event or hook.kind == CRD.name or _BEFORE not in (hook.delete_policies or {_BEFORE}):
            continue
        for ref, manifest in helm.by_ref(hook.objects).items():
            if not helm.inventory.may_lose(ref.kind):
                continue
            item = _target(helm, ref, manifest, is_install=event in INSTALL)
            needed = ref.kind in helm.inventory.kinds
            current = (yield from look(helm.world, item, needed=needed)) or {}
            if not ("metadata" in current and helm.holders([{**manifest, **current}])):
                continue
            is_scratch = _may_be_scratch(ref, hook, hooks, current) and not _mounts(lasting, ref)
            if not is_scratch or (yield from _is_mounted_by_others(helm, ref)):
                found.append(Victim(item, event, manifest))
    return found


def lasts(hook: Hook) -> bool:
    return "hook-succeeded" not in hook.delete_policies


def _target(helm: Helm, ref: ObjectRef, manifest: Props, *, is_install: bool) -> KubeObject:
    """Where the cluster cannot say, the object is taken to be there unless the release is new."""
    if entry := helm.entry_of(ref):
        return object_of(entry, helm.settings)
    return helm.part(ref, {"apiVersion": manifest.get("apiVersion")} if is_install else manifest)


def _may_be_scratch(ref: ObjectRef, hook: Hook, hooks: Sequence[Hook], live: Props) -> bool:
    """A claim that a hook has made, for hooks to use, and that nobody has asked to keep."""
    kept = any(get(side, *HELM_POLICY) is not None for side in (live, *hook.objects))
    for_hooks = not lasts(hook) or _mounts((o for other in hooks for o in other.objects), ref)
    return ref.kind == CLAIM and get(live, *HELM_HOOK) is not None and for_hooks and not kept


def _is_mounted_by_others(helm: Helm, claim: ObjectRef) -> Generator[Unread, None, bool]:
    entries = (r for r in helm.inventory.state.resources if r.kind and r is not helm.release)
    for entry in (r for r in entries if r.ref.namespace == claim.namespace):
        history = None
        if entry.kind == RELEASE:
            history, _ = yield from replace(helm, release=entry).history()
        if _mounts((entry.inputs, *(history.deployed.objects if history else ())), claim):
            return True
    return False


def _mounts(objects: Iterable[Props], claim: ObjectRef) -> bool:
    """By its name, or as one of a set's, which are named `TEMPLATE-SET-ORDINAL`."""
    for manifest in objects:
        templates = list_at(manifest, "spec", "volumeClaimTemplates")
        names = ([text_at(side, "metadata", "name") for side in (t, manifest)] for t in templates)
        of_set = claim.name.rpartition("-")[0] in map("-".join, names)
        if of_set or claim.name in under(manifest, CLAIM_KEYS):
            return True
    return False
