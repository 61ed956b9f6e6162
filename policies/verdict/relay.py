"""Which findings of the pack's own preview an update shows, so that none is lost or said twice."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from ..model.findings import Finding


@dataclass
class Relay:
    """Passes the findings of a preview on to its update, and filters the update's own."""

    _said: set[Hashable] = field(default_factory=set)

    def show_from_preview(
        self, at_resources: Sequence[Finding], in_result: Sequence[Finding]
    ) -> list[Finding]:
        """Returns the findings of the preview that the update shows before its first step.

        After a refusal that is all of them, since the update stops there. Otherwise it is only
        those that the update would see too late or not at all, such as an approved deletion.
        What the preview left undecided, the update decides.
        """
        findings = [*at_resources, *in_result]
        if not any(finding.mandatory for finding in findings):
            findings = [f for f in in_result if f.outcome != "undecided"]
        self._said.update(_subject(finding) for finding in findings)
        return findings

    def not_yet_said(self, findings: Iterable[Finding]) -> list[Finding]:
        """Returns the update's own findings, less those that `show_from_preview` has covered."""
        return [finding for finding in findings if _subject(finding) not in self._said]


def _subject(finding: Finding) -> Hashable:
    """Returns what a finding is about: the same for "would be deleted" and "was deleted"."""
    about = finding.approval_id or finding.objects or finding.message
    return finding.policy, finding.mandatory, finding.urn, about
