"""Whether a Namespace that leaves the program holds anything of worth."""

from collections.abc import Callable
from dataclasses import replace

from ...model import keys, lock
from ...model.answers import Found, Unreadable
from ...model.effects import Harm, Stake
from ...model.key_names import is_certificate_or_hash
from ...model.kinds import (
    CLAIM,
    CONFIG_MAP,
    HELM_HOOK,
    HELM_POLICY,
    NAMESPACE,
    RELEASE,
    SECRET,
    SERVICE_ACCOUNT_TOKEN,
    ObjectRef,
    manifest_ref,
)
from ...model.values import Props, get, text_at
from .cluster import Cluster

_HELM_RECORD = "helm.sh/release.v1"


def harmless_if_empty(
    cluster: Cluster, current: Props, own: Stake, is_deleted: Callable[[ObjectRef], bool]
) -> Stake:
    """Returns the stake of a Namespace in which no data was found. It has no harm if it is empty.

    That rests on a list of its objects, in which each is one that this run deletes anyway, or one
    that is made again by itself. `is_deleted` tells what the run deletes.
    """
    config = cluster.item.provider_config
    # With the lock's label or `guardedKinds`, the user has said that it matters.
    is_locked = lock.is_labelled(current) and not lock.is_unlocked(current)
    if config is None or is_locked or NAMESPACE in cluster.inventory.configured_kinds:
        return own
    match cluster.world.list_namespace(config, own.ref.name):
        case Found(objects):
            worth = [manifest_ref(each) for each in objects if _would_be_lost(each, is_deleted)]
        case Unreadable(is_fault=True):
            return replace(own, facts=(*own.facts, "its objects could not be listed"))
        case _:
            return own
    if not worth:
        return replace(own, harm=Harm.NONE)
    more = f" and {len(worth) - 1} more" if len(worth) > 1 else ""
    return replace(own, facts=(*own.facts, f"has {worth[0].kind.name} {worth[0].name}{more}"))


def _would_be_lost(manifest: Props, is_deleted: Callable[[ObjectRef], bool]) -> bool:
    """True if only the deletion of the Namespace takes an object, and nothing makes it again."""
    ref = manifest_ref(manifest)
    if get(manifest, "metadata", "deletionTimestamp"):
        return False
    # Its owner makes it again, or is in the Namespace too and is judged in its place.
    if get(manifest, "metadata", "ownerReferences"):
        return False
    if ref.kind == CLAIM or get(manifest, *HELM_POLICY):
        return True
    if manifest.get("type") == _HELM_RECORD:
        release = text_at(manifest, "metadata", "labels", "name")
        return not is_deleted(ObjectRef(RELEASE, ref.namespace, release))
    # An uninstall leaves the objects of its hooks behind. Of those, a Secret may have a key.
    is_leftover_hook = bool(get(manifest, *HELM_HOOK)) and ref.kind != SECRET
    return not (is_deleted(ref) or is_leftover_hook or _is_issued_by_the_cluster(manifest))


def _is_issued_by_the_cluster(manifest: Props) -> bool:
    """True for a service account's token, and for a bundle of certificates like `kube-root-ca`."""
    if manifest.get("type") == SERVICE_ACCOUNT_TOKEN:
        return True
    if manifest_ref(manifest).kind != CONFIG_MAP:
        return False
    values = keys.values_of(manifest).values()
    return bool(values) and all(is_certificate_or_hash(value) for value in values)
