"""Keeps the report file up to date during a run, since a pack is not told that a run has failed."""

import os
from pathlib import Path

from ..messages import formats
from ..messages.report import report_of_run
from ..model.errors import GuardError
from ..model.findings import Finding
from ..sources import cli
from ..sources.report_file import VARIABLE, ReportFile

# Each write has all the findings. Past this many, the file is written only when they have doubled.
_WRITTEN_ONE_BY_ONE = 100


class Reporter:
    def __init__(self) -> None:
        self.stack = ""
        self._findings: list[Finding] = []
        self._written_count = 0
        self._is_refused = False

    def add(
        self, findings: list[Finding], *, finished: bool = False, has_gaps: bool = False
    ) -> GuardError | None:
        """Adds findings to the report, if one is asked for. Returns the error of a failed write."""
        file_name = os.environ.get(VARIABLE)
        if not file_name:
            return None
        is_first_refusal = not self._is_refused and any(finding.mandatory for finding in findings)
        if is_first_refusal:
            self._is_refused = True
        self._findings += findings

        count = len(self._findings)
        is_due = count <= _WRITTEN_ONE_BY_ONE or count > 2 * self._written_count
        if not (finished or is_first_refusal or is_due):
            return None
        self._written_count = count
        report = report_of_run(self._findings, finished=finished, has_gaps=has_gaps)
        try:
            file = _report_file(file_name)
            file.write(formats.format_report(report, self.stack, file.format))
        except GuardError as error:
            return error
        return None


def _report_file(name: str) -> ReportFile:
    """Resolves a relative name in the CLI's folder. The pack's own folder differs between CLIs."""
    path = Path(name)
    if not path.is_absolute():
        path = cli.find().cwd / path
    return ReportFile(path)
