"""The proof that `pulumi up` has run its preview with the pack.

The CLI starts the pack twice, once for the preview and once for the update. The first leaves a
small file for the second, named after the CLI's process. An update that finds none counts as
unpreviewed, however the preview was skipped, and the pack then runs the preview itself.
"""

import contextlib
import hashlib
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import psutil

from ..model.plan import PreviewNotes
from ..model.resources import PlannedStep
from .cli import Cli

_PREFIX = "k8s-guard-previewed-"
# Only these commands deploy the same program that they have previewed. `pulumi neo`, for example,
# may preview a program, edit it, and deploy the edit from the same process.
_PREVIEW_THEN_UPDATE = ("up", "update")


class Receipt:
    def __init__(self, cli: Cli, pack_config: str) -> None:
        """Names the file. Two packs in one run get a file each, if their configs differ."""
        self._is_used = cli.flags.command in _PREVIEW_THEN_UPDATE
        identity = f"{cli.process.create_time()} {__file__} {pack_config}"
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self._name = f"{_PREFIX}{cli.process.pid}-{digest}"

    def write(self, notes: PreviewNotes) -> None:
        """Records that the preview has passed."""
        if not self._is_used:
            return
        # Without the file, the update is merely previewed once more.
        with contextlib.suppress(OSError):
            folder = Path(tempfile.gettempdir())
            _remove_stale(folder)
            with (folder / self._name).open("x") as file:
                json.dump(asdict(notes), file, default=sorted)

    def take(self) -> PreviewNotes | None:
        """Returns the preview's notes, and removes the file. None if there was no preview."""
        try:
            file = Path(tempfile.gettempdir(), self._name)
            content = json.loads(file.read_text())
            file.unlink()
        except (OSError, ValueError):
            return None
        replaced = {
            urn: PlannedStep(
                replaces=step["replaces"],
                fields=tuple(step["fields"]),
                delete_first=step["delete_first"],
            )
            for urn, step in content["replaced_if_changed"].items()
        }
        return PreviewNotes(
            replaced_if_changed=replaced,
            harmless_removals=frozenset(content["harmless_removals"]),
            approval_ids=content["approval_ids"],
            reported_claims=frozenset(content["reported_claims"]),
        )


def _remove_stale(folder: Path) -> None:
    """Removes the receipts of updates that never began, as when the user answered "no"."""
    for file in folder.glob(f"{_PREFIX}*"):
        pid = file.name.removeprefix(_PREFIX).partition("-")[0]
        if pid.isdigit() and not psutil.pid_exists(int(pid)):
            with contextlib.suppress(OSError):
                file.unlink()
