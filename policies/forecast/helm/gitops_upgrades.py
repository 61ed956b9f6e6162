"""What Flux or Argo CD does to a release, once its chart or its values are edited.

Neither keeps a manifest that the pack could rely on, so it renders both the old and the new chart.
"""

from dataclasses import replace

from ...model import gitops, paths
from ...model.answers import Found, Render, RenderRequest
from ...model.causes import DroppedByChart
from ...model.changes import (
    Edit,
    KubeObject,
    ReleaseChanges,
    Remount,
    Removal,
    UnrenderedUpgrade,
    object_of,
)
from ...model.differences import changed_values
from ...model.effects import Fate, Upgrade
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, RELEASE, RELEASE_TYPE, ObjectRef
from ...model.resources import Entry
from ...model.values import get, has_encrypted, has_unknown, text_at
from ...model.world import Risk, World
from . import manifest, successors
from .gitops_charts import DeployedChart, old_and_new_charts
from .release import Release


def changes_of_edit(
    inventory: Inventory, world: World, edit: Edit
) -> list[ReleaseChanges | UnrenderedUpgrade]:
    """Returns the upgrades that follow from an edit of a HelmRelease or an Application.

    While the spec has an unknown value there are none. The update judges the edit before its step.
    """
    if edit.target.ref.kind not in (gitops.HELM_RELEASE, gitops.APPLICATION):
        return []
    specs = [edit.declared_before.get("spec"), edit.declared.get("spec")]
    if not all(specs) or has_unknown(specs) or has_encrypted(specs):
        return []
    changes: list[ReleaseChanges | UnrenderedUpgrade] = []
    for old, new in old_and_new_charts(
        inventory, world, edit.target, edit.declared_before, edit.declared
    ):
        # `forecast/objects/deployers.py` judges the edits that delete the whole release.
        is_moved = (old.namespace, old.name) != (new.namespace, new.name)
        if old == new or (is_moved and _prunes(edit)):
            continue
        upgrade = _describe(old, new)
        rendered = _by_rendering(inventory, world, edit, old, new)
        if rendered is None:
            changes.append(UnrenderedUpgrade(edit, upgrade, old.values, new.values))
        else:
            changes.append(replace(rendered, upgrade=upgrade))
    return changes


def _describe(old: DeployedChart, new: DeployedChart) -> Upgrade:
    return Upgrade(
        release=ObjectRef(RELEASE, old.namespace, old.name),
        old_version=text_at(old.source, "version"),
        new_version=text_at(new.source, "version"),
        other_chart=get(old.source, "chart") != get(new.source, "chart"),
        changed_values=changed_values({"values": old.values}, {"values": new.values}),
    )


def _by_rendering(
    inventory: Inventory, world: World, edit: Edit, old: DeployedChart, new: DeployedChart
) -> ReleaseChanges | None:
    """Returns the changes that the two renders show, or None if they cannot be had."""
    target = edit.target
    if target.provider_config is None or gitops.is_remote(edit.declared):
        return None
    release = Release(inventory, world, _as_entry(target, old), target.provider_config)
    # Without a claim in its namespace, the chart is not worth a download.
    claims = world.list_objects(target, "v1", CLAIM.name, old.namespace, Risk.NONE)
    if claims == ():
        return ReleaseChanges(object_of(release.entry))
    before = _render(release, old) if claims else None
    after = _render(release, new) if before else None
    if before is None or after is None:
        return None

    if old.namespace != new.namespace:
        moved = replace(release, entry=_as_entry(target, new))
        remounts = successors.remounts_of_reinstall(release, before.objects, moved, after.objects)
        return ReleaseChanges(object_of(release.entry), tuple(remounts))

    own = release.guarded(before.objects)
    changes: list[Edit | Removal | Remount] = []
    if target.ref.kind == gitops.APPLICATION:
        rendered = release.by_ref(after.objects)
        dropped = release.parts({ref: each for ref, each in own.items() if ref not in rendered})
        changes.append(_pruning_by_argo(world, edit, dropped))
        own = {ref: each for ref, each in own.items() if ref in rendered}
    changes += manifest.changes_to_own(release, own, after, is_forced=False)
    changes += successors.remounts_of_upgrade(release, before.objects, after.objects)
    return ReleaseChanges(object_of(release.entry), tuple(changes))


def _as_entry(deployer: KubeObject, chart: DeployedChart) -> Entry:
    """Returns a made-up entry of a Release for a deployer's chart.

    The deployer's generation stands for the revision, so that an approval serves for one edit.
    """
    generation = get(deployer.last_known, "metadata", "generation")
    declared_by = deployer.declared_by
    return Entry(
        urn=deployer.urn,
        type=RELEASE_TYPE,
        id="/".join((chart.namespace, chart.name)),
        inputs={"values": chart.values},
        outputs={
            "name": chart.name,
            "namespace": chart.namespace,
            "status": {"revision": generation},
        },
        provider=declared_by.provider if declared_by else "",
        created=declared_by.created if declared_by else "",
    )


def _render(release: Release, chart: DeployedChart) -> Render | None:
    if chart.source is None:
        return None
    inputs = {**chart.source, "name": chart.name, "namespace": chart.namespace}
    answer = release.world.render(
        release.provider_config, RenderRequest(inputs, chart.values, revision=2)
    )
    return answer.value if isinstance(answer, Found) and not answer.value.assumptions else None


def _prunes(edit: Edit) -> bool:
    """True if the deployer deletes the objects that its chart no longer has."""
    if edit.target.ref.kind == gitops.HELM_RELEASE:
        return True
    return get(edit.declared, *paths.parse(gitops.ARGO_PRUNE)) is True


def _pruning_by_argo(world: World, edit: Edit, dropped: tuple[KubeObject, ...]) -> Removal:
    """Returns the removal of those dropped objects that Argo CD deletes.

    Only `Prune=false` spares one. Helm's `keep` counts only when the Application itself is deleted.
    """
    pruned = []
    for item in dropped:
        options = gitops.sync_options(world.current(item, Risk.NONE) or {})
        if _prunes(edit) and "Prune=false" not in options:
            pruned.append(item)
    return Removal(Fate.DELETED, DroppedByChart(by_argo=True), tuple(pruned))
