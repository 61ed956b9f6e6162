"""Which resources a run with `--target` or `--exclude` acts on."""

from collections.abc import Iterator
from functools import cached_property

from ...model.frozen import dataclass
from ...model.resources import Deployed, State
from ...model.run import Run
from ...model.urn import matches_target


def needs(resource: Deployed) -> Iterator[str]:
    """The URNs of which the engine takes it for a dependent."""
    yield from (resource.parent, resource.provider_urn, resource.deleted_with)
    yield from (*resource.dependencies, *resource.replace_with)
    yield from (urn for urns in resource.property_dependencies.values() for urn in urns)


@dataclass(frozen=True)
class Targets:
    state: State
    run: Run

    def names(self, urn: str) -> bool:
        return any(matches_target(p, urn) for p in self.run.targets or self.run.excludes)

    @property
    def follows_dependents(self) -> bool:
        return self.run.target_dependents if self.run.targets else self.run.exclude_dependents

    def may_change(self, urn: str) -> bool:
        """For a resource of the program. Its dependencies count, and no policy is shown those.

        Little is lost by that: one that is left out comes with its old inputs.
        """
        if self.run.targets:
            return self.run.target_dependents or self.names(urn)
        return not self.names(urn)

    def refreshes(self, urn: str) -> bool:
        return not self.run.partial or (urn in self._reached) == bool(self.run.targets)

    def deletes(self, urn: str) -> bool:
        """For an entry that the program no longer has. Here the state's dependencies count."""
        return self.refreshes(urn) and urn not in self._needed

    @cached_property
    def _reached(self) -> frozenset[str]:
        found: set[str] = set()
        for r in self.state.resources:
            if self.names(r.urn) or (self.follows_dependents and not found.isdisjoint(needs(r))):
                found.add(r.urn)
        return frozenset(found)

    @cached_property
    def _needed(self) -> frozenset[str]:
        """The engine keeps what an excluded resource depends on."""
        found = set(self._reached if self.run.excludes and not self.run.targets else ())
        for r in reversed(self.state.resources):
            found.update(needs(r) if r.urn in found else ())
        return frozenset(found)
