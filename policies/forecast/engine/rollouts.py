"""Workloads that mount a claim. Their inputs say all that matters, so no plugin is asked."""

from collections.abc import Iterator, Sequence

from ...model.kinds import namespace_path
from ...model.mounts import WORKLOADS, succeeds
from ...model.resources import Deployed, Proposed
from ...model.steps import Rollout
from ...model.values import get
from .deletes import is_spared
from .known import Known


def edited(known: Known, new: Proposed) -> Iterator[Rollout]:
    old = known.state.match(new)
    if old and old in known.inventory.mounting and known.targets.may_change(new.urn):
        yield Rollout(old, new, known.settings_for(old))


def succeeded(known: Known, results: Sequence[Proposed]) -> Iterator[Rollout]:
    """For each that is removed while a workload like it is created."""
    going = (known.state.by_urn[urn] for urn in sorted(known.going))
    mounting = (r for r in going if r in known.inventory.mounting and not r.is_patch)
    removed = [r for r in mounting if not is_spared(known, r)]
    created = [r for r in results if removed and _is_new_workload(known, r)]
    for old in removed:
        like = (r for r in created if _is_beside(old, r) and succeeds(r.props, old.inputs))
        if new := next(like, None):
            yield Rollout(old, new, known.settings_for(old))


def _is_new_workload(known: Known, outcome: Proposed) -> bool:
    return known.state.match(outcome) is None and outcome.kind in WORKLOADS and not outcome.is_patch


def _is_beside(old: Deployed, new: Proposed) -> bool:
    return (get(new.props, *namespace_path(new.kind)) or "default") == old.ref.namespace
