"""The deletion of a Secret or ConfigMap with a fixed name, into which others may have written.

The provider replaces such an object whenever its data changes. It deletes the old one first, and
with it whatever the program does not declare.
"""

from collections.abc import Iterator

from ...model import keys
from ...model.causes import InputUnknown
from ...model.changes import Recreation, Replacement, object_of
from ...model.errors import EncryptedError
from ...model.kinds import CONFIG_MAP, SECRET, is_auto_named
from ...model.resources import Entry, Proposed
from ...model.values import Props, Value, get, has_encrypted, list_at
from ...model.world import World
from . import replacement
from .deletes import deletes_object
from .hidden_unknowns import Results
from .progress import Progress


def at_resource(progress: Progress, world: World, new: Proposed) -> list[Recreation]:
    """Returns the recreation of one resource, if it is such an object and is replaced."""
    old = progress.state.match(new)
    if old is None or not _may_be_recreated(progress, old, new):
        return []
    # Encrypted inputs cannot be compared. So a preview waits for its result, and only an update
    # that has had no preview reads the live object.
    if has_encrypted(old.inputs) and (progress.run.preview or progress.was_previewed):
        return []
    return _if_replaced(progress, world, old, new)


def in_preview_result(
    progress: Progress, world: World, results: Results, removed: frozenset[str]
) -> Iterator[Recreation]:
    """Yields the objects that have left the program, and the encrypted ones that show a step."""
    for old in progress.state.entries(sorted(removed)):
        if _may_have_foreign_values(progress, old):
            yield Recreation(object_of(old, progress.provider_config_for(old)), old.inputs, None)
    for urn, new in progress.encrypted_proposals.items():
        old = progress.state.by_urn[urn]
        has_a_step = urn in results and _writes(results[urn].props) != _writes(old.outputs)
        if has_a_step and _may_be_recreated(progress, old, new):
            yield from _if_replaced(progress, world, old, new)


def _may_be_recreated(progress: Progress, old: Entry, new: Proposed) -> bool:
    return _may_have_foreign_values(progress, old) and progress.targets.may_change(new.urn)


def _may_have_foreign_values(progress: Progress, old: Entry) -> bool:
    """True for a Secret or ConfigMap that others can find by its name, and that is not retained."""
    # Only the cluster shows what others have written.
    if old.kind not in (SECRET, CONFIG_MAP) or progress.run.offline:
        return False
    return deletes_object(progress, old) and not is_auto_named(old.urn, old.inputs)


def _if_replaced(progress: Progress, world: World, old: Entry, new: Proposed) -> list[Recreation]:
    """Returns the recreation of an entry, unless it is kept or only the update can tell."""
    if not new.is_configured or keys.hides_keys(new.props):
        return []
    try:
        outcome = replacement.predict(progress, world, old, new, old)
        if not isinstance(outcome, Replacement) or isinstance(outcome.cause, InputUnknown):
            return []
    except EncryptedError:
        # It is replaced if its data changes, and the live object will show that.
        pass
    return [Recreation(object_of(old, progress.provider_config_for(old)), old.inputs, new.props)]


def _writes(manifest: Props) -> list[tuple[Value, Value]]:
    """Returns who has written to an object, and when. A previewed step changes that."""
    managers = list_at(manifest, "metadata", "managedFields")
    return [(get(each, "manager"), get(each, "time")) for each in managers]
