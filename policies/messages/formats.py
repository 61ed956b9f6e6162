"""Reports as text and as JSON. `markdown.py` has the third format."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from ..model.findings import AtRisk, Finding
from ..model.urn import is_default_provider, name_of
from ..model.values import Props
from . import markdown
from .report import Guarded, Report, Survey
from .sentences import listing, printable, shortened

NAMES = ("text", "json", "markdown")
_JSON_VERSION = 1
_COLUMNS = ("Object", "Size or contents", "Provider", "Protection")


def verdict(report: Report, stack: str, name: str, colour: bool = False) -> str:
    if name == "json":
        return _json(stack, report)
    words = report.verdict.replace("-", " ").capitalize()
    if name == "markdown":
        return markdown.comment(stack, f"{words}: {_counts(report)}.", report)
    return "\n\n".join([*report.blocks(colour), f"{words}: {_counts(report)}."])


def from_json(text: str) -> tuple[str, list[Finding], bool]:
    """The stack, the findings, and whether the run finished."""
    document = json.loads(text)
    findings = [
        Finding(
            *(f["policy"], f["level"] == "mandatory", f["urn"] or "", f["message"]),
            *(f["approvalId"], f["approved"], tuple(AtRisk(**o) for o in f["objects"])),
            *(f["outcome"], f["approvalCommand"]),
        )
        for f in document["findings"]
    ]
    return document["stack"], findings, document["finished"]


def audit(survey: Survey, name: str, colour: bool) -> str:
    report = survey.report
    if name == "json":
        objects, kinds = map(_object, survey.objects), survey.suspects
        unguarded = [f"{kind.group}/{kind.name}" for kind in kinds]
        return _json(survey.stack, report, objects=[*objects], unguardedKinds=unguarded)
    rows = [_cells(o) for o in survey.objects]
    exposed = sum(
        not (o.entry.protect or o.entry.retain_on_delete or o.labelled) for o in survey.objects
    )
    summary = (
        f"Guarded objects: {len(rows)}, of which {exposed} unprotected. "
        f"Provider findings: {_counts(Report(report.findings))}."
    )
    if name == "markdown":
        return markdown.comment(survey.stack, summary, report, [_COLUMNS, *rows] if rows else [])
    table = [_table([_COLUMNS, *rows])] if rows else []
    return "\n\n".join([*table, *report.blocks(colour), summary])


def _counts(report: Report) -> str:
    mandatory = sum(finding.mandatory for finding in report.findings)
    counts = f"{mandatory} mandatory, {len(report.findings) - mandatory} advisory"
    return f"{counts}, {len(report.unseen)} not checked" if report.unseen else counts


def _cells(row: Guarded) -> tuple[str, ...]:
    entry, is_plain = row.entry, len(row.sizes) == 1 and not row.contents
    sizes = [size.size if is_plain else f"{size.field}: {size.size}" for size in row.sizes]
    contents = "; ".join(listing(part, most=3) for part in (row.contents, sizes) if part) or "-"
    on = "(default)" if is_default_provider(entry.provider_urn) else name_of(entry.provider_urn)
    protection = ", ".join(
        ["protect"] * entry.protect
        + ["retainOnDelete"] * entry.retain_on_delete
        + ["lock label"] * bool(row.labelled)
    )
    return tuple(map(printable, (f"{entry.ref}", contents, on, protection or "none")))


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _json(stack: str, report: Report, **more: object) -> str:
    document = {
        "version": _JSON_VERSION,
        "stack": stack,
        "verdict": report.verdict,
        "finished": not report.cut_short,
        "blocked": report.blocked,
        "findings": [_finding(finding) for finding in report.findings],
        "unseen": [*map(shortened, report.unseen)],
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
        "approvalCommand": finding.approval_command,
        "outcome": finding.outcome,
        "objects": [*map(asdict, finding.objects)],
    }


def _object(row: Guarded) -> Props:
    entry = row.entry
    return {
        "urn": entry.urn,
        "kind": entry.ref.kind.name,
        # Formatted, so that a secret name stays hidden.
        "namespace": f"{entry.ref.namespace}" or None,
        "name": f"{entry.ref.name}",
        "size": row.sizes[0].size if row.sizes else None,
        "sizes": [{"field": s.field, "size": s.size, "class": s.storage_class} for s in row.sizes],
        "contents": row.contents,
        "provider": name_of(entry.provider_urn),
        "defaultProvider": is_default_provider(entry.provider_urn),
        "protect": entry.protect,
        "retainOnDelete": entry.retain_on_delete,
        "lockLabel": row.labelled,
    }
