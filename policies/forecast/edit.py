"""A change made to an object in place: by its own resource, by a Patch, or by Helm."""

from dataclasses import dataclass

from ..model import paths
from ..model.causes import Cause
from ..model.effects import Effect, Fate, Stake
from ..model.values import Path, Props, Value, get, need


@dataclass(frozen=True)
class Edit:
    stake: Stake
    current: Props
    declared_before: Props
    declared: Props
    ignored: tuple[str, ...] = ()

    def before(self, path: Path) -> Value:
        return need(self.current, *path)

    def after(self, path: Path) -> Value:
        """A field that is no longer declared is cleared. One that never was keeps its value."""
        if paths.covered(path, self.ignored):
            return self.before(path)
        value = need(self.declared, *path)
        if value is None and get(self.declared_before, *path) is None:
            return self.before(path)
        return value

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        return Effect(fate, cause, (self.stake,))
