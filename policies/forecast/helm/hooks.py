"""What Helm deletes to run a hook: whatever has its name, whoever made it, `keep` or not.

A hook that may not do so fails on an object that is there. So its other delete policies reach
only what it has just made.
"""

from collections.abc import Generator, Iterable, Sequence

from ...model.changes import KubeObject, look, object_of
from ...model.effects import Unread
from ...model.kinds import CLAIM, CLAIM_KEYS, CRD, HELM_HOOK, HELM_POLICY, ObjectRef
from ...model.values import Props, get, under
from ...model.world import Hook
from .records import Helm

INSTALL = ("pre-install", "post-install")
UPGRADE = ("pre-upgrade", "post-upgrade")
ROLLBACK = ("pre-rollback", "post-rollback")
UNINSTALL = ("pre-delete", "post-delete")
_BEFORE = "before-hook-creation"


def victims(
    helm: Helm, events: Sequence[str], hooks: Sequence[Hook], lasting: Sequence[Props]
) -> Generator[Unread, None, list[tuple[KubeObject, str]]]:
    """Each with the event that deletes it. `lasting` are the release's other objects."""
    found = []
    for hook in hooks:
        event = next((event for event in events if event in hook.events), None)
        if not event or hook.kind == CRD.name or _BEFORE not in (hook.delete_policies or {_BEFORE}):
            continue
        for ref, manifest in helm.by_ref(hook.objects).items():
            if ref.kind not in helm.inventory.kinds:
                continue
            item = _target(helm, ref, manifest, is_install=event in INSTALL)
            current = yield from look(helm.world, item)
            if not (
                get(current, "metadata") and helm.inventory.holds_data(ref.kind, current or {})
            ):
                continue
            if not (_may_be_scratch(ref, hook, hooks, current) and _is_idle(helm, ref, lasting)):
                found.append((item, event))
    return found


def _target(helm: Helm, ref: ObjectRef, manifest: Props, *, is_install: bool) -> KubeObject:
    """Where the cluster cannot say, the object is taken to be there unless the release is new."""
    if entry := helm.entry_of(ref):
        return object_of(entry, helm.settings)
    return helm.part(ref, {"apiVersion": manifest.get("apiVersion")} if is_install else manifest)


def _may_be_scratch(ref: ObjectRef, hook: Hook, hooks: Sequence[Hook], live: Props | None) -> bool:
    """A claim that a hook has made, for hooks to use, and that nobody has asked to keep."""
    kept = any(get(side, *HELM_POLICY) is not None for side in (live, *hook.objects))
    for_hooks = "hook-succeeded" in hook.delete_policies
    for_hooks = for_hooks or _mounts((o for other in hooks for o in other.objects), ref)
    return ref.kind == CLAIM and get(live, *HELM_HOOK) is not None and for_hooks and not kept


def _is_idle(helm: Helm, claim: ObjectRef, lasting: Sequence[Props]) -> bool:
    entries = (r for r in helm.inventory.state.resources if r.kind and r is not helm.release)
    declared = (r.inputs for r in entries if r.ref.namespace == claim.namespace)
    return not (_mounts(lasting, claim) or _mounts(declared, claim))


def _mounts(objects: Iterable[Props], claim: ObjectRef) -> bool:
    return any(claim.name in under(manifest, CLAIM_KEYS) for manifest in objects)
