"""Writes a report or an audit as JSON, and reads a report back."""

import json
from dataclasses import asdict

from ..model.findings import AtRisk, Finding
from ..model.urn import is_default_provider, name_of
from ..model.values import Props
from .report import Guarded, Report, Survey
from .text import shortened

_VERSION = 1


def format_report(stack: str, report: Report) -> str:
    return json.dumps(_encode_report(stack, report), indent=2)


def format_audit(survey: Survey) -> str:
    document = {
        **_encode_report(survey.stack, survey.report),
        "objects": [_encode_guarded(guarded) for guarded in survey.objects],
        "unguardedKinds": [f"{kind.group}/{kind.name}" for kind in survey.suspects],
    }
    return json.dumps(document, indent=2)


def parse_report(text: str) -> tuple[str, Report]:
    """Returns the stack's name and the report that `format_report` has written."""
    document = json.loads(text)
    report = Report(
        findings=tuple(_decode_finding(fields) for fields in document["findings"]),
        unseen=tuple(document["unseen"]),
        has_unchecked_change=document["verdict"] == "partly-checked",
        cut_short=not document["finished"],
    )
    return document["stack"], report


def _encode_report(stack: str, report: Report) -> Props:
    return {
        "version": _VERSION,
        "stack": stack,
        "verdict": report.verdict,
        "finished": not report.cut_short,
        "blocked": report.blocked,
        "findings": [_encode_finding(finding) for finding in report.findings],
        "unseen": [shortened(line) for line in report.unseen],
    }


def _encode_finding(finding: Finding) -> Props:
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
        "objects": [asdict(at_risk) for at_risk in finding.objects],
    }


def _decode_finding(fields: Props) -> Finding:
    return Finding(
        policy=fields["policy"],
        mandatory=fields["level"] == "mandatory",
        urn=fields["urn"] or "",
        message=fields["message"],
        approval_id=fields["approvalId"],
        approved=fields["approved"],
        objects=tuple(AtRisk(**at_risk) for at_risk in fields["objects"]),
        outcome=fields["outcome"],
        approval_command=fields["approvalCommand"],
        would_refuse=fields["wouldRefuse"],
    )


def _encode_guarded(guarded: Guarded) -> Props:
    entry = guarded.entry
    sizes = [
        {"field": size.field, "size": size.size, "class": size.storage_class}
        for size in guarded.sizes
    ]
    return {
        "urn": entry.urn,
        "kind": entry.ref.kind.name,
        # The f-strings write a secret as `[secret]`, which `json.dumps` would not do.
        "namespace": f"{entry.ref.namespace}" or None,
        "name": f"{entry.ref.name}",
        "size": guarded.sizes[0].size if guarded.sizes else None,
        "sizes": sizes,
        "contents": guarded.contents,
        "provider": name_of(entry.provider_urn),
        "defaultProvider": is_default_provider(entry.provider_urn),
        "protect": entry.protect,
        "retainOnDelete": entry.retain_on_delete,
        "lockLabel": guarded.labelled,
    }
