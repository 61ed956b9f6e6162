"""A Patch sets fields of an object that it does not own, and gives them up when it goes."""

from collections.abc import Iterator, Sequence

from ...model import lock
from ...model.kinds import FIXED_MANAGER, RENDER_TO, ObjectRef, placed
from ...model.resources import Deployed, Proposed
from ...model.steps import Apply, Patch
from ...model.values import get, text_at
from ...model.world import World
from .identity import holders
from .known import Known
from .managers import applies_on_server
from .refresh import as_compared


def applied(known: Known, world: World, old: Deployed | None, new: Proposed) -> Iterator[Patch]:
    if not (new.kind and new.kind in known.inventory.kinds) or new.settings.get(RENDER_TO):
        return
    name, namespace = (text_at(new.props, "metadata", key) for key in ("name", "namespace"))
    sides = (new.props, old.inputs if old else {})
    if name and any(get(side, *path) for side in sides for path in (("spec",), lock.LABEL)):
        holder = next((r for r in holders(known, world, new) if isinstance(r, Deployed)), None)
        target = holder.ref if holder else placed(ObjectRef(new.kind, namespace, name), "default")
        if holder:
            # Asked now and remembered: its own step may come later, and the refresh came before.
            as_compared(known, world, holder)
        earlier = tuple(known.applied.get(target, ()))
        leaving = _managers(known, earlier) | {old.field_manager if old else ""}
        yield Patch(old, new, new.urn, target, holder, new.settings, Apply(leaving, earlier))


def given_up(known: Known, going: Sequence[Deployed]) -> Iterator[Patch]:
    """For the Patches among entries that the provider is asked to delete."""
    for old in going:
        if not (_reaches_data(known, old) and applies_on_server(known, known.settings_for(old))):
            continue
        named = known.inventory.by_name.get((old.kind, old.ref.name), ())
        holder = next((r for r in named if r.uid == old.uid or r.ref == old.ref), None)
        others = (*going, *filter(None, map(known.state.by_urn.get, known.going)))
        leaving = {r.field_manager for r in others if r.ref == old.ref and not r.retain_on_delete}
        # What was applied under the same manager is given up as well.
        before = known.applied.get(old.ref, ())
        earlier = tuple(new for new in before if get(new.props, *FIXED_MANAGER) not in leaving)
        settings, managers = known.settings_for(old), _managers(known, earlier) | leaving
        yield Patch(old, None, old.urn, old.ref, holder, settings, Apply(managers, earlier))


def deletes_target(known: Known, old: Deployed) -> bool:
    """With server-side apply off, the provider deletes a Patch as it does any other resource."""
    return _reaches_data(known, old) and not applies_on_server(known, known.settings_for(old))


def _reaches_data(known: Known, old: Deployed) -> bool:
    is_idle = old.external or old.pending_replacement or known.settings_for(old).get(RENDER_TO)
    return old.is_patch and old.kind in known.inventory.kinds and not is_idle


def _managers(known: Known, proposals: Sequence[Proposed]) -> frozenset[str]:
    return frozenset(old.field_manager for old in map(known.state.match, proposals) if old)
