"""The file that `K8S_GUARD_REPORT` names."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..model.errors import GuardError

VARIABLE = "K8S_GUARD_REPORT"
_FORMATS = {".json": "json", ".md": "markdown", ".markdown": "markdown"}


@dataclass(frozen=True)
class ReportFile:
    path: Path

    @property
    def format(self) -> str:
        suffix = self.path.suffix.lower()
        if suffix not in _FORMATS:
            raise GuardError(f"{VARIABLE} must name a file that ends in .json or .md.")
        return _FORMATS[suffix]

    def write(self, text: str) -> None:
        """Replaces the file atomically, so that a killed process leaves no half of a report."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.path.parent) as folder:
                Path(folder, "report").write_text(f"{text}\n", "utf-8", "backslashreplace")
                os.replace(Path(folder, "report"), self.path)
        except OSError as error:
            raise GuardError(
                f"{self.path}, which {VARIABLE} names, cannot be written: {error.strerror}."
            ) from None
