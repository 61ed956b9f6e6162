"""Helm takes over an object that is there, if its annotations name the release."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...model.causes import Adopted
from ...model.changes import Edit, Removal, look, object_of
from ...model.effects import Fate, Unread
from ...model.kinds import HELM_POLICY, RELEASE, ObjectRef
from ...model.resources import Deployed
from ...model.steps import Deploy
from ...model.values import Props, get
from . import uninstall
from .records import Helm, Manifests


def changes(helm: Helm, added: Manifests, step: Deploy) -> Iterator[Edit | Removal | Unread]:
    """For the objects that the release did not have. On any other that is there, Helm fails."""
    for ref, manifest in added.items():
        entry = helm.entry_of(ref)
        part = helm.part(ref, entry.outputs if entry else {"apiVersion": manifest["apiVersion"]})
        current = yield from look(helm.world, part, needed=entry is not None)
        # An uninstall that comes first takes what is its own, unless that has a resource policy.
        stays = not step.frees_name or entry or get(current, *HELM_POLICY) is not None
        if stays and _may_adopt(helm.release, current):
            yield Edit(part, {}, manifest)
            yield from _deleted_later(helm, ref, step.leaving)


def _may_adopt(release: Deployed, live: Props | None) -> bool:
    named = (
        get(live, "metadata", "annotations", f"meta.helm.sh/release-{key}")
        for key in ("name", "namespace")
    )
    return [*named] == [release.ref.name, release.ref.namespace]


def _deleted_later(
    helm: Helm, ref: ObjectRef, leaving: Mapping[Deployed, Props]
) -> Iterator[Removal | Unread]:
    for holder, settings in leaving.items():
        item = object_of(holder, settings)
        if holder.kind == RELEASE and holder.ref != helm.release.ref:
            named = ref in helm.inventory.named_in_release(holder)
            theirs = replace(helm, release=holder, settings=settings)
            item = replace(item, parts=(yield from uninstall.foreseen(theirs)) if named else ())
        if ref in (holder.ref, *(part.ref for part in item.parts)) and helm.reaches(holder):
            yield Removal(Fate.DELETED, Adopted(holder.urn), (item,))
