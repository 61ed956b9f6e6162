"""Which resources a run with `--target` or `--exclude` acts on."""

from dataclasses import dataclass
from functools import cached_property

from ...model.resources import State
from ...model.run import Run
from ...model.urn import matches_target


@dataclass(frozen=True)
class Targets:
    state: State
    run: Run

    def includes(self, urn: str) -> bool:
        if not self.run.partial:
            return True
        return (urn in self._with_dependents or self._named(urn)) == bool(self.run.targets)

    def _named(self, urn: str) -> bool:
        return any(matches_target(p, urn) for p in self.run.targets or self.run.excludes)

    @cached_property
    def _with_dependents(self) -> frozenset[str]:
        if not (self.run.target_dependents if self.run.targets else self.run.exclude_dependents):
            return frozenset()
        found: set[str] = set()
        for r in self.state.resources:
            needs = (r.parent, r.provider_urn, r.deleted_with, *r.dependencies, *r.replace_with)
            if self._named(r.urn) or not found.isdisjoint(needs):
                found.add(r.urn)
        return frozenset(found)
