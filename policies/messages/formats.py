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


def from_json(text: str) -> tuple[str, Report]:
    """Returns the stack's name and the report that `verdict` has written as JSON."""
    document = json.loads(text)
    findings = tuple(
        Finding(
            policy=each["policy"],
            mandatory=each["level"] == "mandatory",
            urn=each["urn"] or "",
            message=each["message"],
            approval_id=each["approvalId"],
            approved=each["approved"],
            objects=tuple(AtRisk(**fields) for fields in each["objects"]),
            outcome=each["outcome"],
            approval_command=each["approvalCommand"],
            would_refuse=each["wouldRefuse"],
        )
        for each in document["findings"]
    )
    return document["stack"], Report(
        findings,
        tuple(document["unseen"]),
        has_unchecked_change=document["verdict"] == "partly-checked",
        cut_short=not document["finished"],
    )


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
    if lowered := sum(finding.would_refuse for finding in report.findings):
        counts += f" ({lowered} would have been refused)"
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
        "wouldRefuse": finding.would_refuse,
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
