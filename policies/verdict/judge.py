"""The one implementation of a verdict. The pack, the command and the harness all ask this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..forecast import forecast
from ..forecast.engine import blind_spots
from ..forecast.engine.known import Known
from ..forecast.objects.table import traits_of
from ..forecast.safeguards import Safeguards
from ..model.causes import Smaller, TakenOver
from ..model.effects import Effect, Fate, Unread
from ..model.findings import Finding, Level, Ruling
from ..model.kinds import is_kubernetes
from ..model.notices import Failure, Notice, NotPreviewed, WrongSettings
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Deployed, Proposed
from ..model.run import Run
from ..model.world import World
from ..rules import no_shrink, setup, unpreviewed_update
from ..rules.catalog import POLICIES
from ..rules.policy import Subject
from .ledger import Ledger

# By whether they only inform.
_CHECKS = {
    informs: [(p, p.check) for p in POLICIES.values() if p.check and p.informs == informs]
    for informs in (False, True)
}


@dataclass
class Judge:
    ledger: Ledger
    run: Run
    world: World
    word: Callable[[Ruling], Finding]
    # None where no update is running, or `failure` says why the state is missing.
    known: Known | None
    safeguards: Safeguards | None
    failure: Failure | None
    why_sealed: str
    has_kubernetes: bool
    unread: list[Unread] = field(default_factory=list)
    # What the update needs to know of this preview. `result` fills it in.
    notes: PreviewNotes = field(default_factory=PreviewNotes)
    _undecided: bool = False

    def resource(self, new: Proposed) -> list[Finding]:
        self.has_kubernetes = self.has_kubernetes or is_kubernetes(new.type) or bool(new.kind)
        return self._findings(self._on_resource(new), new.urn) if self.has_kubernetes else []

    def needs_plan(self, results: Sequence[Proposed]) -> bool:
        """True if `result` could miss a loss without the engine's plan."""
        return self.known is not None and blind_spots.needs_plan(self.known, results)

    def learn_from_preview(self, notes: PreviewNotes) -> None:
        self.ledger.matched_ids |= notes.matched_ids
        if self.known:
            self.known.learn_from_preview(notes)

    def result(self, results: Sequence[Proposed], plan: EnginePlan | None = None) -> list[Finding]:
        if self.has_kubernetes:
            return self._findings(self._on_result(results, plan or EnginePlan()), "")
        failure = self.failure if self.run.preview else None
        return self._setup("", failure and replace(failure, passes=True))

    def failed(self, error: Exception | None) -> list[Finding]:
        """For a fault outside the forecast."""
        return self._setup("", setup.failure(error)) if error and self.has_kubernetes else []

    def not_previewed(self, reason: str, exposed: Iterable[Deployed]) -> list[Finding]:
        """Returns the finding for an update that could delete `exposed`, and had no preview."""
        policy, settings = unpreviewed_update.POLICY, self.ledger.config.settings
        objects = tuple(r.ref for r in exposed if not settings.exempts(policy.name, r.urn))
        if not objects:
            return []
        return [*map(self.word, self.ledger.on_notice(policy, "", NotPreviewed(reason, objects)))]

    @property
    def remediates(self) -> bool:
        return self.ledger.config.level(no_shrink.POLICY) is Level.REMEDIATE

    def sizes_to_keep(self, new: Proposed) -> list[Smaller]:
        """What `no-shrink` at level `remediate` puts back. Where it cannot, `resource` refuses."""
        if not (self.known and self.remediates and traits_of(new.kind).edited):
            return []
        try:
            effects = forecast.foresee(self.known, self.world, new, wait=False).effects
            at_risk = (self.ledger.at_risk(e) for e in effects if no_shrink.POLICY.reports(e))
            shrinks = (e for e in at_risk if e and self.ledger.approval(e).reason is None)
            return no_shrink.sizes_to_keep(self.known, self.world, new, shrinks)
        except Exception:  # noqa: BLE001 - `resource` meets the same fault next, and reports it
            return []

    def _findings(self, rulings: Iterable[Ruling], urn: str) -> list[Finding]:
        problems = self.ledger.config.problems
        findings = self._setup(urn, WrongSettings(problems) if problems else None)
        findings += self._setup(urn, self.failure)
        try:
            findings += map(self.word, rulings)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            findings += self._setup(urn, setup.failure(error, self.why_sealed, urn))
        return findings

    def _setup(self, urn: str, notice: Notice | None) -> list[Finding]:
        return [*map(self.word, self.ledger.on_notice(setup.POLICY, urn, notice))] if notice else []

    def _on_resource(self, new: Proposed) -> Iterator[Ruling]:
        outlook = forecast.Outlook()
        if self.known:
            outlook = forecast.foresee(self.known, self.world, new)
            self.known.learn(new, outlook.decision)
            self.known.learn_from_helm(new, outlook.by_helm)
        if self.safeguards:
            self.safeguards.learn(new, outlook.effects)
        subject = self._subject(new, outlook.effects)
        # First, as a lost provider's message accounts for the losses that it causes.
        yield from self._checks(subject, informing=False)
        yield from self._effects(outlook, new.urn, done=False)
        yield from self._checks(subject, informing=True)

    def _on_result(self, results: Sequence[Proposed], plan: EnginePlan) -> Iterator[Ruling]:
        if self.known:
            outlook = forecast.conclude(self.known, self.world, results, plan)
            yield from self._effects(outlook, "", done=not self.run.preview)
            yield from self._checks(self._subject(None, outlook.effects), informing=True)
            notes = forecast.notes_for_the_update(self.known, results, plan, outlook.effects)
            self.notes = replace(notes, matched_ids=frozenset(self.ledger.matched_ids))

    def _effects(self, outlook: forecast.Outlook, urn: str, *, done: bool) -> Iterator[Ruling]:
        self.unread += (u for u in outlook.unread if u.matters or not u.is_list)
        for effect in outlook.effects:
            self._undecided |= effect.fate is Fate.UNDECIDED and bool(effect.stakes)
            taker = effect.cause.new_urn if isinstance(effect.cause, TakenOver) else ""
            where = urn or taker or (effect.stakes[0].urn if effect.stakes else "")
            yield from self.ledger.on_effect(effect, where, done=done)

    def _subject(self, new: Proposed | None, effects: tuple[Effect, ...]) -> Subject:
        ledger, settings = self.ledger, self.ledger.config.settings
        # An approval may be for a step that this run leaves out or has not decided.
        settled = new is None and not (self.run.partial or self._undecided)
        unmatched = sorted(ledger.stack_approvals.keys() - ledger.matched_ids) if settled else []
        inventory = self.known.inventory if self.known else None
        return Subject(
            run=self.run,
            inventory=inventory,
            listed=settings.listed,
            allow_existing=settings.allow_existing_providers,
            require_protect=settings.require_protect,
            exempts=settings.exempts,
            safeguards=self.safeguards,
            new=new,
            effects=effects,
            unmatched=unmatched,
        )

    def _checks(self, subject: Subject, *, informing: bool) -> Iterator[Ruling]:
        new, ledger = subject.new, self.ledger
        for policy, check in _CHECKS[informing]:
            for notice in check(subject):
                # An informing policy's notice is about other objects than the one at hand.
                if informing or not (new and subject.exempts(policy.name, new.urn)):
                    yield from ledger.on_notice(policy, new.urn if new else "", notice)
