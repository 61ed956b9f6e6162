"""What installing or upgrading a Release does to guarded objects, its own or not."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import HookRuns, NotKnown, NotRendered, UntrustedRender
from ...model.changes import Edit, Group, Remount, Removal, object_of
from ...model.differences import changed_values
from ...model.effects import Fate, Unread, Upgrade
from ...model.inventory import Inventory
from ...model.resources import Deployed, Proposed
from ...model.run import Run
from ...model.steps import Deploy
from ...model.values import UNKNOWN, get, holds, map_at, text_at
from ...model.world import Found, History, Order, Render, Revision, Unreadable, World
from . import adoption, hooks, upgrade
from .records import Helm, Manifests

Changes = Iterator[Edit | Removal | Remount | Unread]


def changes(inventory: Inventory, run: Run, world: World, step: Deploy) -> Iterator[Group | Unread]:
    new = step.new
    is_known = new.is_configured and not holds(new.props, UNKNOWN)
    if not step.old and (run.offline or not is_known):
        return
    helm = Helm(inventory, world, step.old or _unlisted(new), step.settings)
    history, named_only = (None, {}) if step.frees_name else (yield from helm.history())
    if step.old and history is None:
        # Helm fails an upgrade of what it has no record of.
        return
    if history and not step.old:
        history, helm = _imported(helm, history)
    deployed = history.deployed.objects if history else ()
    held = named_only or helm.holders(deployed)
    lasting = filter(hooks.lasts, history.deployed.hooks if history else ())
    by_name = inventory.named_in_release(helm.release) if named_only else {}
    at_stake = {**by_name, **helm.guarded([*deployed, *(o for h in lasting for o in h.objects)])}
    whole = replace(object_of(helm.release), parts=helm.parts(at_stake))
    group = Group(whole, upgrade=_described(helm.release, new, is_install=history is None))
    if not is_known:
        doubt = NotKnown("an input of the Release or its provider")
        yield from [replace(group, doubt=doubt)] if at_stake else ()
        return
    order = Order(new.props, map_at(new.props, "values"))
    match world.render(new.settings, upgrade.order(helm, new, history) if history else order):
        case Found(render):
            found = [*_applied(helm, step, history, held, render)]
            yield from (each for each in found if isinstance(each, Unread))
            made = tuple(each for each in found if not isinstance(each, Unread))
            at_risk = at_stake or any(not isinstance(each, Remount) for each in made)
            blind = UntrustedRender(render.blind) if render.blind and at_risk else None
            yield replace(group, changes=made, doubt=blind)
        case Unreadable(reason):
            yield from _unrendered(run, group, reason)


def _unlisted(new: Proposed) -> Deployed:
    """An entry for a Release that the state does not have."""
    object_id = "/".join(text_at(new.props, key) for key in ("namespace", "name"))
    return Deployed(new.urn, new.type, object_id, inputs=new.props, outputs=new.props)


def _imported(helm: Helm, history: History) -> tuple[History | None, Helm]:
    """A new resource for a release that is there: it is imported and upgraded, or it fails."""
    release, latest = helm.release, history.latest
    replaces = release.inputs.get("replace") and latest.status == "failed"
    if replaces or latest.status in ("uninstalled", ""):
        return None, helm
    outputs = {**release.outputs, "status": {"revision": latest.number}}
    return history, replace(helm, release=replace(release, outputs=outputs))


def _described(old: Deployed, new: Proposed, *, is_install: bool) -> Upgrade:
    if is_install:
        return Upgrade(old.ref, is_install=True)
    versions = text_at(old.outputs, "version"), text_at(new.props, "version")
    other_chart = get(old.inputs, "chart") != get(new.props, "chart")
    return Upgrade(old.ref, *versions, other_chart, changed_values(old.inputs, new.props))


def _applied(
    helm: Helm, step: Deploy, history: History | None, held: Manifests, render: Render
) -> Changes:
    inputs, before = step.new.props, history.deployed if history else Revision(())
    yield from upgrade.changes(helm, held, render, forced=bool(inputs.get("forceUpdate")))
    yield from upgrade.remounts(helm, before.objects, render.objects)
    yield from _succeeded(helm, step, render)
    added = {ref: o for ref, o in helm.guarded(render.objects).items() if ref not in held}
    yield from adoption.changes(helm, added, step)
    # The provider passes each of these two options to Helm as "no hooks".
    if inputs.get("disableCRDHooks" if history else "disableWebhooks"):
        return
    runs = [(hooks.UPGRADE if history else hooks.INSTALL, render.hooks)]
    if inputs.get("atomic"):
        runs.append((hooks.ROLLBACK, before.hooks) if history else (hooks.UNINSTALL, render.hooks))
    for events, those in runs:
        lasting = (*before.objects, *render.objects)
        for each in (yield from hooks.victims(helm, events, those, lasting)):
            yield Removal(
                Fate.DELETED, HookRuns(each.event), (each.item,), successor=each.successor
            )


def _succeeded(helm: Helm, step: Deploy, render: Render) -> Changes:
    """Where the install replaces a Release, its workloads take the place of that one's."""
    # Also one in which the state names no data: a hook may have made the claim.
    if old := step.predecessor:
        settings = step.leaving.get(old, helm.inventory.state.settings_of(old))
        theirs = replace(helm, release=old, settings=settings)
        history, _ = yield from theirs.history()
        yield from upgrade.remounts(
            theirs, history.deployed.objects if history else (), render.objects
        )


def _unrendered(run: Run, group: Group, reason: str) -> Iterator[Group]:
    """A preview leaves it to the update. There, only a Release with data of its own is refused."""
    if run.offline:
        yield from [replace(group, doubt=UntrustedRender(reason))] if group.whole.parts else ()
    elif group.whole.parts:
        fate = Fate.UNDECIDED if run.preview else Fate.UNCHECKED
        yield replace(group, doubt=NotRendered(reason), fate=fate)
    elif not run.preview:
        why = f"the chart could not be rendered, so its hooks were not checked: {reason}"
        yield replace(group, doubt=UntrustedRender(why))
