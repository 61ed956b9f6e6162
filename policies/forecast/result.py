"""The forecast from the result of a run: what is gone, and what was replaced unforeseen."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.causes import Removed, SeenInResult
from ..model.effects import Effect, Fate
from ..model.kinds import RELEASE
from ..model.resources import Deployed, Proposed
from ..model.values import UNKNOWN, Props, get, holds, leaves, list_at, map_at, text_at
from . import foreign, masked, providers, releases
from .consequences import consequences
from .diff import name_path
from .identity import missing_component
from .losses import destroyed, is_spared, outermost_first
from .replacement import Replacement
from .scene import Scene


def conclude(scene: Scene, results: Sequence[Proposed]) -> list[Effect]:
    outcomes = {urn: r for r in results for urn in (*r.aliases, r.urn)}
    entries = [r for r in scene.state.by_urn.values() if scene.targets.includes(r.urn)]
    scene.progress.removed.update(r.urn for r in entries if r.urn not in outcomes)
    new_types = {r.type for r in results if scene.state.match(r) is None}
    # After an update, a read would find every lost object gone and call that harmless.
    judged = replace(scene, ask_cluster=scene.run.preview)

    effects: list[Effect] = []
    for old in outermost_first(r for r in entries if r.kind and r in scene.inventory.watched):
        outcome = outcomes.get(old.urn)
        if outcome is None:
            if old.kind == RELEASE and not scene.run.preview and not is_spared(scene, old):
                stakes = releases.found_gone(scene, old)
            else:
                stakes = () if _became_a_read(old, results) else destroyed(judged, old)
            if stakes:
                renamed = old.type in new_types
                cause = Removed(old.urn, renamed, missing_component(scene, old) if renamed else "")
                effects.append(Effect(Fate.DELETED, cause, stakes, in_result=True))
        elif plan := _unforeseen_replacement(scene, old, outcome):
            found = consequences(judged, old, outcome, plan).effects
            effects += (replace(e, in_result=True) for e in found if e.fate is Fate.REPLACED)
        if outcome and scene.run.preview:
            effects += masked.released(scene, old, outcome, outcomes)
    if scene.run.preview:
        effects += foreign.possible_cascades(scene, outcomes)
    return effects


def _became_a_read(old: Deployed, results: Sequence[Proposed]) -> bool:
    """A `.get()` is missing from the result, and shows only in what still uses its name."""
    return any(old.urn in r.dependencies and old.ref.name in leaves(r.props) for r in results)


def _unforeseen_replacement(scene: Scene, old: Deployed, outcome: Proposed) -> Replacement | None:
    progress = scene.progress
    if old.urn in progress.replaced or old.urn in progress.undecided:
        return None
    name = text_at(outcome.props, *name_path(old.kind))
    uid = text_at(outcome.props, "metadata", "uid")
    same_name = name in ("", old.ref.name)
    if not same_name:
        replaced = True
    elif uid and scene.run.preview:
        # Another UID alone may only mean that someone recreated the object outside Pulumi.
        replaced = _has_new_manager(scene, old, outcome.props)
    elif uid:
        replaced = uid != old.uid and old.urn in progress.unchanged
    elif _deletes_first_untried(scene, old):
        return Replacement(SeenInResult(presumed=True), delete_first=True, same_name=True)
    else:
        # An update with unknown inputs has no UID either. One that changes nothing keeps it.
        replaced = bool(old.uid) and old.urn in progress.unchanged
    plan = Replacement(SeenInResult(), bool(outcome.delete_before_replace), same_name)
    return plan if replaced else None


def _deletes_first_untried(scene: Scene, old: Deployed) -> bool:
    """For a changed resource with no UID in the result, though an update would have had a dry run.

    From provider 4.29, and without server-side apply, that is all that a create shows. Such a
    create fails on the object that is there, so it loses data only if the delete comes first.
    """
    new = scene.progress.proposals.get(old.urn)
    if not (scene.run.preview and old.uid and new and new.delete_before_replace):
        return False
    if old.urn in scene.progress.unchanged:
        return False
    if holds(new.props, UNKNOWN) or not providers.is_configured(new):
        return False
    return scene.reaches(old)


def _has_new_manager(scene: Scene, old: Deployed, outputs: Props) -> bool:
    """A previewed create is a dry run on the live object, under a field manager of its own.

    A Patch adds a manager too, but one that does not own all that the resource declares.
    """
    proposal = scene.progress.proposals.get(old.urn)
    declared = proposal.props if proposal else old.inputs
    fields = [
        (*path, key)
        for path in (("spec",), ("metadata", "labels"), ("metadata", "annotations"))
        for key in map_at(declared, *path)
    ]
    known = {text_at(e, "manager") for e in list_at(old.outputs, "metadata", "managedFields")}
    known.add(text_at(old.outputs, "__fieldManager"))
    return any(
        text_at(entry, "manager").startswith("pulumi-kubernetes-")
        and text_at(entry, "manager") not in known
        and bool(fields)
        and all(get(entry, "fieldsV1", *(f"f:{k}" for k in field)) is not None for field in fields)
        for entry in list_at(outputs, "metadata", "managedFields")
    )
