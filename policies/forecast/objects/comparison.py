"""An edit, laid beside the object as it is now."""

from dataclasses import dataclass

from ...model import paths
from ...model.causes import Cause
from ...model.changes import Edit
from ...model.effects import Effect, Fate, Stake
from ...model.values import Path, Props, Value, get, need


@dataclass(frozen=True)
class Comparison:
    stake: Stake
    current: Props
    edit: Edit

    def before(self, path: Path) -> Value:
        return need(self.current, *path)

    def after(self, path: Path) -> Value:
        """A field that is no longer declared is cleared. One that never was keeps its value."""
        if paths.covered(path, self.edit.ignored):
            return self.before(path)
        value = need(self.edit.declared, *path)
        if value is None and get(self.edit.declared_before, *path) is None:
            return self.before(path)
        return value

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        return Effect(fate, cause, (self.stake,))
