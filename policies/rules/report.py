"""The verdict on a whole run, as the command and the test harness give it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..model.findings import Finding
from ..model.kinds import ObjectRef
from .wording import listing, printable


@dataclass(frozen=True, repr=False)
class Report:
    findings: tuple[Finding, ...]
    # A sentence for each thing that could not be checked.
    unseen: tuple[str, ...] = ()

    @property
    def blocked(self) -> bool:
        return any(finding.mandatory for finding in self.findings)

    @property
    def passed(self) -> bool:
        """Nothing blocks, nothing went unchecked, and no loss was let through."""
        return not (self.blocked or self.unseen or any(f.approval_id for f in self.findings))

    @property
    def policies(self) -> list[str]:
        """Those that block, each once, by name."""
        return sorted({finding.policy for finding in self.findings if finding.mandatory})

    @property
    def advisories(self) -> list[str]:
        return sorted({finding.policy for finding in self.findings if not finding.mandatory})

    @property
    def approval_ids(self) -> list[str]:
        """Those that would let the blocked changes through."""
        return [
            *dict.fromkeys(f.approval_id for f in self.findings if f.mandatory and f.approval_id)
        ]

    def __str__(self) -> str:
        parts = [f"[{f.level}] {f.policy}\n{f.message}" for f in self.findings]
        parts += [f"[not checked] {printable(line)}" for line in self.unseen]
        return "\n\n".join(parts) or "No findings."

    def __repr__(self) -> str:
        return f"<Report: {self}>"


def not_read(objects: Iterable[ObjectRef]) -> list[str]:
    names = [*dict.fromkeys(f"{ref}" for ref in objects)]
    sentence = f"The live state of {listing(names)} was not read, and may have changed."
    return [sentence] if names else []
