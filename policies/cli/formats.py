"""Reports as text and as JSON. `markdown.py` has the third format."""

import json
from collections.abc import Sequence

from ..model.findings import Finding
from ..model.values import Props
from ..rules.report import Report
from ..rules.wording import listing, printable
from . import markdown
from .audit import Guarded, Survey

NAMES = ("text", "json", "markdown")
_JSON_VERSION = 1
_COLOURS = {"mandatory": 31, "advisory": 33, "not checked": 36}
_COLUMNS = ("Object", "Size or contents", "Provider", "Protection")


def check(report: Report, stack: str, name: str, colour: bool) -> str:
    if name == "json":
        return _json(stack, report)
    verdict = f"{'Refused' if report.blocked else 'Passed'}: {_counts(report)}."
    if name == "markdown":
        return markdown.comment(stack, verdict, report)
    return "\n\n".join([*_blocks(report, colour), verdict])


def audit(survey: Survey, name: str, colour: bool) -> str:
    report = survey.report
    if name == "json":
        return _json(survey.stack, report, objects=[_object(o) for o in survey.objects])
    rows = [_cells(o) for o in survey.objects]
    exposed = sum(not (o.protect or o.retain_on_delete) for o in survey.objects)
    summary = (
        f"Guarded objects: {len(rows)}, of which {exposed} unprotected. "
        f"Provider findings: {_counts(report)}."
    )
    if name == "markdown":
        return markdown.comment(survey.stack, summary, report, [_COLUMNS, *rows] if rows else [])
    table = [_table([_COLUMNS, *rows])] if rows else []
    return "\n\n".join([*table, *_blocks(report, colour), summary])


def _counts(report: Report) -> str:
    mandatory = sum(finding.mandatory for finding in report.findings)
    counts = f"{mandatory} mandatory, {len(report.findings) - mandatory} advisory"
    return f"{counts}, {len(report.unseen)} not checked" if report.unseen else counts


def _blocks(report: Report, colour: bool) -> list[str]:
    def tag(word: str) -> str:
        return f"\x1b[1;{_COLOURS[word]}m[{word}]\x1b[0m" if colour else f"[{word}]"

    findings = [f"{tag(f.level)} {f.policy}\n{f.message}" for f in report.findings]
    return findings + [f"{tag('not checked')} {printable(line)}" for line in report.unseen]


def _cells(row: Guarded) -> tuple[str, ...]:
    protection = ["protect"] * row.protect + ["retainOnDelete"] * row.retain_on_delete
    cells = (
        f"{row.ref}",
        row.size or listing(row.contents, most=3) or "-",
        "(default)" if row.default_provider else row.provider,
        ", ".join(protection) or "none",
    )
    return tuple(map(printable, cells))


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _json(stack: str, report: Report, **more: list[Props]) -> str:
    document = {
        "version": _JSON_VERSION,
        "stack": stack,
        "blocked": report.blocked,
        "findings": [_finding(finding) for finding in report.findings],
        "unseen": report.unseen,
    }
    return json.dumps(document | more, indent=2)


def _finding(finding: Finding) -> Props:
    return {
        "policy": finding.policy,
        "level": finding.level,
        "urn": finding.urn or None,
        "message": finding.message,
        "approvalId": finding.approval_id,
        "approved": finding.approved,
    }


def _object(row: Guarded) -> Props:
    return {
        "urn": row.urn,
        "kind": row.ref.kind.name,
        # Formatted, so that a secret name stays hidden.
        "namespace": f"{row.ref.namespace}" or None,
        "name": f"{row.ref.name}",
        "size": row.size,
        "contents": row.contents,
        "provider": row.provider,
        "defaultProvider": row.default_provider,
        "protect": row.protect,
        "retainOnDelete": row.retain_on_delete,
    }
