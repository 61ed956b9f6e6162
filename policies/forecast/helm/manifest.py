"""What a newly rendered manifest does to the objects in the cluster: edit, drop or adopt them.

Helm: `performUpgrade` in action/upgrade.go, and `update` in kube/client.go.
"""

from dataclasses import replace

from ...model.answers import Render
from ...model.causes import AdoptedByHelm, DroppedByChart
from ...model.changes import Edit, HelmDeploy, KubeObject, Removal
from ...model.effects import Fate
from ...model.kinds import HELM_POLICY, RELEASE, ObjectRef, is_custom
from ...model.values import Props, get, is_true, map_at, merge, paths_to, put
from ...model.world import Risk
from . import uninstall
from .release import Manifests, Release


def changes_to_own(
    release: Release, own: Manifests, render: Render, *, is_forced: bool
) -> list[Edit | Removal]:
    """Returns what an upgrade does to the objects that the release has. The dropped come first."""
    rendered = release.by_ref(render.objects)
    hooks = release.by_ref(manifest for hook in render.hooks for manifest in hook.objects)
    dropped: list[KubeObject] = []
    changes: list[Edit | Removal] = []
    for part in release.parts(own):
        if part.ref in rendered:
            changes.append(_edit(release, part, rendered[part.ref], is_forced=is_forced))
        elif not is_deleted_when_dropped(release, part):
            continue
        elif part.ref in hooks:
            changes.append(Removal(Fate.DELETED, DroppedByChart(becomes_hook=True), (part,)))
        else:
            dropped.append(part)
    if dropped:
        changes.insert(0, Removal(Fate.DELETED, DroppedByChart(), tuple(dropped)))
    return changes


def changes_to_added(
    release: Release, added: Manifests, deploy: HelmDeploy
) -> list[Edit | Removal]:
    """Returns what happens to existing objects that the release renders for the first time.

    Helm adopts such an object if its annotations name the release, or under `takeOwnership`.
    Otherwise it fails without harm. Helm: `checkOwnership` in action/validate.go.
    """
    changes: list[Edit | Removal] = []
    for ref, manifest in added.items():
        entry = release.entry_of(ref)
        if entry:
            part = release.part(ref, entry.outputs)
            live = release.world.current(part, Risk.UNLIKELY_LOSS)
        else:
            part = release.part(ref, {"apiVersion": manifest["apiVersion"]})
            # As with a plain create, an object outside the state that cannot be read passes.
            live = release.world.peek(release.provider_config, part.api_version, ref)
        # An uninstall that comes first deletes its own objects, unless they have a resource policy.
        is_gone_by_then = deploy.follows_uninstall and not entry and get(live, *HELM_POLICY) is None
        takes_any = live is not None and is_true(deploy.new.props.get("takeOwnership"))
        if not is_gone_by_then and (takes_any or _names_the_release(release, live)):
            changes.append(Edit(part, declared_before={}, declared=manifest))
            changes += _removals_after_adoption(release, ref, deploy)
    return changes


def _edit(release: Release, part: KubeObject, after: Props, *, is_forced: bool) -> Edit:
    """Returns the edit that Helm makes to an object that it still renders.

    The edit clears each field of its `declared_before` that the new manifest does not set.
    """
    if is_custom(part.ref.kind) and not is_forced:
        return Edit(part, part.last_known, after, is_two_way_merge=True)
    live = release.world.current(part, Risk.FAILED_UPDATE if is_forced else Risk.NONE)
    # A forced upgrade overwrites the whole object.
    if is_forced and live:
        return Edit(part, live, after)
    # A null in either manifest clears the field, whoever has set it. So pretend that the old
    # manifest had the live value.
    before = part.last_known
    for path in (*paths_to(part.last_known, None), *paths_to(after, None)):
        if all(isinstance(key, str) for key in path):
            before = merge(before, put({}, path, get(live, *path)))
    return Edit(part, before, after)


def is_deleted_when_dropped(release: Release, part: KubeObject) -> bool:
    """True if an upgrade deletes an object that the chart no longer renders.

    It spares one whose live annotation is exactly `keep`. The stored manifest does not count.
    """
    seems_kept = get(part.last_known, *HELM_POLICY) == "keep"
    live = release.world.current(part, Risk.LOSS if seems_kept else Risk.NONE)
    return bool(live) and get(live, *HELM_POLICY) != "keep"


def _names_the_release(release: Release, live: Props | None) -> bool:
    annotations = map_at(live, "metadata", "annotations")
    return (
        annotations.get("meta.helm.sh/release-name") == release.entry.ref.name
        and annotations.get("meta.helm.sh/release-namespace") == release.entry.ref.namespace
    )


def _removals_after_adoption(release: Release, ref: ObjectRef, deploy: HelmDeploy) -> list[Removal]:
    """Returns the deletion of an adopted object by its old resource, or by its old Release."""
    removals = []
    for item in deploy.departing_entries(ref):
        if item.entry is None or not release.may_share_cluster_with(item.entry):
            continue
        if item.ref.kind == RELEASE:
            if item.ref == release.entry.ref:
                continue
            old_release = Release.of_object(release.inventory, release.world, item)
            item = replace(item, parts=uninstall.deleted_by_uninstall(old_release))
            if all(part.ref != ref for part in item.parts):
                continue
        removals.append(Removal(Fate.DELETED, AdoptedByHelm(item.urn), (item,)))
    return removals
