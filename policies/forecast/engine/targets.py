"""Which resources a run with `--target` or `--exclude` acts on.

Pulumi: `isTargetedForUpdate`, `isExcludedFromUpdate` and `GenerateDeletes` in step_generator.go.
"""

from dataclasses import dataclass
from functools import cached_property

from ...model.resources import Entry, State
from ...model.run import Run
from ...model.urn import matches_target


def dependencies_of(entry: Entry) -> list[str]:
    """Returns every URN that the engine counts as a dependency of an entry."""
    urns = [entry.parent, entry.provider_urn, entry.deleted_with]
    urns += [*entry.dependencies, *entry.replace_with]
    for sources in entry.property_dependencies.values():
        urns += sources
    return urns


@dataclass(frozen=True)
class Targets:
    state: State
    run: Run

    def names(self, urn: str) -> bool:
        """True if a pattern of `--target`, or else of `--exclude`, matches the URN."""
        patterns = self.run.targets or self.run.excludes
        return any(matches_target(pattern, urn) for pattern in patterns)

    @property
    def follows_dependents(self) -> bool:
        """True under `--target-dependents` or `--exclude-dependents`."""
        if self.run.targets:
            return self.run.target_dependents
        return self.run.exclude_dependents

    def may_change(self, urn: str) -> bool:
        """True unless the flags certainly leave a resource of the program out.

        To find dependents, the engine follows the new program's dependencies, which no policy is
        shown. So any resource may be one, and is judged. That causes no false alarm: a resource
        that is left out is shown with its old inputs.
        """
        if self.run.targets:
            return self.run.target_dependents or self.names(urn)
        return not self.names(urn)

    def refreshes(self, urn: str) -> bool:
        """True if `--refresh` reaches an entry. Here the state's dependencies count."""
        if self.run.targets:
            return urn in self._named_with_dependents
        return urn not in self._named_with_dependents

    def deletes(self, urn: str) -> bool:
        """True if the run deletes an entry, should the program no longer have it."""
        return self.refreshes(urn) and urn not in self._needed_by_excluded

    @cached_property
    def _named_with_dependents(self) -> frozenset[str]:
        """The entries that the flags name, with their dependents if the flags ask for those."""
        found: set[str] = set()
        for entry in self.state.resources:
            follows = self.follows_dependents and not found.isdisjoint(dependencies_of(entry))
            if follows or self.names(entry.urn):
                found.add(entry.urn)
        return frozenset(found)

    @cached_property
    def _needed_by_excluded(self) -> frozenset[str]:
        """The excluded entries and all that they depend on. The engine keeps those too."""
        if self.run.targets:
            return frozenset()
        found = set(self._named_with_dependents)
        for entry in reversed(self.state.resources):
            if entry.urn in found:
                found.update(dependencies_of(entry))
        return frozenset(found)
