"""An edit, laid beside the object as it is now."""

from dataclasses import dataclass

from ...model import paths
from ...model.causes import Cause
from ...model.changes import Edit
from ...model.effects import Effect, Fate, Stake
from ...model.values import Path, Props, Value, get, list_at, need, text_at


@dataclass(frozen=True)
class Comparison:
    stake: Stake
    current: Props
    edit: Edit

    def before(self, path: Path) -> Value:
        return need(self.current, *path)

    def after(self, path: Path) -> Value:
        """A field that is no longer declared is cleared. One that never was keeps its value.

        So does one that a Patch gives up while another manager owns it too.
        """
        if paths.covered(path, self.edit.ignored):
            return self.before(path)
        if (value := need(self.edit.declared, *path)) is not None:
            return value
        patch = self.edit.patch
        for other in reversed(patch.earlier) if patch else ():
            if (
                not paths.covered(path, other.ignore_changes)
                and get(other.props, *path) is not None
            ):
                return need(other.props, *path)
        shared = patch and not patch.leaving.issuperset(self.managers(path))
        return (
            self.before(path) if shared or get(self.edit.declared_before, *path) is None else None
        )

    def managers(self, path: Path) -> list[str]:
        return [
            text_at(entry, "manager")
            for entry in list_at(self.current, "metadata", "managedFields")
            if get(entry, "fieldsV1", *(f"f:{key}" for key in path)) is not None
        ]

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        return Effect(fate, cause, (self.stake,))
