"""An edit, laid beside the object as it is now."""

from dataclasses import dataclass

from ...model import paths
from ...model.causes import Cause
from ...model.changes import Edit
from ...model.effects import Effect, Fate, Stake
from ...model.values import Path, Props, Value, get, list_at, need, text_at

_CLIENT_SIDE = ("before-first-apply", "pulumi-kubernetes", "pulumi-resource-kubernetes")


@dataclass(frozen=True)
class Comparison:
    stake: Stake
    current: Props
    edit: Edit

    def before(self, path: Path) -> Value:
        return need(self.current, *path)

    def after(self, path: Path) -> Value:
        if _keeps_live(path, self.edit.ignored):
            return self.before(path)
        if (value := need(self.edit.declared, *path)) is not None:
            return value
        for other in reversed(self.edit.apply.earlier) if self.edit.apply else ():
            if not _keeps_live(path, other.ignore_changes) and get(other.props, *path) is not None:
                return need(other.props, *path)
        return None if self._is_cleared(path) else self.before(path)

    def _is_cleared(self, path: Path) -> bool:
        """For a field that the edit leaves out."""
        apply, owners = self.edit.apply, self.owners(path)
        if apply is None or not owners:
            return get(self.edit.declared_before, *path) is not None
        return all(
            text_at(owner, "manager") in apply.leaving or (apply.absorbs and _is_absorbed(owner))
            for owner in owners
        )

    def owners(self, path: Path) -> list[Props]:
        """The entries of `managedFields` that have the field."""
        entries = list_at(self.current, "metadata", "managedFields")
        return [e for e in entries if get(e, "fieldsV1", *(f"f:{key}" for key in path)) is not None]

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        return Effect(fate, cause, (self.stake,))


def _keeps_live(path: Path, ignored: tuple[str, ...]) -> bool:
    """Under a wildcard or an index the provider applies the old input, and not the live value."""
    plain = (p for p in ignored if all(isinstance(k, str) and k != "*" for k in paths.parse(p)))
    return paths.covered(path, plain)


def _is_absorbed(owner: Props) -> bool:
    by_update = _CLIENT_SIDE if owner.get("operation") == "Update" else ()
    return text_at(owner, "manager").startswith(("kubectl", *by_update)) and not owner.get(
        "subresource"
    )
