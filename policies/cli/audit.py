"""`k8s-guard audit`: what a stack has to lose, and what the provider policies would say."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path as Folder

from ..assembly import build_judge
from ..forecast.objects import locks, operated
from ..forecast.objects.deployers import DEPLOYERS
from ..forecast.objects.stakes import stake_of
from ..forecast.objects.table import take_stock, traits_of
from ..messages.report import Guarded, Report, Size, Survey
from ..messages.sentences import listing
from ..model import lock, paths, quantity
from ..model.changes import object_of
from ..model.inventory import Inventory
from ..model.kinds import RELEASE, Kind, is_custom
from ..model.resources import Deployed, Proposed, State
from ..model.run import Run
from ..model.urn import stack_of
from ..model.values import SEALED, Path, Value, get, map_at
from ..sources.offline import Offline
from ..verdict.config import Config

_OF_STORAGE = ("persist", "storage", "volume", "pvc", "disk")


def survey(state: State, config: Config, runtime: str) -> Survey:
    inventory = take_stock(state, config.settings.listed)
    # With no state, the judge knows of no change, and runs only the provider policies.
    world = Offline(Folder(), os.environ, "an audit reads only the state")
    judge = build_judge(config, Run(os.environ, offline=True, runtime=runtime), world)
    managed = (r for r in state.by_urn.values() if not r.external)
    findings = tuple(f for r in managed for f in judge.resource(_as_declared(state, r)))
    stack = stack_of(state.resources[0].urn) if state.resources else ""
    rows, suspects = tuple(_row(inventory, r) for r in inventory.guarded), _suspects(inventory)
    return Survey(stack, rows, suspects, Report(findings, tuple(_unseen(inventory, suspects))))


def _as_declared(state: State, resource: Deployed) -> Proposed:
    provider = state.provider_of(resource)
    declared = _as_declared(State(), provider) if provider else None
    return Proposed(resource.urn, resource.type, lambda: resource.inputs, declared)


def _row(inventory: Inventory, resource: Deployed) -> Guarded:
    traits, outputs = traits_of(resource.kind), resource.outputs
    found = [(traits.size, get(outputs, *traits.size), None)] if traits.size else []
    if traits.operator:
        found = [(s.path, s.value, on) for s, on in operated.disks(traits.operator, outputs)]
    elif resource.kind == RELEASE:
        found = [(path, size, None) for path, size in _sizes(outputs.get("values"), ("values",))]
    sizes = tuple(
        Size(paths.spell(path), quantity.spell(size), f"{on}" if isinstance(on, str) else None)
        for path, size, on in found
        if size is not None
    )
    named = tuple(f"{ref}" for ref in inventory.named_in_release(resource))
    contents = named or stake_of(object_of(resource), outputs).contents
    switch = locks.switch_in_state(inventory, resource.ref)
    return Guarded(resource, sizes, contents, None if switch is None else lock.is_labelled(switch))


def _sizes(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    """What looks like the size of a disk, in values or a spec of an unknown form."""
    if isinstance(value, Mapping | list) and get(value, "enabled") is not False:
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _sizes(item, (*path, key))
    elif value is SEALED or (isinstance(value, str) and quantity.parse(value)):
        keys = [f"{key}".lower() for key in path]
        is_size = keys[-1].endswith(("size", "storage", "capacity")) and "ephemeral" not in keys[-1]
        if is_size and any(word in key for key in keys for word in _OF_STORAGE):
            yield path, value


def _names_a_disk(value: Value) -> bool:
    children = value if isinstance(value, list) else map_at(value).values()
    keys = (key.lower() for key, item in map_at(value).items() if item)
    is_here = any(key.startswith(("storageclass", "volumeclaimtemplate")) for key in keys)
    return is_here or any(map(_names_a_disk, children))


def _suspects(inventory: Inventory) -> tuple[Kind, ...]:
    """The custom kinds that seem to hold storage, and are not guarded."""
    specs = (
        (r.kind, r.outputs.get("spec"))
        for r in inventory.holders
        if r.kind and is_custom(r.kind) and r.kind not in inventory.kinds | DEPLOYERS.keys()
    )
    return tuple(
        dict.fromkeys(k for k, spec in specs if any(_sizes(spec, ("spec",))) or _names_a_disk(spec))
    )


def _unseen(inventory: Inventory, suspects: tuple[Kind, ...]) -> Iterator[str]:
    if releases := [f"{r.ref}" for r in inventory.guarded if r.kind == RELEASE]:
        yield (
            f"The state has only the names of what is in {listing(releases)}, and the values that "
            "the program gives. It has no size that a chart sets by default."
        )
    if any(lock.is_labelled(r.outputs) for r in inventory.guarded):
        yield "The state shows the lock's label, and not whether the cluster has the lock."
    makers = (r for r in inventory.holders if r.kind in DEPLOYERS or traits_of(r.kind).operator)
    if names := [f"{r.ref}" for r in makers]:
        yield f"The state does not have the claims that are made for {listing(names)}."
    for name in (f"{kind.group}/{kind.name}" for kind in suspects):
        yield (
            f"{name} seems to hold storage, and is not guarded: only the claims that it owns are. "
            f'Add "{name}" to guardedKinds.'
        )
