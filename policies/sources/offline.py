"""The probe for where there is no provider plugin to ask."""

from dataclasses import dataclass, field
from pathlib import Path

from ..model.errors import UnavailableError
from ..model.kinds import ObjectRef
from ..model.probe import History, Render
from ..model.values import Props


def read_file(folder: Path, path: str) -> bytes | None:
    try:
        return (folder / Path(path).expanduser()).read_bytes()
    except (OSError, ValueError, RuntimeError):
        return None


@dataclass(frozen=True)
class Offline:
    reason: str
    # Where a kubeconfig that is given as a path is looked for.
    folder: Path = Path()
    # What a real run would have read.
    asked: list[ObjectRef] = field(default_factory=list)

    def file(self, path: str) -> bytes | None:
        return read_file(self.folder, path)

    def read(self, provider: Props, api_version: str, ref: ObjectRef) -> Props | None:
        self.asked.append(ref)
        raise UnavailableError(self.reason)

    def history(self, provider: Props, release: ObjectRef, revision: int) -> History | None:
        self.asked.append(release)
        raise UnavailableError(self.reason)

    def render(self, provider: Props, release: Props, values: Props) -> Render:
        raise UnavailableError(self.reason)
