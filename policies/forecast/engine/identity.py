"""An object is its cluster, kind, namespace and name. A URN is only the resource that holds it."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.changes import look, object_of
from ...model.effects import Unread
from ...model.kinds import RELEASE, RENDER_TO, STACK_TYPE, name_path, namespace_path
from ...model.resources import Deployed, Proposed
from ...model.urn import name_of
from ...model.values import get, text_at
from ...model.world import World, same_server
from .known import Known


def holders(known: Known, world: World, new: Proposed) -> Iterator[Deployed | Unread]:
    """The entries that may hold data, and whose object `new` names."""
    if new.kind not in known.inventory.by_kind:
        return
    name = get(new.props, *name_path(new.kind))
    namespace = get(new.props, *namespace_path(new.kind)) or "default"
    for entry in known.inventory.by_name.get((new.kind, name), ()) if isinstance(name, str) else ():
        if entry.ref.namespace in ("", namespace):
            yield from _if_in_reach(known, world, entry, new)


def missing_component(known: Known, entry: Deployed) -> str:
    """The outermost of the user's components that is gone from above the entry, and named it.

    Only in a preview: an update has created the new component by now, and ignores an alias on it.
    """
    found = ""
    if not known.run.preview:
        return found
    while (parent := known.state.by_urn.get(entry.parent)) and not parent.custom:
        stays = parent.urn in known.continued or parent.type == STACK_TYPE
        named = name_of(entry.urn).startswith(name_of(parent.urn))
        if stays or not named or parent.type.startswith("kubernetes:"):
            break
        found, entry = parent.urn, parent
    return found


def _if_in_reach(
    known: Known, world: World, entry: Deployed, new: Proposed
) -> Iterator[Deployed | Unread]:
    """Not while the new provider is unknown, since the update asks again."""
    if not new.is_configured or new.settings.get(RENDER_TO):
        return
    urn = entry.provider_urn
    stays = new.provider is None or new.provider.urn in (urn, known.continued.get(urn))
    if stays or same_server(world, known.state.settings_of(entry), new.settings) is not False:
        yield entry
    # One cluster can have two addresses. Helm refuses by itself to install a Release twice.
    elif entry.kind != RELEASE:
        bare = replace(object_of(entry), recorded={"apiVersion": entry.outputs.get("apiVersion")})
        there = yield from look(world, replace(bare, settings=new.settings))
        if uid := text_at(there, "metadata", "uid"):
            here = yield from look(world, object_of(entry, known.settings_for(entry)))
            yield from [entry] if text_at(here, "metadata", "uid") == uid else ()
