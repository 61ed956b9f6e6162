"""What upgrading a Release changes among its guarded objects."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from ...model.causes import DroppedByChart, NotKnown, NotRendered, UntrustedRender
from ...model.changes import Edit, Group, KubeObject, Removal, look, object_of
from ...model.differences import changed_values
from ...model.effects import Fate, Unread, Upgrade
from ...model.inventory import Inventory
from ...model.kinds import HELM_POLICY
from ...model.resources import Proposed
from ...model.run import Run
from ...model.steps import Update
from ...model.values import UNKNOWN, Props, get, holds, map_at, merge, text_at
from ...model.world import Found, Render, Revision, Unreadable, World
from . import records
from .records import Manifests


def changes(inventory: Inventory, run: Run, world: World, step: Update) -> Iterator[Group | Unread]:
    old, new = step.old, step.new
    history, named_only = yield from records.history(inventory, world, old, step.settings)
    deployed = history.deployed
    lasting_hooks = (hook for hook in deployed.hooks if not _recreated_on_upgrade(hook))
    held = named_only or records.guarded_in(inventory, old, (*deployed.objects, *lasting_hooks))
    if not held:
        return
    versions = text_at(old.outputs, "version"), text_at(new.props, "version")
    other_chart = get(old.inputs, "chart") != get(new.props, "chart")
    upgrade = Upgrade(old.ref, *versions, other_chart, changed_values(old.inputs, new.props))
    whole = replace(object_of(old), parts=records.parts(old, held, step.settings))
    group = Group(whole, upgrade=upgrade)
    if holds(new.props, UNKNOWN) or not new.is_configured:
        yield replace(group, doubt=NotKnown("an input of the Release or its provider"))
        return
    values = _values(new.props, deployed)
    if new.props.get("reuseValues") and not new.props.get("resetValues"):
        values = merge(deployed.chart_defaults, values)
    match world.render(new.settings, new.props, values):
        case Found(render):
            found = yield from _compare(world, new, whole, records.by_ref(old, render.objects))
            yield replace(group, changes=found, doubt=_doubt(new, render, held))
        case Unreadable(reason):
            doubt = UntrustedRender(reason) if run.offline else NotRendered(reason)
            fate = Fate.UNDECIDED if run.offline or run.preview else Fate.UNCHECKED
            yield replace(group, doubt=doubt, fate=fate)


def _values(inputs: Props, deployed: Revision) -> Props:
    """The values that Helm upgrades with."""
    given = map_at(inputs, "values")
    if inputs.get("resetValues"):
        return given
    return merge(deployed.values, given) if inputs.get("reuseValues") else given or deployed.values


def _compare(
    world: World, new: Proposed, whole: KubeObject, rendered: Manifests
) -> Generator[Unread, None, tuple[Edit | Removal, ...]]:
    dropped: list[KubeObject] = []
    others: list[Edit | Removal] = []
    for part in whole.parts:
        after = rendered.get(part.ref, {})
        rerun = _recreated_on_upgrade(after)
        if _hook_events(part.recorded):
            # Helm does not track a hook's object, and deletes it only to run the hook again.
            if not rerun or new.props.get("disableCRDHooks"):
                continue
        elif after and not _hook_events(after):
            others.append(Edit(part, part.recorded, after))
            continue
        # An upgrade reads `keep` from the live object, letter for letter. A hook ignores it.
        current = yield from look(world, part)
        if current and (rerun or get(current, *HELM_POLICY) != "keep"):
            if after:
                others.append(Removal(Fate.DELETED, DroppedByChart(becomes_hook=True), (part,)))
            else:
                dropped.append(part)
    return (Removal(Fate.DELETED, DroppedByChart(), tuple(dropped)), *others)


def _annotation_list(manifest: Props, name: str) -> set[str]:
    text = text_at(manifest, "metadata", "annotations", name)
    return {word.strip().lower() for word in text.split(",") if word.strip()}


def _hook_events(manifest: Props) -> set[str]:
    return _annotation_list(manifest, "helm.sh/hook")


def _recreated_on_upgrade(manifest: Props) -> bool:
    policies = _annotation_list(manifest, "helm.sh/hook-delete-policy") or {"before-hook-creation"}
    on_upgrade = not _hook_events(manifest).isdisjoint({"pre-upgrade", "post-upgrade"})
    return on_upgrade and "before-hook-creation" in policies


def _doubt(new: Proposed, render: Render, held: Manifests) -> UntrustedRender | None:
    if new.props.get("postrender"):
        return UntrustedRender("the Release has a post-renderer, which the pack does not run")
    kinds = {ref.kind.name for ref in held}
    if file := next((file for file, kind in render.conditional if kind in kinds), None):
        return UntrustedRender(f"{file} depends on `lookup` or on whether this is an upgrade")
    return None
