"""Changes that leave an object standing, but can still fail or cost it its claims."""

from collections.abc import Iterator

from ..model import paths
from ..model.effects import Effect
from ..model.kinds import CLAIM, STATEFUL_SET, ObjectRef, holds_data
from ..model.resources import Deployed, Proposed
from ..model.values import Props, get, reveal, text_at
from . import claims, statefulsets
from .diff import object_changes
from .edit import Edit
from .identity import holders
from .scene import Scene, with_secrets_of
from .secrets import paths_read
from .stakes import describe, stake_of

_FORECASTS = {CLAIM: claims.in_place, STATEFUL_SET: statefulsets.in_place}


KINDS = frozenset(_FORECASTS)


def of_edit(edit: Edit) -> Iterator[Effect]:
    if forecast := _FORECASTS.get(edit.stake.ref.kind):
        yield from forecast(edit)


def is_changed(scene: Scene, old: Deployed, new: Proposed) -> bool:
    """A value that is still encrypted counts as changed only where a verdict can depend on it."""
    if old.failed or new.planned:
        return True
    matters = paths_read(scene.inventory, old)
    return any(
        not change.sealed
        or any(paths.contains(p, change.path) or paths.contains(change.path, p) for p in matters)
        for change in object_changes(old, new.props, new.ignore_changes)
    )


def updated(scene: Scene, old: Deployed, new: Proposed) -> Iterator[Effect]:
    """For an object that `new` is applied to, whether or not it is the same resource."""
    if old.kind not in _FORECASTS or not scene.inventory.is_guarded(old):
        return
    # Only a claim's size and a set's replicas are worth a call to the cluster.
    ask = old.kind == CLAIM or statefulsets.may_scale_away(old.outputs, new.props)
    current = scene.live_object(old) if ask else old.outputs
    if current is not None:
        stake = stake_of(old, current)
        yield from of_edit(Edit(stake, current, old.inputs, new.props, new.ignore_changes))


def patched(scene: Scene, old: Deployed | None, new: Proposed) -> Iterator[Effect]:
    """For a Patch, whose target may be another resource's object, a set's claim, or anybody's."""
    if new.kind not in _FORECASTS or new.kind is None or not get(new.props, "spec"):
        return
    if old and not scene.run.refresh and not is_changed(scene, old, new):
        return
    ref = ObjectRef(
        new.kind,
        text_at(new.props, "metadata", "namespace") or "default",
        text_at(new.props, "metadata", "name"),
    )
    settings: Props = new.provider.props if new.provider else {}
    if not ref.name or settings.get("renderYamlToDirectory"):
        return
    owner = next(holders(scene, new), None)
    known = old if old and old.ref == ref else owner
    api_version = text_at(new.props, "apiVersion")
    current = scene.live(settings, api_version, ref, known.outputs if known else {})
    current = with_secrets_of(current, [r.inputs.get("spec") for r in (old, owner) if r])
    if current and holds_data(new.kind, current, scene.inventory.kinds):
        token = text_at(current, "metadata", "uid") or reveal(ref.name)
        stake = stake_of(owner, current) if owner else describe(new.urn, ref, token, current)
        yield from of_edit(Edit(stake, current, {}, new.props, new.ignore_changes))
