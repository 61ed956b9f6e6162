"""The one implementation of a verdict. The pack, the command and the harness all ask this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..forecast.forecast import Forecast
from ..forecast.objects.table import rules_of
from ..model.causes import SizeReduced, TakenOver
from ..model.cloud import is_guarded_type
from ..model.effects import Effect, Fate
from ..model.findings import Finding, Level, Ruling
from ..model.kinds import is_kubernetes
from ..model.notices import Failure, Notice, NotPreviewed, UnusedApproval, WrongSettings
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Entry, Proposed
from ..model.run import Run
from ..model.values import put
from ..model.world import FailedRead, World
from ..rules import setup
from ..rules.catalog import (
    NO_SHRINK,
    POLICIES,
    SETUP,
    UNPREVIEWED_UPDATE,
    UNUSED_APPROVAL,
    policy_for,
)
from ..rules.policy import Subject
from .overlap import Overlap, is_about_data_that_stays
from .rulings import Rulings


@dataclass
class Judge:
    """Gives the findings of one run. Call `resource` for each resource in turn, then `result`."""

    rulings: Rulings
    run: Run
    world: World
    # Puts a ruling into words: `format_finding` in `messages/findings.py`.
    to_finding: Callable[[Ruling], Finding]
    # None if there is no update to judge, or if the state is missing for the reason in `failure`.
    forecast: Forecast | None
    failure: Failure | None
    # What to tell the user if a verdict needs a secret that could not be decrypted.
    why_encrypted: str
    # False until the state or the program shows Kubernetes or a guarded type. Till then all passes.
    has_something_to_guard: bool
    # What the update needs to know of this preview. `result` fills it in.
    notes: PreviewNotes = field(default_factory=PreviewNotes)
    _has_undecided: bool = False
    _overlap: Overlap = field(default_factory=Overlap)
    # The effects that wait for the result of a preview, each with the URN of its resource.
    _waiting: list[tuple[Effect, str]] = field(default_factory=list)

    @property
    def failed_reads(self) -> list[FailedRead]:
        return self.forecast.failed_reads if self.forecast else []

    @property
    def remediates(self) -> bool:
        return self.rulings.config.level(NO_SHRINK) is Level.REMEDIATE

    def resource(self, new: Proposed) -> list[Finding]:
        """Returns the findings on one resource of the program."""
        configured_types = self.rulings.config.settings.configured_types
        if is_kubernetes(new.type) or new.kind or is_guarded_type(new.urn, configured_types):
            self.has_something_to_guard = True
        if not self.has_something_to_guard:
            return []
        return self._findings(self._rule_on_resource(new), new.urn)

    def needs_plan(self, results: Sequence[Proposed]) -> bool:
        """True if `result` could miss a loss without a second preview, and the plan of that."""
        return self.forecast is not None and self.forecast.needs_plan(results)

    def result(self, results: Sequence[Proposed], plan: EnginePlan | None = None) -> list[Finding]:
        """Returns the findings on the result of the run, which has the resources that remain."""
        if self.has_something_to_guard:
            return self._findings(self._rule_on_result(results, plan or EnginePlan()), "")
        if self.failure and self.run.preview:
            return self._setup_findings(replace(self.failure, passes=True))
        return []

    def learn_from_preview(self, notes: PreviewNotes) -> None:
        """Takes over, in an update, what its preview has found."""
        self.rulings.approval_ids.update(notes.approval_ids)
        self._overlap.reported |= notes.reported_claims
        if self.forecast:
            self.forecast.learn_from_preview(notes)

    def failed(self, error: Exception | None) -> list[Finding]:
        """Returns the finding for a failure of the pack that has happened outside the judge."""
        if error is None or not self.has_something_to_guard:
            return []
        return self._setup_findings(setup.failure(error))

    def not_previewed(self, reason: str, exposed: Iterable[Entry]) -> list[Finding]:
        """Returns the finding for an update that could delete `exposed`, and had no preview."""
        exempts = self.rulings.config.settings.exempts
        # A label, unlike an ID, never has a generated value in it.
        objects = [e.label for e in exposed if not exempts(UNPREVIEWED_UPDATE.name, e.urn)]
        if not objects:
            return []
        ruling = self.rulings.on_notice(
            UNPREVIEWED_UPDATE, "", NotPreviewed(reason, tuple(objects))
        )
        return [self.to_finding(ruling)] if ruling else []

    def sizes_to_keep(self, new: Proposed) -> list[SizeReduced]:
        """Returns the sizes that `no-shrink` puts back at the level `remediate`."""
        if self.forecast is None or not self.remediates or rules_of(new.kind).edited is None:
            return []
        try:
            shrinks = self._unapproved_shrinks(self.forecast.try_resource(new))
            if not shrinks:
                return []
            inputs = new.props
            for shrink in shrinks:
                inputs = put(inputs, shrink.path, shrink.old)
            # The engine discards the remediation of a replaced resource. `resource` refuses.
            if self.forecast.would_replace(replace(new, load=lambda: inputs)):
                return []
        except Exception:  # noqa: BLE001 - `resource` meets the same fault next, and reports it
            return []
        return shrinks

    def _unapproved_shrinks(self, effects: Iterable[Effect]) -> list[SizeReduced]:
        shrinks = []
        for effect in effects:
            if policy_for(effect) is not NO_SHRINK or not isinstance(effect.cause, SizeReduced):
                continue
            not_exempt = self.rulings.without_exempt(effect)
            if not_exempt and self.rulings.approval(not_exempt).reason is None:
                shrinks.append(effect.cause)
        return shrinks

    def _findings(self, rulings: Iterator[Ruling], urn: str) -> list[Finding]:
        """Puts rulings into words. `rulings` is lazy, so that a fault in it is caught here."""
        findings = []
        if self.rulings.config.problems:
            findings += self._setup_findings(WrongSettings(self.rulings.config.problems), urn)
        if self.failure:
            findings += self._setup_findings(self.failure, urn)
        try:
            for ruling in rulings:
                findings.append(self.to_finding(ruling))
        except MemoryError:
            # `k8s-guard check` then exits with "not judged", and the engine fails the run.
            raise
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            findings += self._setup_findings(setup.failure(error, self.why_encrypted, urn), urn)
        return findings

    def _setup_findings(self, notice: Notice, urn: str = "") -> list[Finding]:
        ruling = self.rulings.on_notice(SETUP, urn, notice)
        return [self.to_finding(ruling)] if ruling else []

    def _rule_on_resource(self, new: Proposed) -> Iterator[Ruling]:
        """Yields the rulings on one resource: those of the policies' checks, and on its effects."""
        effects = self.forecast.resource(new) if self.forecast else []
        subject = self._subject(new, effects)
        # These come first, since a fall to the default provider is reported with its losses.
        yield from self._run_checks(subject, informing=False)
        self._overlap.record(effects)
        for effect in effects:
            # The result may yet show that the claim is deleted, which is then the better finding.
            if self.run.preview and is_about_data_that_stays(effect):
                self._waiting.append((effect, new.urn))
            else:
                yield from self._rule_on_effect(effect, new.urn, done=False)
        yield from self._run_checks(subject, informing=True)

    def _rule_on_result(self, results: Sequence[Proposed], plan: EnginePlan) -> Iterator[Ruling]:
        """Yields the rulings on the result of the run, and then fills in `notes`."""
        if self.forecast is None:
            return
        effects = self.forecast.result(results, plan)
        self._overlap.record(effects)
        for effect in effects:
            yield from self._rule_on_effect(effect, "", done=not self.run.preview)
        for effect, urn in self._waiting:
            yield from self._rule_on_effect(effect, urn, done=False)
        yield from self._rule_on_unused_approvals()
        self.notes = replace(
            self.forecast.notes_for_the_update(results, plan, effects),
            approval_ids=dict(self.rulings.approval_ids),
            reported_claims=frozenset(self._overlap.reported),
        )

    def _rule_on_effect(self, effect: Effect, urn: str, *, done: bool) -> Iterator[Ruling]:
        """Yields the ruling on an effect, if any. With `done`, the update has made the change."""
        remainder = self._overlap.remainder(effect)
        if remainder is None:
            return
        if remainder.fate is Fate.UNDECIDED and remainder.stakes:
            self._has_undecided = True
        ruling = self.rulings.on_effect(remainder, urn or _urn_of(remainder), done=done)
        if ruling:
            yield ruling

    def _rule_on_unused_approvals(self) -> Iterator[Ruling]:
        # An approval may be for a step that this run leaves out, or has not decided.
        if self.run.is_partial or self._has_undecided:
            return
        for approval_id in sorted(self.rulings.stack_approvals):
            if approval_id not in self.rulings.approval_ids:
                ruling = self.rulings.on_notice(UNUSED_APPROVAL, "", UnusedApproval(approval_id))
                if ruling:
                    yield ruling

    def _subject(self, new: Proposed, effects: Iterable[Effect]) -> Subject:
        settings = self.rulings.config.settings
        return Subject(
            new=new,
            old=self.forecast.inventory.state.match(new) if self.forecast else None,
            effects=tuple(effects),
            run=self.run,
            safeguards=self.forecast.safeguards if self.forecast else None,
            configured_kinds=settings.configured_kinds,
            allow_existing_providers=settings.allow_existing_providers,
            require_protect=settings.require_protect,
        )

    def _run_checks(self, subject: Subject, *, informing: bool) -> Iterator[Ruling]:
        """Yields the rulings of the policies that only inform, or else those of the others."""
        urn = subject.new.urn
        for policy in POLICIES.values():
            if policy.check is None or policy.informs != informing:
                continue
            if self.rulings.config.settings.exempts(policy.name, urn):
                continue
            for notice in policy.check(subject):
                ruling = self.rulings.on_notice(policy, urn, notice)
                if ruling:
                    yield ruling


def _urn_of(effect: Effect) -> str:
    """Returns the resource under which an effect of the result is reported."""
    if isinstance(effect.cause, TakenOver):
        return effect.cause.new_urn
    return effect.stakes[0].urn if effect.stakes else ""
