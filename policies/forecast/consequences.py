"""The effects of one replacement: on its own object, and on all that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..model.causes import Cascade, NotKnown, OwnerReplaced, Renumbered
from ..model.effects import Effect, Fate, Stake
from ..model.kinds import PROVIDER_TYPE, STATEFUL_SET
from ..model.resources import Deployed, Proposed
from ..model.urn import name_of
from ..model.values import UNKNOWN, get, holds
from . import cascade, statefulsets
from .diff import is_auto_named
from .edit import Edit
from .losses import destroyed, distinct, outermost_first
from .replacement import Replacement
from .scene import Scene
from .stakes import stake_of


@dataclass(frozen=True)
class Consequences:
    effects: tuple[Effect, ...]
    deleted_first: tuple[Deployed, ...]


def consequences(scene: Scene, old: Deployed, new: Proposed, plan: Replacement) -> Consequences:
    cause = plan.cause
    is_set = old.kind == STATEFUL_SET
    if is_set and plan.same_name and holds(_template_names(new), UNKNOWN):
        cause = NotKnown("the name of a claim template")
    undecided = isinstance(cause, NotKnown)
    fate = Fate.UNDECIDED if undecided else Fate.REPLACED
    # The entry counts as replaced from here on, for those that are `deletedWith` it.
    progress = replace(scene.progress, replaced={**scene.progress.replaced, old.urn: cause})
    scene = replace(scene, progress=progress, ask_cluster=scene.ask_cluster and not undecided)

    comes_back = plan.delete_first and plan.same_name
    if is_set:
        comes_back = comes_back and statefulsets.keeps_templates(old.outputs, new.props)
    own = _own_stakes(scene, old, comes_back)
    cascades = plan.delete_first and old.urn not in scene.progress.deleted_first
    dependents = cascade.deleted_before(scene, old) if cascades else []
    others = distinct(
        stake
        for r in outermost_first(dependents)
        for stake in destroyed(scene, r, comes_back=not is_auto_named(r.urn, r.inputs))
    )

    effects: list[Effect] = []
    if own:
        by_owner = own[0].urn != old.urn and old.kind is not None and not undecided
        why = OwnerReplaced(label(old), cause) if by_owner else cause
        effects.append(Effect(fate, why, distinct(own + others)))
    elif others:
        effects.append(Effect(fate, cause if undecided else Cascade(label(old), cause), others))
    if is_set and comes_back and not own and scene.inventory.is_guarded(old):
        effects += _reattached(old, new)
    return Consequences(tuple(effects), tuple(dependents))


def _template_names(new: Proposed) -> object:
    templates = get(new.props, *statefulsets.TEMPLATES)
    if not isinstance(templates, list):
        return templates
    return [get(template, "metadata", "name") for template in templates]


def _own_stakes(scene: Scene, old: Deployed, comes_back: bool) -> tuple[Stake, ...]:
    if old.type != PROVIDER_TYPE:
        return destroyed(scene, old, comes_back=comes_back)
    managed = scene.inventory.by_provider.get(f"{old.urn}::{old.id}", ())
    return distinct(stake for r in outermost_first(managed) for stake in destroyed(scene, r))


def _reattached(old: Deployed, new: Proposed) -> Iterator[Effect]:
    edit = Edit(stake_of(old, old.outputs), old.outputs, old.inputs, new.props, new.ignore_changes)
    yield from statefulsets.template_changes(edit, Fate.REATTACHED)
    yield from (e for e in statefulsets.replica_changes(edit) if isinstance(e.cause, Renumbered))


def label(resource: Deployed) -> str:
    return f"{resource.ref}" if resource.kind else f'{resource.type} "{name_of(resource.urn)}"'
