"""Works out the value that each field of an object has before and after an edit."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...model import paths
from ...model.causes import Cause
from ...model.changes import Edit
from ...model.effects import Effect, Fate, Stake
from ...model.kinds import RELEASE_TYPE
from ...model.values import Path, Props, Value, get, get_decrypted, list_at, map_at, merge, text_at
from .cluster import Cluster

_CLIENT_SIDE_MANAGERS = ("before-first-apply", "pulumi-kubernetes", "pulumi-resource-kubernetes")


@dataclass(frozen=True)
class Comparison:
    """An object as it is now, and the edit that is about to be applied to it."""

    cluster: Cluster
    stake: Stake
    # This is the live object, or the last known one if the cluster does not give it.
    current: Props
    edit: Edit

    def before(self, path: Path) -> Value:
        """Returns a field's present value. Raises `EncryptedError` if that is encrypted."""
        return get_decrypted(self.current, *path)

    def after(self, path: Path) -> Value:
        """Returns a field's value after the edit. Raises `EncryptedError` if that is encrypted.

        A map or a list comes as the edit declares it. `merged` adds the parts that others have set.
        """
        return get_decrypted(self._value_after(path))

    def merged(self, path: Path) -> Value:
        """Returns everything under `path` after the edit, whoever has set it.

        The result may contain unknown or encrypted values.
        """
        old = get(self.current, *path)
        new = self._value_after(path)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            merged = {}
            for key in {**old, **new}:
                value = self.merged((*path, key))
                if value is not None:
                    merged[key] = value
            return merged
        if isinstance(old, list) and isinstance(new, list) and self.edit.server_side_apply:
            return self._with_items_of_other_managers(path, old, new)
        return new

    def owners(self, path: Path) -> list[Props]:
        """Returns the items of `metadata.managedFields` that own the field."""
        managers = list_at(self.current, "metadata", "managedFields")
        managed_path = _managed_fields_path(path)
        return [manager for manager in managers if get(manager, *managed_path) is not None]

    def effect(self, fate: Fate, cause: Cause) -> Effect:
        """Returns an effect that has the whole object at stake."""
        return Effect(fate, cause, (self.stake,))

    def partial_effect(self, fate: Fate, cause: Cause, what: str) -> Effect:
        """Returns an effect in which the object stays, and loses the part that `what` names.

        The token includes `what` and the object's generation. So an approval covers this one loss,
        and neither a later one nor the object's deletion.
        """
        generation = get(self.edit.target.last_known, "metadata", "generation")
        if not isinstance(generation, int | float):
            generation = 0
        stake = replace(self.stake, token=f"{self.stake.token} {int(generation)} {what}")
        return Effect(fate, cause, (stake,))

    def _value_after(self, path: Path) -> Value:
        """Returns a field's value after the edit, or None if the field is then absent.

        A field that the edit leaves out survives if this run applies it through another resource,
        if Helm changes it, or if another field manager owns it. Otherwise it counts as cleared.
        """
        live = get(self.current, *path)
        declared = get(self.edit.declared, *path)
        # Helm patches a custom resource only where its old and new manifests differ.
        # Helm: `createPatch` in pkg/kube/client.go.
        if self.edit.is_two_way_merge and declared == get(self.edit.declared_before, *path):
            return live
        if _ignore_changes_keeps_live(path, self.edit.ignored):
            return live
        if declared is not None:
            return declared
        applied_earlier = self._applied_earlier(path, live)
        if applied_earlier is not None:
            return applied_earlier
        if self._is_cleared_when_left_out(path):
            return None
        return live

    def _applied_earlier(self, path: Path, live: Value) -> Value:
        """Returns the last value that an earlier resource of this run gives the field, or None."""
        if self.edit.server_side_apply is None:
            return None
        for resource in reversed(self.edit.server_side_apply.earlier):
            if _ignore_changes_keeps_live(path, resource.ignore_changes):
                continue
            value = get(resource.props, *path)
            # Helm becomes the owner only of the fields that it changes.
            if resource.type == RELEASE_TYPE and value == live:
                continue
            if value is not None:
                return value
        return None

    def _is_cleared_when_left_out(self, path: Path) -> bool:
        """True if the field is removed when the edit does not declare it.

        A server-side apply removes a field that has no owner left. A three-way merge removes a
        field that was declared last time, which is also the best guess without `managedFields`.
        """
        owners = self.owners(path)
        if self.edit.server_side_apply and owners:
            return all(self._gives_up_its_fields(owner) for owner in owners)
        return get(self.edit.declared_before, *path) is not None

    def _gives_up_its_fields(self, owner: Props) -> bool:
        """True if this item of `managedFields` no longer owns its old fields after the edit."""
        apply = self.edit.server_side_apply
        if apply is None:
            return False
        if text_at(owner, "manager") in apply.departing_managers:
            return True
        return apply.takes_over_kubectl and _is_taken_over_by_provider(owner)

    def _with_items_of_other_managers(
        self, path: Path, live_items: list[Value], declared_items: list[Value]
    ) -> list[Value]:
        """Returns the declared list, plus the live items that other field managers keep.

        If the schema gives a list a key, a server-side apply merges that list item by item.
        """
        items = list(declared_items)
        for key in self._item_keys_of_other_managers(path):
            live_index = _index_of_item(live_items, key)
            if live_index is None:
                continue
            index = _index_of_item(items, key)
            if index is None:
                items.append(live_items[live_index])
            else:
                items[index] = merge(live_items[live_index], items[index])
        return items

    def _item_keys_of_other_managers(self, path: Path) -> list[Props]:
        """Returns the keys of the list items that still have another owner after the edit.

        `managedFields` records such an item as `k:{"name":"a"}`, whose key is `{"name": "a"}`.
        """
        keys = []
        for owner in self.owners(path):
            if self._gives_up_its_fields(owner):
                continue
            for field in map_at(owner, *_managed_fields_path(path)):
                if field.startswith("k:"):
                    keys.append(json.loads(field.removeprefix("k:")))
        return keys


def _index_of_item(items: list[Value], key: Props) -> int | None:
    """Returns the position of the first item that has all the fields of `key`."""
    for index, item in enumerate(items):
        if merge(item, key) == item:
            return index
    return None


def _managed_fields_path(path: Path) -> Path:
    """Returns where `managedFields` records a field, such as `fieldsV1.f:spec.f:replicas`."""
    return ("fieldsV1", *(f"f:{key}" for key in path))


def _ignore_changes_keeps_live(path: Path, ignore_changes: tuple[str, ...]) -> bool:
    """True if `ignoreChanges` makes the provider keep the field's live value.

    If the pattern has a wildcard or an index, the provider applies the old input instead.
    Provider: `handleSSAIgnoreFields` in await.go.
    """
    patterns = [pattern for pattern in ignore_changes if not _has_wildcard_or_index(pattern)]
    return paths.covered(path, patterns)


def _has_wildcard_or_index(pattern: str) -> bool:
    return any(key == "*" or isinstance(key, int) for key in paths.parse(pattern))


def _is_taken_over_by_provider(owner: Props) -> bool:
    """True if the provider takes over this manager's fields before it updates the object.

    The provider takes the fields of kubectl and of client-side applies, but not those that were
    set through a subresource, as by `kubectl scale`. Provider: `fixCSAFieldManagers` in await.go.
    """
    if owner.get("subresource"):
        return False
    manager = text_at(owner, "manager")
    if manager.startswith("kubectl"):
        return True
    return owner.get("operation") == "Update" and manager.startswith(_CLIENT_SIDE_MANAGERS)
