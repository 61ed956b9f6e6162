"""A report as a pull-request comment. All text of the user's is inside code, where it is inert."""

import re
from collections.abc import Sequence

from .report import Report
from .sentences import printable

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000


def comment(stack: str, summary: str, report: Report, table: Sequence[Sequence[str]] = ()) -> str:
    title = f"### k8s-guard: {_span(printable(stack))}" if stack else "### k8s-guard"
    findings = sorted(report.findings, key=lambda finding: not finding.mandatory)
    parts = [f"\n**{f.policy}** ({f.level})\n\n{_block(f.message)}" for f in findings]
    if unseen := "\n".join(map(printable, report.unseen)):
        parts.append(f"\n**Not checked**\n\n{_block(unseen)}")
    if table:
        head, *rows = table
        parts.append(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
        parts += [f"| {' | '.join(map(_cell, row))} |" for row in rows]
    kept, room = [f"{title}\n\n{summary}"], _MOST_CHARACTERS
    for count, part in enumerate(parts):
        if (room := room - len(part) - 1) < 0:
            kept.append(f"\n{len(parts) - count} more did not fit. `--format text` has them all.")
            break
        kept.append(part)
    return "\n".join(kept)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _block(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _span(text: str) -> str:
    padding = " " if "`" in text else ""
    return f"{_ticks(text, 1)}{padding}{text}{padding}{_ticks(text, 1)}"


def _cell(text: str) -> str:
    return _span(text).replace("|", "\\|")
