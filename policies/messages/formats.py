"""Formats a report or an audit as `--format` asks.

Plain text is written here, and the other formats in `json_report.py` and `markdown.py`.
"""

from collections.abc import Sequence

from ..model.urn import is_default_provider, name_of
from . import json_report, markdown
from .report import Guarded, Report, Survey
from .text import listing, printable

NAMES = ("text", "json", "markdown")
_AUDIT_COLUMNS = ("Object", "Size or contents", "Provider", "Protection")


def format_report(report: Report, stack: str, name: str, colour: bool = False) -> str:
    """Returns the report on a run, in the format `name`, which is one of `NAMES`."""
    if name == "json":
        return json_report.format_report(stack, report)
    heading = report.verdict.replace("-", " ").capitalize()
    summary = f"{heading}: {_format_counts(report)}."
    if name == "markdown":
        return markdown.comment(stack, summary, report)
    return "\n\n".join([*report.blocks(colour), summary])


def format_audit(survey: Survey, name: str, colour: bool) -> str:
    """Returns the result of an audit, in the format `name`, which is one of `NAMES`."""
    if name == "json":
        return json_report.format_audit(survey)

    report = survey.report
    unprotected = [guarded for guarded in survey.objects if not _safeguards(guarded)]
    summary = (
        f"Guarded objects: {len(survey.objects)}, of which {len(unprotected)} unprotected. "
        f"Provider findings: {_format_counts(Report(report.findings))}."
    )
    table = [_audit_row(guarded) for guarded in survey.objects]
    if table:
        table.insert(0, _AUDIT_COLUMNS)
    if name == "markdown":
        return markdown.comment(survey.stack, summary, report, table)

    paragraphs = [*report.blocks(colour), summary]
    if table:
        paragraphs.insert(0, format_table(table))
    return "\n\n".join(paragraphs)


def _format_counts(report: Report) -> str:
    """Returns the counts of a summary, as in `1 mandatory, 2 advisory, 1 not checked`."""
    mandatory = sum(finding.mandatory for finding in report.findings)
    advisory = len(report.findings) - mandatory
    would_refuse = sum(finding.would_refuse for finding in report.findings)
    counts = f"{mandatory} mandatory, {advisory} advisory"
    if would_refuse:
        counts += f" ({would_refuse} would have been refused)"
    if report.unseen:
        counts += f", {len(report.unseen)} not checked"
    return counts


def _audit_row(guarded: Guarded) -> tuple[str, ...]:
    """Returns an object's cell for each of `_AUDIT_COLUMNS`."""
    provider_urn = guarded.entry.provider_urn
    provider = "(default)" if is_default_provider(provider_urn) else name_of(provider_urn)
    cells = (
        f"{guarded.entry.ref}",
        _format_size_or_contents(guarded) or "-",
        provider,
        ", ".join(_safeguards(guarded)) or "none",
    )
    return tuple(printable(cell) for cell in cells)


def _format_size_or_contents(guarded: Guarded) -> str:
    if len(guarded.sizes) == 1 and not guarded.contents:
        return guarded.sizes[0].size
    parts = []
    if guarded.contents:
        parts.append(listing(guarded.contents, most=3))
    if guarded.sizes:
        sizes = [f"{size.field}: {size.size}" for size in guarded.sizes]
        parts.append(listing(sizes, most=3))
    return "; ".join(parts)


def _safeguards(guarded: Guarded) -> list[str]:
    """Returns the names of what would stop the object's deletion without the pack."""
    names = []
    if guarded.entry.protect:
        names.append("protect")
    if guarded.entry.retain_on_delete:
        names.append("retainOnDelete")
    if guarded.labelled:
        names.append("lock label")
    return names


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Returns the rows as plain text, in aligned columns."""
    widths = []
    for column in zip(*rows, strict=True):
        widths.append(max(len(cell) for cell in column))
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
