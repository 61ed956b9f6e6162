"""`k8s-guard audit`: what a stack has to lose, and what the provider policies would say."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..assembly import build_judge
from ..forecast.objects import locks, operated
from ..forecast.objects.cluster import Cluster
from ..forecast.objects.deployers import DEPLOYERS
from ..forecast.objects.stakes import stake_of
from ..forecast.objects.table import rules_of
from ..messages.report import Guarded, Report, Size, Survey
from ..messages.text import listing
from ..model import lock, paths, quantity, values
from ..model.changes import object_of
from ..model.disk_hints import asks_for_storage, likely_disk_sizes
from ..model.findings import Finding
from ..model.inventory import Inventory
from ..model.kinds import RELEASE, Kind, is_custom
from ..model.resources import Entry, Proposed, State
from ..model.run import Run
from ..model.urn import stack_of
from ..model.values import Value, get
from ..sources.offline import Offline
from ..verdict.config import Config


def survey(state: State, config: Config, runtime: str) -> Survey:
    """Returns the audit of a state: its guarded objects, its findings, and what it cannot show."""
    inventory = config.settings.inventory_of(state)
    sources = Offline(Path(), os.environ, reason="an audit reads only the state")
    # A judge that is given no state knows of no change, and runs only the provider policies.
    judge = build_judge(config, Run(os.environ, offline=True, runtime=runtime), sources)

    findings: list[Finding] = []
    for entry in state.by_urn.values():
        if not entry.external:
            findings.extend(judge.resource(_as_proposed(entry, state.provider_of(entry))))

    objects = []
    for entry in inventory.guarded:
        cluster = Cluster(inventory, judge.world, object_of(entry))
        objects.append(_describe(cluster, entry))

    unguarded_kinds = _unguarded_kinds_with_storage(inventory)
    unseen = tuple(_not_checked(inventory, unguarded_kinds))
    return Survey(
        stack=stack_of(state.resources[0].urn) if state.resources else "",
        objects=tuple(objects),
        suspects=unguarded_kinds,
        report=Report(tuple(findings), unseen),
    )


def _as_proposed(entry: Entry, provider: Entry | None = None) -> Proposed:
    """Returns an entry as the engine would show it if the program declared it unchanged."""
    return Proposed(
        urn=entry.urn,
        type=entry.type,
        load=lambda: entry.inputs,
        provider=_as_proposed(provider) if provider else None,
    )


def _describe(cluster: Cluster, entry: Entry) -> Guarded:
    """Returns the audit's row for one guarded entry."""
    contents = tuple(f"{ref}" for ref in cluster.inventory.guarded_in_release(entry))
    if not contents:
        contents = stake_of(cluster, entry.outputs).contents

    # The lock's label is on the object's Namespace, or on a cluster-scoped object itself.
    label_holder = locks.label_bearer_in_state(cluster)
    return Guarded(
        entry=entry,
        sizes=tuple(_disk_sizes(entry)),
        contents=contents,
        labelled=None if label_holder is None else lock.is_labelled(label_holder),
    )


def _disk_sizes(entry: Entry) -> Iterator[Size]:
    """Yields the sizes of the entry's disks. Those of a Release are guessed from its values."""
    rules = rules_of(entry.kind)
    if rules.operator:
        for place, storage_class in operated.disks(rules.operator, entry.outputs):
            yield _format_size(place.path, place.value, storage_class)
    elif entry.kind == RELEASE:
        for path, size in likely_disk_sizes(entry.outputs.get("values"), ("values",)):
            yield _format_size(path, size)
    elif rules.size:
        size = get(entry.outputs, *rules.size)
        if size is not None:
            yield _format_size(rules.size, size)


def _format_size(path: values.Path, size: Value, storage_class: Value = None) -> Size:
    return Size(
        field=paths.format_path(path),
        size=quantity.format_size(size),
        # The f-string turns a secret class into "[secret]".
        storage_class=f"{storage_class}" if isinstance(storage_class, str) else None,
    )


def _unguarded_kinds_with_storage(inventory: Inventory) -> tuple[Kind, ...]:
    """Returns the custom kinds that are not guarded, although their spec seems to ask for disks."""
    kinds: list[Kind] = []
    for entry in inventory.data_holders:
        kind = entry.kind
        if kind is None or not is_custom(kind):
            continue
        if kind in inventory.guarded_kinds or kind in DEPLOYERS or kind in kinds:
            continue
        if asks_for_storage(entry.outputs.get("spec")):
            kinds.append(kind)
    return tuple(kinds)


def _not_checked(inventory: Inventory, unguarded_kinds: tuple[Kind, ...]) -> Iterator[str]:
    """Yields a sentence for each thing that the state alone cannot show."""
    releases = [f"{entry.ref}" for entry in inventory.guarded if entry.kind == RELEASE]
    if releases:
        yield (
            f"The state has only the names of what is in {listing(releases)}, and the values that "
            "the program gives. It has no size that a chart sets by default."
        )

    if any(lock.is_labelled(entry.outputs) for entry in inventory.guarded):
        yield "The state shows the lock's label, and not whether the cluster has the lock."

    custom_resources = [
        f"{entry.ref}"
        for entry in inventory.data_holders
        if entry.kind in DEPLOYERS or rules_of(entry.kind).operator
    ]
    if custom_resources:
        yield f"The state does not have the claims that are made for {listing(custom_resources)}."

    for kind in unguarded_kinds:
        name = f"{kind.group}/{kind.name}"
        yield (
            f"{name} seems to hold storage, and is not guarded: only the claims that it owns are. "
            f'Add "{name}" to guardedKinds.'
        )
