"""Keeps the report file true at every moment, since a pack is not told that a run has failed."""

import os
from pathlib import Path

from ..model.errors import GuardError
from ..model.findings import Finding
from ..sources import cli
from ..sources.report_file import VARIABLE, ReportFile

# Past this many findings, not each one is worth a write of them all.
_WRITTEN_ONE_BY_ONE = 100


class Reporter:
    def __init__(self) -> None:
        self.stack = ""
        self._findings: list[Finding] = []
        self._written = 0
        self._is_refused = False

    def add(
        self, findings: list[Finding], *, finished: bool = False, has_gaps: bool = False
    ) -> GuardError | None:
        """Says why, if the file is asked for and cannot be written."""
        if not (name := os.environ.get(VARIABLE)):
            return None
        from ..messages import formats
        from ..messages.report import of_a_run

        is_first_refusal = not self._is_refused and any(finding.mandatory for finding in findings)
        self._findings += findings
        self._is_refused |= is_first_refusal
        count = len(self._findings)
        if not (
            finished
            or is_first_refusal
            or count <= _WRITTEN_ONE_BY_ONE
            or count > 2 * self._written
        ):
            return None
        self._written = count
        report = of_a_run(self._findings, finished=finished, has_gaps=has_gaps)
        try:
            # The pack's own folder differs from one CLI to the next.
            file = ReportFile(Path(name) if Path(name).is_absolute() else cli.find().cwd / name)
            file.write(formats.verdict(report, self.stack, file.format))
        except GuardError as error:
            return error
        return None
