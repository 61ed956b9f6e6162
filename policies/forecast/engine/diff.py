"""The provider's own comparison of an entry with new inputs, and when there is no need to ask."""

from dataclasses import dataclass, replace

from ...model import paths
from ...model.answers import Diff, Found, Gone, Unreadable
from ...model.changes import object_of
from ...model.differences import Difference, baseline, differences, object_differences, pruned_to
from ...model.inventory import Inventory
from ...model.key_holders import KeyHolders
from ...model.kinds import PROVIDER_TYPE, RELEASE, name_path, namespace_path
from ...model.mounts import mounts_of
from ...model.resources import Entry, PlannedStep, Proposed
from ...model.values import (
    ENCRYPTED,
    UNKNOWN,
    Path,
    Props,
    copy_secret_marks,
    get,
    has_encrypted,
    merge,
    paths_to,
    put,
)
from ...model.world import Risk, World
from .progress import Progress

# A plan lists these among the fields that force a replacement, though they are no inputs.
# Pulumi: `diff` in step_generator.go.
_ENGINE_REASONS = frozenset({"id", "provider", "replaceWith", "deletedWith", "*"})


@dataclass(frozen=True)
class InputDiff:
    """The provider's diff, with the old and new value of each path."""

    changed: tuple[Difference, ...] = ()
    # The changes that force a replacement. A change of name or namespace comes first.
    replaces: tuple[Difference, ...] = ()
    delete_first: bool = False


def after_refresh(progress: Progress, world: World, old: Entry) -> Entry | None:
    """Returns the entry as the engine has it when it asks for a diff.

    Under `--refresh` that is the live object, or Helm's latest revision. None means that the
    refresh finds the object gone, and drops the entry.
    """
    if not (progress.run.refresh and old.kind and progress.targets.refreshes(old.urn)):
        return old
    provider_config = progress.provider_config_for(old)
    match world.refresh(provider_config, old):
        case Found(outputs):
            live = {
                key: copy_secret_marks(value, old.inputs.get(key))
                for key, value in _without(outputs, "__inputs").items()
            }
            inputs = old.inputs if old.kind == RELEASE else pruned_to(live, old.applied_inputs)
            return replace(old, inputs=inputs, outputs=live)
        case Gone():
            return None
        case Unreadable() as failure:
            # The engine's own refresh may have seen a change that replaces the object.
            world.record(object_of(old, provider_config), failure, Risk.LOSS)
            return old


def compare(world: World, old: Entry, new: Proposed) -> InputDiff | Unreadable:
    """Returns what changes in a resource, and which of that replaces it.

    Only the Kubernetes plugin can be asked. For another provider's resource, all that is known is
    which inputs differ.
    """
    if old.kind is None and old.type != PROVIDER_TYPE:
        return InputDiff(tuple(object_differences(old, new.props, new.ignore_changes)))
    answer = _diff(world, old, new)
    if isinstance(answer, Unreadable):
        return answer
    diff = answer.value
    identity = (name_path(old.kind), namespace_path(old.kind))
    forcing = sorted(diff.replaces, key=lambda p: (p not in identity, paths.format_path(p)))
    return InputDiff(
        changed=tuple(_difference_at(path, old, new.props) for path in diff.changed),
        replaces=tuple(_difference_at(path, old, new.props) for path in forcing),
        delete_first=diff.delete_first,
    )


def needs_secrets(inventory: Inventory) -> bool:
    """True if a verdict on this stack can depend on a value that the state holds encrypted.

    Without that value nothing proves an entry unchanged, so the pack then decrypts the state.
    """
    if any(mounts_of(entry.inputs) is None for entry in inventory.claim_workloads):
        return True
    compared = [entry for entry in inventory.watched if entry.kind or entry.type == PROVIDER_TYPE]
    for entry in inventory.state.resources:
        # The claims of an object that a failed update has deleted may be waiting for it.
        if entry.pending_replacement and entry.kind in inventory.guarded_kinds:
            compared.append(entry)
    holders = KeyHolders(inventory)
    compared += [*holders.secrets, *holders.rendered_by_charts, *holders.generators]
    return any(has_encrypted([entry.inputs, entry.outputs]) for entry in compared)


