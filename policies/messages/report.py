"""The verdict on a whole run, as the command and the test harness give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.effects import Unread
from ..model.findings import Finding
from ..model.kinds import Kind
from ..model.resources import Deployed
from .sentences import listing, printable

_COLOURS = {"mandatory": 31, "advisory": 33, "not checked": 36}
_CUT_SHORT = (
    "The run failed or was stopped before its end. So deletions were not checked, and neither were "
    "the resources that it did not reach. Pulumi's own output has the cause."
)
_GAPS = (
    "Not all that may lose data was judged. Either the policy that would name it is disabled, or "
    "this is an inline program in observe mode, which the pack does not preview."
)
# The policies whose findings tell of something that was not judged.
_TELL_OF_GAPS = ("undecided-change", "unpreviewed-update", "setup")


@dataclass(frozen=True, repr=False)
class Report:
    findings: tuple[Finding, ...]
    # A sentence for each thing that could not be checked.
    unseen: tuple[str, ...] = ()
    # A change that can reach data was left undecided or unchecked.
    has_unchecked_change: bool = False
    # The run ended before its result, which is where deletions show.
    cut_short: bool = False

    @property
    def verdict(self) -> str:
        if self.blocked or self.cut_short:
            return "refused" if self.blocked else "not-judged"
        return "partly-checked" if self.has_unchecked_change else "passed"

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
        blocking = (finding.approval_id for finding in self.findings if finding.mandatory)
        return [*dict.fromkeys(filter(None, blocking))]

    def blocks(self, colour: bool = False) -> list[str]:
        def tag(word: str) -> str:
            return f"\x1b[1;{_COLOURS[word]}m[{word}]\x1b[0m" if colour else f"[{word}]"

        findings = [f"{tag(f.level)} {f.policy}{if_lowered(f)}\n{f.message}" for f in self.findings]
        return findings + [f"{tag('not checked')} {printable(line)}" for line in self.unseen]

    def __str__(self) -> str:
        return "\n\n".join(self.blocks()) or "No findings."

    def __repr__(self) -> str:
        return f"<Report: {self}>"


def if_lowered(finding: Finding) -> str:
    """Returns the words that follow a finding's title in observe mode."""
    return ": would have been refused" if finding.would_refuse else ""


def of_a_run(findings: Sequence[Finding], *, finished: bool, has_gaps: bool = False) -> Report:
    """Returns the pack's report of a preview or an update.

    `has_gaps` is true if a change that may lose data was left undecided or unchecked.
    """
    if not finished:
        return Report(tuple(findings), (_CUT_SHORT,), cut_short=True)
    # An update also shows findings of the pack's own preview.
    has_gaps = has_gaps or any(f.policy == "undecided-change" for f in findings)
    is_explained = any(f.policy in _TELL_OF_GAPS or f.outcome == "unchecked" for f in findings)
    unseen = (_GAPS,) if has_gaps and not is_explained else ()
    return Report(tuple(findings), unseen, has_unchecked_change=has_gaps)


@dataclass(frozen=True)
class Size:
    field: str
    size: str
    storage_class: str | None


@dataclass(frozen=True)
class Guarded:
    entry: Deployed
    sizes: tuple[Size, ...]
    contents: tuple[str, ...]
    # Whether it or its Namespace has the lock's label. None if the state lacks that Namespace.
    labelled: bool | None


@dataclass(frozen=True)
class Survey:
    """What an audit finds."""

    stack: str
    objects: tuple[Guarded, ...]
    # Custom kinds that seem to hold storage, and are not guarded.
    suspects: tuple[Kind, ...]
    report: Report


def not_read(unread: Sequence[Unread]) -> list[str]:
    sentences = {
        False: "The live state of {} was not read, and may have changed.",
        True: "What the cluster has that belongs to {} was not read.",
    }
    names = {k: [*dict.fromkeys(f"{u.ref}" for u in unread if u.is_list is k)] for k in sentences}
    return [text.format(listing(names[key])) for key, text in sentences.items() if names[key]]
