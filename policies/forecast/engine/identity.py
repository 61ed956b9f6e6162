"""Finds the entry that already has the object which a new resource names.

An object is its cluster, kind, namespace and name. A URN only says which resource manages it.
"""

from dataclasses import replace

from ...model.changes import object_of
from ...model.kinds import RELEASE, RENDER_TO, STACK_TYPE, name_path, namespace_path
from ...model.resources import Entry, Proposed
from ...model.urn import name_of
from ...model.values import get, text_at
from ...model.world import Risk, World
from .progress import Progress


def entries_with_same_object(progress: Progress, world: World, new: Proposed) -> list[Entry]:
    """Returns the entries that may hold data, and whose object `new` names."""
    # This comes first, so that the inputs of most new resources are never decoded.
    if new.kind not in progress.inventory.by_kind:
        return []
    name = get(new.props, *name_path(new.kind))
    if not isinstance(name, str):
        return []
    namespace = get(new.props, *namespace_path(new.kind)) or "default"
    found = []
    for entry in progress.inventory.by_name.get((new.kind, name), ()):
        if entry.ref.namespace in ("", namespace) and _is_same_cluster(progress, world, entry, new):
            found.append(entry)
    return found


def renamed_component(progress: Progress, entry: Entry) -> str:
    """Returns the URN of a component whose renaming would explain why an entry's URN is gone.

    That is the outermost of the user's components that has not registered, and whose name is a
    prefix of its child's. The message then suggests one alias on it. Returns "" if there is none.
    """
    # In an update the alias would come too late, since the new component has been created by now.
    if not progress.run.preview:
        return ""
    found = ""
    child = entry
    while child.parent in progress.state.by_urn:
        parent = progress.state.by_urn[child.parent]
        is_users_component = not (
            parent.custom or parent.type == STACK_TYPE or parent.type.startswith("kubernetes:")
        )
        gives_its_name = name_of(child.urn).startswith(name_of(parent.urn))
        if not is_users_component or not gives_its_name or parent.urn in progress.registered:
            break
        found = parent.urn
        child = parent
    return found


def _is_same_cluster(progress: Progress, world: World, entry: Entry, new: Proposed) -> bool:
    """True if the provider of `new` reaches the cluster that the entry's object is in.

    False while that provider's config is unknown, since the update asks again.
    """
    if not new.is_configured or new.provider_config.get(RENDER_TO):
        return False
    if progress.keeps_provider(entry, new):
        return True
    if world.may_share_cluster(progress.state.provider_config_of(entry), new.provider_config):
        return True
    # Helm refuses by itself to install a Release twice.
    if entry.kind == RELEASE:
        return False

    # One cluster can have two addresses. The object then has the same UID at both.
    at_old_address = object_of(entry, progress.provider_config_for(entry))
    at_new_address = replace(
        at_old_address,
        provider_config=new.provider_config,
        last_known={"apiVersion": at_old_address.api_version},
    )
    uid = text_at(world.current(at_new_address, Risk.UNLIKELY_LOSS), "metadata", "uid")
    if not uid:
        return False
    return uid == text_at(world.current(at_old_address, Risk.FAILED_UPDATE), "metadata", "uid")
