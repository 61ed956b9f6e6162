"""The file that `K8S_GUARD_REPORT` names."""

import os
import tempfile
from pathlib import Path

from ..model.errors import GuardError
from ..model.frozen import dataclass

VARIABLE = "K8S_GUARD_REPORT"
_FORMATS = {".json": "json", ".md": "markdown", ".markdown": "markdown"}


@dataclass(frozen=True)
class ReportFile:
    path: Path

    @property
    def format(self) -> str:
        if (found := _FORMATS.get(self.path.suffix.lower())) is None:
            raise GuardError(f"{VARIABLE} must name a file that ends in .json or .md.")
        return found

    def write(self, text: str) -> None:
        """Whole or not at all, however the process ends."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.path.parent) as folder:
                Path(folder, "report").write_text(f"{text}\n", "utf-8", "backslashreplace")
                os.replace(Path(folder, "report"), self.path)
        except OSError as error:
            raise GuardError(
                f"{self.path}, which {VARIABLE} names, cannot be written: {error.strerror}."
            ) from None
