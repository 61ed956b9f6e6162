"""Whether a workload still sees the same files, after its volumes or mounts have changed.

`before` and `after` are all mounts of the workload, and `was` is one of `before`.
"""

from pathlib import PurePosixPath

from ...model.mounts import Mount


def is_out_of_sight(was: Mount, before: list[Mount], after: list[Mount]) -> bool:
    """True if the new mounts no longer show the files that `was` showed."""
    of_same_claim = [mount for mount in after if mount.claim == was.claim]
    now = mount_in_place_of(was, before, after)
    # No container had this volume mounted. It counts only if its source is swapped, or if it is a
    # claim template that goes.
    if not was.path:
        return not of_same_claim and (now is not None or was.is_template)
    if now:
        return not _has_same_files(now, was)

    # Nothing is mounted at the old path. It is enough that some folder of the claim which was
    # mounted still is: the data may be at a new path, and a sidecar may go with its own view of it.
    old_folders = {mount.sub_path for mount in before if mount.claim == was.claim}
    for mount in of_same_claim:
        if mount.path and (mount.sub_path in old_folders or _shows_from_above(mount, was)):
            return False
    return True


def mount_in_place_of(was: Mount, before: list[Mount], after: list[Mount]) -> Mount | None:
    """Returns what the container of `was` now has at that path.

    If that container is gone, it may have been renamed, so the new containers stand in for it.
    """
    if not was.path:
        return next((mount for mount in after if mount.volume == was.volume), None)
    candidates = [mount for mount in after if mount.container == was.container]
    if not candidates:
        old_containers = {mount.container for mount in before}
        candidates = [mount for mount in after if mount.container not in old_containers]
    at_path = [mount for mount in candidates if mount.path == was.path]
    for mount in at_path:
        if _has_same_files(mount, was):
            return mount
    return at_path[0] if at_path else None


def _has_same_files(one: Mount, other: Mount) -> bool:
    return one.claim == other.claim and one.sub_path == other.sub_path


def _shows_from_above(mount: Mount, was: Mount) -> bool:
    """True if `mount` is at a folder above `was`, and has the same files at the old path.

    Example: the claim's folder `pg` was at `/data/pg`, and now the whole claim is at `/data`.
    """
    old_path = PurePosixPath(was.path)
    if not old_path.is_relative_to(mount.path):
        return False
    return mount.sub_path / old_path.relative_to(mount.path) == PurePosixPath(was.sub_path)
