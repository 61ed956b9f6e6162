"""An object is its cluster, kind, namespace and name. A URN is only the resource that holds it."""

from collections.abc import Iterator

from ..model.kinds import STACK_TYPE
from ..model.resources import Deployed, Proposed
from ..model.urn import name_of
from ..model.values import get
from . import kubeconfig, providers
from .diff import name_path, namespace_path
from .scene import Scene


def holders(scene: Scene, new: Proposed) -> Iterator[Deployed]:
    """The guarded entries of the state whose object `new` names."""
    if new.kind not in scene.inventory.by_kind:
        return
    name = get(new.props, *name_path(new.kind))
    namespace = get(new.props, *namespace_path(new.kind)) or "default"
    for entry in scene.inventory.by_name.get((new.kind, name), ()) if isinstance(name, str) else ():
        if entry.ref.namespace in ("", namespace) and _may_share_cluster(scene, entry, new):
            yield entry


def missing_component(scene: Scene, entry: Deployed) -> str:
    """The outermost of the user's components that is gone from above the entry, and named it.

    Only in a preview: an update has created the new component by now, and ignores an alias on it.
    """
    found = ""
    if not scene.run.preview:
        return found
    while (parent := scene.state.by_urn.get(entry.parent)) and not parent.custom:
        stays = parent.urn in scene.progress.continued or parent.type == STACK_TYPE
        named = name_of(entry.urn).startswith(name_of(parent.urn))
        if stays or not named or parent.type.startswith("kubernetes:"):
            break
        found, entry = parent.urn, parent
    return found


def _may_share_cluster(scene: Scene, entry: Deployed, new: Proposed) -> bool:
    """False while the new provider is unknown, since the update asks again."""
    if new.provider is None:
        return True
    if not providers.is_configured(new) or new.provider.props.get(providers.RENDER_TO):
        return False
    urn = entry.provider_urn
    if new.provider.urn in (urn, scene.progress.continued.get(urn)):
        return True
    old_server = scene.server_of(entry)
    new_server = kubeconfig.server_of(new.provider.props, scene.probe, scene.run.env)
    return old_server is None or new_server is None or old_server == new_server