def _diff(world: World, old: Entry, new: Proposed) -> Found[Diff] | Unreadable:
    if new.planned:
        return Found(_diff_in_plan(new.planned))
    if _is_unchanged(old, new.props):
        return Found(Diff())
    old, inputs = _with_unknowns_for_encrypted(old, new.props)
    provider_config = inputs if old.type == PROVIDER_TYPE else new.provider_config
    return world.diff(provider_config, old, inputs, new.ignore_changes)


def _diff_in_plan(step: PlannedStep) -> Diff:
    fields = tuple(paths.parse(field) for field in step.fields if field not in _ENGINE_REASONS)
    # A step that names no input counts as a change of the whole resource, whose path is empty.
    return Diff(changed=fields or ((),), replaces=fields if step.replaces else ())


def _is_unchanged(old: Entry, inputs: Props) -> bool:
    """True if the plugin would find no change, so that it need not be started.

    The inputs must equal the state's. The provider compares them with the old outputs, so those
    must agree too. Provider: `Diff` in provider.go.
    """
    # The engine keeps its own records under `__internal`.
    after = _without(inputs, "__internal")
    if after != _without(old.inputs, "__internal") or has_encrypted(after):
        return False
    if old.kind in (None, RELEASE):
        return bool(merge(old.outputs, after) == old.outputs)
    # With this annotation the provider replaces a Job that has failed, whatever its inputs are.
    if get(after, "metadata", "annotations", "pulumi.com/replaceUnready"):
        return False
    # The server leaves out empty values, and the provider does the same before it compares.
    return all(each.old is None and not each.new for each in differences(baseline(old), after))


def _without(props: Props, unwanted: str) -> Props:
    return {key: value for key, value in props.items() if key != unwanted}


def _with_unknowns_for_encrypted(old: Entry, inputs: Props) -> tuple[Entry, Props]:
    """Returns the two sides of a diff, for an entry whose secrets could not be decrypted.

    Each encrypted value gets the new value in the entry, and an unknown in the inputs. If the
    provider then finds no replacement, the old value does not matter. Otherwise `setup` refuses.
    """
    old_inputs = old.applied_inputs
    old_outputs = _without(old.outputs, "__inputs")
    new_inputs = inputs
    for path in {*paths_to(old_inputs, ENCRYPTED), *paths_to(old_outputs, ENCRYPTED)}:
        old_inputs = _put_if_possible(old_inputs, path, get(inputs, *path))
        old_outputs = _put_if_possible(old_outputs, path, get(inputs, *path))
        if path[0] in old.inputs or path[0] in inputs:
            new_inputs = _put_if_possible(new_inputs, path, UNKNOWN)
    return replace(old, inputs=old_inputs, outputs=old_outputs), new_inputs


def _put_if_possible(props: Props, path: Path, value: object) -> Props:
    """Returns `props` with `value` at `path`, unless the map or list item for it is missing."""
    parent = get(props, *path[:-1])
    key = path[-1]
    is_in_list = isinstance(parent, list) and isinstance(key, int) and key < len(parent)
    if not (is_in_list or isinstance(parent, dict)):
        return props
    changed: Props = put(props, path, value)
    return changed


def _difference_at(path: Path, old: Entry, inputs: Props) -> Difference:
    """Returns the first difference at or below a path. An index stands for its whole list."""
    is_list_item = bool(path) and isinstance(path[-1], int)
    found = object_differences(old, inputs, (), path[:-1] if is_list_item else path)
    if found:
        return found[0]
    # The plugin reports a change that the values do not show, so both sides get the same value.
    return Difference(path, get(inputs, *path), get(inputs, *path))
