"""An edit, laid beside the object as it is now."""

import json
from collections.abc import Mapping
from dataclasses import replace

from ...model import paths
from ...model.causes import Cause
from ...model.changes import Edit
from ...model.effects import Effect, Fate, Stake
from ...model.frozen import dataclass
from ...model.kinds import RELEASE_TYPE
from ...model.values import Path, Props, Value, get, list_at, map_at, merge, need, text_at
from .cluster import Cluster

_CLIENT_SIDE = ("before-first-apply", "pulumi-kubernetes", "pulumi-resource-kubernetes")


@dataclass(frozen=True)
class Comparison:
    cluster: Cluster
    stake: Stake
    current: Props
    edit: Edit

    def before(self, path: Path) -> Value:
        return need(self.current, *path)

    def after(self, path: Path) -> Value:
        return need(self._after(path))

    def merged(self, path: Path) -> Value:
        """All that stands at `path` after the edit, whoever has set it. It may hold marks."""
        old, new = get(self.current, *path), self._after(path)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            found = {key: self.merged((*path, key)) for key in {**old, **new}}
            return {key: value for key, value in found.items() if value is not None}
        is_list = isinstance(old, list) and isinstance(new, list)
        return self._with_items_of_others(path, old, new) if is_list and self.edit.apply else new

    def _after(self, path: Path) -> Value:
        edit, old = self.edit, get(self.current, *path)
        value = get(edit.declared, *path)
        is_unsent = edit.two_way and value == get(edit.declared_before, *path)
        if is_unsent or _keeps_live(path, edit.ignored):
            return old
        if value is not None:
            return value
        for other in reversed(edit.apply.earlier) if edit.apply else ():
            value = None if _keeps_live(path, other.ignore_changes) else get(other.props, *path)
            # Helm comes to own only what it changes.
            if value is not None and (other.type != RELEASE_TYPE or value != old):
                return value
        return None if self._is_cleared(path) else old

    def _with_items_of_others(self, path: Path, old: list[Value], new: list[Value]) -> list[Value]:
        """Where a schema gives a list a key, each manager has its own items."""
        staying = (owner for owner in self.owners(path) if not self._leaves(owner))
        fields = (key for owner in staying for key in map_at(owner, *_field(path)))
        items = [*new]
        for key in (json.loads(field[2:]) for field in fields if field.startswith("k:")):
            was, now = (
                next((i for i, item in enumerate(side) if merge(item, key) == item), None)
                for side in (old, items)
            )
            if was is not None and now is None:
                items.append(old[was])
            elif was is not None and now is not None:
                items[now] = merge(old[was], items[now])
        return items

    def _is_cleared(self, path: Path) -> bool:
        """For a field that the edit leaves out."""
        if self.edit.apply is None or not (owners := self.owners(path)):
            return get(self.edit.declared_before, *path) is not None
        return all(map(self._leaves, owners))

    def _leaves(self, owner: Props) -> bool:
        apply = self.edit.apply
        return apply is not None and (
            text_at(owner, "manager") in apply.leaving or (apply.absorbs and _is_absorbed(owner))
        )

    def owners(self, path: Path) -> list[Props]:
        """The entries of `managedFields` that have the field."""
        entries = list_at(self.current, "metadata", "managedFields")
        return [entry for entry in entries if get(entry, *_field(path)) is not None]

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        return Effect(fate, cause, (self.stake,))

    def part_lost(self, fate: Fate, cause: Cause, what: str) -> Effect:
        """The object outlives the loss, so an approval is of this one and of this generation."""
        generation = get(self.edit.target.recorded, "metadata", "generation")
        number = int(generation) if isinstance(generation, int | float) else 0
        return Effect(
            fate, cause, (replace(self.stake, token=f"{self.stake.token} {number} {what}"),)
        )


def _field(path: Path) -> Path:
    return ("fieldsV1", *(f"f:{key}" for key in path))


def _keeps_live(path: Path, ignored: tuple[str, ...]) -> bool:
    """Under a wildcard or an index the provider applies the old input, and not the live value."""
    plain = (p for p in ignored if all(isinstance(k, str) and k != "*" for k in paths.parse(p)))
    return paths.covered(path, plain)


def _is_absorbed(owner: Props) -> bool:
    by_update = _CLIENT_SIDE if owner.get("operation") == "Update" else ()
    return text_at(owner, "manager").startswith(("kubectl", *by_update)) and not owner.get(
        "subresource"
    )
