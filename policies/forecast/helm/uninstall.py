"""What uninstalling a Release deletes. Helm: `deleteRelease` in action/uninstall.go."""

from dataclasses import replace

from ...model.changes import KubeObject, Removal, part_of
from ...model.effects import Fate
from ...model.kinds import STATEFUL_SET, outlives_uninstall
from ...model.world import Risk
from . import hooks
from .release import Release


def parts_of_removal(release: Release, removal: Removal) -> tuple[KubeObject, ...]:
    """Returns the objects that go with a Release in this removal, as far as they may hold data."""
    if removal.is_done:
        return _already_deleted(release)
    if removal.fate is Fate.UNDECIDED:
        # The update will decide, so the names in the state are enough, and no read is needed.
        guarded = release.inventory.guarded_in_release(release.entry)
        return tuple(part_of(release.entry, ref, manifest) for ref, manifest in guarded.items())
    return deleted_by_uninstall(release)


def deleted_by_uninstall(release: Release) -> tuple[KubeObject, ...]:
    """Returns the release's objects that are not kept, and the objects that its hooks delete."""
    records = release.records()
    # If it was uninstalled with its history kept, only the records are left to delete.
    if records is None or records.latest.status == "uninstalled":
        return ()
    latest = records.latest
    holders = release.data_holders(records, latest)
    deleted = {ref: each for ref, each in holders.items() if not outlives_uninstall(each)}
    # The helm CLI may have made a revision that the state does not know.
    is_in_state = latest.number == release.revision_in_state
    parts = [replace(part, is_in_state=is_in_state) for part in release.parts(deleted)]
    for removal in hooks.removals(release, hooks.UNINSTALL, latest.hooks, latest.objects):
        parts += [target for target in removal.targets if target.ref not in deleted]
    return tuple(parts)


def _already_deleted(release: Release) -> tuple[KubeObject, ...]:
    """Returns the guarded objects that an uninstall has deleted.

    Helm's records are gone too, so this looks for what is missing from the cluster. A StatefulSet
    is left out, since nothing shows any more whether its claims went with it.
    """
    deleted = []
    for part in release.parts(release.inventory.guarded_in_release(release.entry)):
        if (
            part.ref.kind != STATEFUL_SET
            and release.world.current(part, Risk.FAILED_UPDATE) is None
        ):
            deleted.append(part)
    return tuple(deleted)
