"""What others have written into a Secret or ConfigMap that the program replaces or removes.

An example is `aws-auth`, to which EKS adds the role of each node group. Say that its `mapRoles` has
these lines:

    before, as the program has declared it    admin
    live                                      admin, nodes
    after, as the program declares it now     admin, developers

Then `nodes` is lost, since it is live and neither declaration has it.
"""

from collections.abc import Mapping

from ...model import keys
from ...model.causes import WrittenByOthers
from ...model.changes import Recreation
from ...model.effects import Effect, Fate
from ...model.inventory import Inventory
from ...model.key_names import is_certificate_or_hash
from ...model.kinds import FIXED_MANAGER, SERVICE_ACCOUNT_TOKEN
from ...model.values import Props, Value, list_at, map_at, plain_text, text_at
from ...model.world import Risk, World
from .cluster import Cluster
from .stakes import stake_of, with_keys

# Pulumi and Kubernetes both write times in UTC, so this much of them compares as text.
_TIME_TO_THE_SECOND = len("2006-01-02T15:04:05")


def effects_of_recreation(inventory: Inventory, world: World, change: Recreation) -> list[Effect]:
    """Returns one effect for the keys that have something of others in them, or none."""
    is_replaced = change.declared is not None
    # A removal must not need the cluster, which may be gone.
    live = world.current(change.holder, Risk.UNKNOWN_DATA if is_replaced else Risk.NONE)
    if live is None or keys.hides_keys(live) or live.get("type") == SERVICE_ACCOUNT_TOKEN:
        return []
    writers = _other_writers(live, change)
    before = _written_by_the_program(change, live, writers)
    after = keys.values_of(change.declared or {})
    may_be_unchanged = is_replaced and keys.hides_keys(change.declared_before)
    if may_be_unchanged and not _replaces(before, after, writers):
        return []

    lost = []
    for name, key in keys.keys_of(live).items():
        if _has_foreign_part(key.value, before.get(name), after.get(name)):
            lost.append(key.place)
    if not lost:
        return []
    managers = sorted({writers[place.name] for place in lost if place.name in writers})
    stake = with_keys(stake_of(Cluster(inventory, world, change.holder), live), lost)
    return [Effect(Fate.KEY_LOST, WrittenByOthers(is_replaced, tuple(managers)), (stake,))]


def _other_writers(live: Props, change: Recreation) -> dict[str, str]:
    """Maps each key that Pulumi does not own to the field manager that has written it.

    A write from before the resource joined the stack is left out. By importing the object, the
    program has taken those values over as its own.
    """
    own_prefixes = ("pulumi", text_at(change.declared_before, *FIXED_MANAGER) or "pulumi")
    entry = change.holder.entry
    joined = entry.created[:_TIME_TO_THE_SECOND] if entry else ""
    own_names = set()
    writers = {}
    for managed in list_at(live, "metadata", "managedFields"):
        manager = text_at(managed, "manager")
        owned = map_at(managed, "fieldsV1")
        fields = [*map_at(owned, "f:data"), *map_at(owned, "f:binaryData")]
        names = {field.removeprefix("f:") for field in fields}
        if manager.startswith(own_prefixes):
            own_names |= names
        elif text_at(managed, "time") >= joined:
            writers.update(dict.fromkeys(names, manager))
    return {name: manager for name, manager in writers.items() if name not in own_names}


def _written_by_the_program(
    change: Recreation, live: Props, writers: Mapping[str, str]
) -> dict[str, Value]:
    """Returns the values that the program has declared until now.

    A refresh copies what others have written into the state, so that is left out. If the state is
    encrypted, the live values that nobody else has written stand in for it.
    """
    live_values = keys.values_of(live)
    before = keys.values_of(change.declared_before)
    if keys.hides_keys(change.declared_before):
        before = live_values
    foreign = {name for name in writers if before.get(name) == live_values.get(name)}
    return {name: value for name, value in before.items() if name not in foreign}


def _replaces(before: Props, after: Props, writers: Mapping[str, str]) -> bool:
    """True if the program changes one of its own values, and so has the object replaced."""
    return before != {name: value for name, value in after.items() if name not in writers}


def _has_foreign_part(live: Value, before: Value, after: Value) -> bool:
    """True if a live value has a line that the program neither has declared nor declares now."""
    if not isinstance(live, str) or is_certificate_or_hash(live):
        return False
    live_lines = _lines(live)
    # If the program changes a one-line value, it means to overwrite whatever is there.
    is_rotation = len(live_lines) == 1 and None not in (before, after) and before != after
    return not is_rotation and bool(live_lines - _lines(before) - _lines(after))


def _lines(value: Value) -> set[str]:
    """Returns the lines of a value, without what a YAML writer may change when it writes them back.

    That is the indentation, the quotes, and which line of a list item has the dash.
    """
    if not isinstance(value, str):
        return set()
    unquoted = plain_text(value).replace('"', "").replace("'", "")
    return {line.strip().removeprefix("- ").strip() for line in unquoted.splitlines()} - {""}
