"""A report as a pull-request comment. All text of the user's is inside code, where it is inert."""

import re
from collections.abc import Sequence

from ..model.findings import Finding
from .report import Report, if_lowered
from .sentences import printable

# In bytes. GitHub refuses a comment of more than 65,536 characters.
_ROOM, _ROOM_FOR_UNSEEN, _ROOM_FOR_LOSSES, _ROOM_FOR_APPROVALS = 60_000, 6000, 12_000, 6000
_LOSSES = ("Object", "Size", "Outcome", "Verdict")


def comment(stack: str, summary: str, report: Report, table: Sequence[Sequence[str]] = ()) -> str:
    """Each part is cut by itself, so that a thousand findings leave room for the others."""
    title = f"### k8s-guard: {_span(printable(stack))}" if stack else "### k8s-guard"
    findings = sorted(report.findings, key=lambda finding: not finding.mandatory)
    opening = [title, summary]
    if report.unseen:
        lines = _fitted([*map(printable, report.unseen)], _ROOM_FOR_UNSEEN)
        opening += ["**Not checked**", _block("\n".join(lines))]
    if losses := [*dict.fromkeys(row for finding in findings for row in _losses(finding))]:
        opening += [_table([_LOSSES, *losses], _ROOM_FOR_LOSSES)]
    commands = [
        *dict.fromkeys(f.approval_command for f in findings if f.approval_command and f.mandatory)
    ]
    closing = []
    if len(commands) > 1:
        lines = _fitted(commands, _ROOM_FOR_APPROVALS, "# ")
        closing = ["**To approve all of it**, with a reason for each:", _block("\n".join(lines))]
    room = _ROOM - _length([*opening, *closing])
    messages = _fitted(
        [f"**{f.policy}** ({f.level}){if_lowered(f)}\n\n{_block(f.message)}" for f in findings],
        room,
    )
    rest = [_table(table, room - _length(messages))] if table else []
    return "\n\n".join([*opening, *messages, *rest, *closing])


def _losses(finding: Finding) -> list[tuple[str, ...]]:
    names = (f"{o.kind} {'/'.join(filter(None, (o.namespace, o.name)))}" for o in finding.objects)
    return [
        tuple(map(printable, (name, each.size or "-", finding.outcome or "-", _verdict(finding))))
        for name, each in zip(names, finding.objects, strict=True)
    ]


def _verdict(finding: Finding) -> str:
    if finding.mandatory:
        return "refused"
    if finding.would_refuse:
        return "would have been refused"
    return "approved" if finding.approved else "advisory"


def _length(parts: Sequence[str]) -> int:
    return sum(len(part.encode(errors="replace")) + len("\n\n") for part in parts)


def _fitted(parts: Sequence[str], room: int, lead: str = "") -> list[str]:
    for count, part in enumerate(parts):
        if (room := room - _length([part])) < 0:
            more = f"{lead}{len(parts) - count} more did not fit. `--format json` has them all."
            return [*parts[:count], more]
    return [*parts]


def _table(rows: Sequence[Sequence[str]], room: int) -> str:
    head, *body = rows
    lines = _fitted([f"| {' | '.join(map(_cell, row))} |" for row in body], room, "\n")
    return "\n".join([f"| {' | '.join(head)} |", f"|{'---|' * len(head)}", *lines])


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _block(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _span(text: str) -> str:
    padding = " " if "`" in text else ""
    return f"{_ticks(text, 1)}{padding}{text}{padding}{_ticks(text, 1)}"


def _cell(text: str) -> str:
    return _span(text).replace("|", "\\|")
