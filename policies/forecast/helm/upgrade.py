"""What an upgrade renders, and what it does to the objects that the release has."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from ...model.causes import DroppedByChart
from ...model.changes import Edit, KubeObject, Remount, Removal, look
from ...model.effects import Fate, Unread
from ...model.inventory import kinds_in_release
from ...model.kinds import HELM_POLICY, is_custom
from ...model.mounts import WORKLOADS, mounts_a_claim, succeeds
from ...model.resources import Proposed
from ...model.values import Props, get, map_at, merge, places, put
from ...model.world import History, Order, Render
from .records import Helm, Manifests


def order(helm: Helm, new: Proposed, history: History) -> Order:
    deployed, given = history.deployed, map_at(new.props, "values")
    kinds = [(kind, key.partition("/")[2]) for kind, key in kinds_in_release(helm.release)]
    apis = tuple(api for kind, version in kinds for api in (version, f"{version}/{kind.name}"))
    asked = Order(new.props, given, history.latest.number + 1, api_versions=apis)
    if new.props.get("resetValues"):
        return asked
    if new.props.get("reuseValues"):
        values = merge(deployed.chart_defaults, merge(deployed.values, given))
        # The old defaults take the place of the new ones, where Helm's record gives them.
        return replace(asked, values=values, with_defaults=not deployed.status)
    return replace(asked, values=given or deployed.values)


def changes(
    helm: Helm, held: Manifests, render: Render, *, forced: bool
) -> Iterator[Edit | Removal | Unread]:
    rendered = helm.by_ref(render.objects)
    hooks = helm.by_ref(manifest for hook in render.hooks for manifest in hook.objects)
    dropped: list[KubeObject] = []
    others: list[Edit | Removal] = []
    for part in helm.parts(held):
        after = rendered.get(part.ref)
        if after:
            two_way = is_custom(part.ref.kind) and not forced
            before = part.recorded if two_way else (yield from _cleared(helm, part, after, forced))
            others.append(Edit(part, before, after, two_way=two_way))
            continue
        # An upgrade reads `keep` from the live object, letter for letter.
        current = yield from look(helm.world, part, needed=part.ref.kind in helm.inventory.kinds)
        if current and get(current, *HELM_POLICY) != "keep":
            if part.ref in hooks:
                others.append(Removal(Fate.DELETED, DroppedByChart(becomes_hook=True), (part,)))
            else:
                dropped.append(part)
    yield from [Removal(Fate.DELETED, DroppedByChart(), tuple(dropped))] if dropped else ()
    yield from others


def remounts(helm: Helm, deployed: Iterable[Props], rendered: Iterable[Props]) -> Iterator[Remount]:
    before, after = (
        {ref: o for ref, o in helm.by_ref(side).items() if ref.kind in WORKLOADS}
        for side in (deployed, rendered)
    )
    for ref, old in before.items():
        added = (
            o for new, o in after.items() if new not in before and new.namespace == ref.namespace
        )
        new = after.get(ref) or next((o for o in added if succeeds(o, old)), None)
        if new and mounts_a_claim(old):
            yield Remount(helm.part(ref, old), new)


def _cleared(
    helm: Helm, part: KubeObject, after: Props, forced: bool
) -> Generator[Unread, None, Props]:
    """The fields that go unless the new manifest sets them.

    Besides those of the old one, they are any that either has as null, and all in a forced upgrade.
    """
    fields, nulls = part.recorded, [*places(part.recorded, None), *places(after, None)]
    current = yield from look(helm.world, part, needed=forced)
    for path in (path for path in nulls if all(isinstance(key, str) for key in path)):
        fields = merge(fields, put({}, path, get(current, *path)))
    return (forced and current) or fields
