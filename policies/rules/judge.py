"""The one implementation of a verdict. The pack, the command and the harness all ask this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..forecast.forecast import Forecast
from ..forecast.inventory import Inventory
from ..model.causes import Smaller
from ..model.effects import Effect, Fate
from ..model.findings import Finding, Level
from ..model.kinds import CLAIM, STACK_TYPE, STATEFUL_SET, is_kubernetes
from ..model.probe import Probe
from ..model.resources import Proposed
from ..model.run import Run
from . import (
    no_ambient_cluster,
    no_default_provider,
    no_shrink,
    setup,
    unpreviewed_update,
    unused_approval,
)
from .config import Config
from .ledger import Ledger
from .policy import Policy, Subject


@dataclass(frozen=True)
class Facts:
    """What is known of a run before its first resource."""

    run: Run
    # None where no update is running, or `failure` says why the state is missing.
    inventory: Inventory | None = None
    failure: Exception | None = None
    why_sealed: str = ""
    stack_approvals: Mapping[str, str] = field(default_factory=dict, repr=False)


class Judge:
    def __init__(self, config: Config, facts: Facts, probe: Probe) -> None:
        self._config = config
        self._facts = facts
        self._ledger = Ledger(config, facts.stack_approvals, facts.run.preview)
        self._forecast = Forecast(facts.inventory, facts.run, probe) if facts.inventory else None
        self._has_kubernetes = bool(facts.inventory and facts.inventory.has_kubernetes)
        self._undecided = False

    def resource(self, new: Proposed) -> list[Finding]:
        self._has_kubernetes = self._has_kubernetes or is_kubernetes(new.type)
        if not self._has_kubernetes:
            return []
        findings = self._standing_faults(new.urn)
        try:
            effects = self._forecast.take(new) if self._forecast else ()
            findings += self._providers(new, effects)
            findings += self._effects(effects, new.urn)
            if new.type == STACK_TYPE:
                findings += self._unpreviewed(new.urn)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the pack fails closed
            findings += self._fault(new.urn, setup.failure(error, self._facts.why_sealed, new.urn))
        return findings

    def sizes_to_keep(self, new: Proposed) -> list[Smaller]:
        """What `no-shrink` at level `remediate` puts back. Where it cannot, `resource` refuses."""
        remediates = self._config.level(no_shrink.POLICY) is Level.REMEDIATE
        if not (remediates and self._forecast and new.kind in (CLAIM, STATEFUL_SET)):
            return []
        try:
            shrinks = [
                effect
                for whole in self._forecast.peek(new).effects
                if no_shrink.reports(whole) and (effect := self._ledger.at_risk(whole))
                if self._ledger.reason_for(effect) is None
            ]
            return no_shrink.sizes_to_keep(self._forecast, new, shrinks)
        except Exception:  # noqa: BLE001 - `resource` meets the same fault next, and reports it
            return []

    def result(self, results: Sequence[Proposed]) -> list[Finding]:
        run, failure = self._facts.run, self._facts.failure
        if not self._has_kubernetes:
            lines = setup.unread_state(failure) if failure and run.preview else []
            return [
                replace(f, mandatory=False) for f in self._ledger.plain(setup.POLICY, "", lines)
            ]
        findings = self._standing_faults("")
        if self._forecast is None:
            return findings
        try:
            findings += self._effects(self._forecast.conclude(results), "", done=not run.preview)
        except Exception as error:  # noqa: BLE001
            return findings + self._fault("", setup.failure(error, self._facts.why_sealed))
        # An approval may be for a step that this run leaves out or has not decided.
        if not (run.partial or self._undecided):
            for key in sorted(self._facts.stack_approvals.keys() - self._ledger.matched_ids):
                findings += self._ledger.plain(
                    unused_approval.POLICY, "", unused_approval.check(key)
                )
        return findings

    def _standing_faults(self, urn: str) -> list[Finding]:
        problems, failure = self._config.problems, self._facts.failure
        findings = self._fault(urn, setup.wrong_settings(problems)) if problems else []
        return findings + (self._fault(urn, setup.failure(failure)) if failure else [])

    def _fault(self, urn: str, lines: list[str]) -> list[Finding]:
        first = self._ledger.first_time(tuple(lines[1:]))
        return self._ledger.plain(setup.POLICY, urn, lines) if first else []

    def _effects(self, effects: Sequence[Effect], urn: str, *, done: bool = False) -> list[Finding]:
        self._undecided = self._undecided or any(
            e.fate is Fate.UNDECIDED and e.stakes for e in effects
        )
        return [
            finding
            for e in effects
            for finding in self._ledger.judge(
                e, urn or (e.stakes[0].urn if e.stakes else ""), done=done
            )
        ]

    def _providers(self, new: Proposed, effects: tuple[Effect, ...]) -> list[Finding]:
        state = self._facts.inventory.state if self._facts.inventory else None
        subject = Subject(new, state, self._facts.run, effects)
        existing = self._config.settings.allow_existing_providers
        ambient = no_ambient_cluster.check(subject, allow_existing=existing)
        default = no_default_provider.check(subject, allow_existing=existing)
        findings = self._in_full_once(no_default_provider.POLICY, new.urn, default)
        for finding in findings:
            for effect in no_default_provider.explained(subject):
                self._ledger.note(effect, settled=finding.mandatory)
        return findings + self._in_full_once(no_ambient_cluster.POLICY, new.urn, ambient)

    def _in_full_once(self, policy: Policy, urn: str, lines: list[str]) -> list[Finding]:
        if not lines or self._config.settings.exempts(policy.name, urn):
            return []
        first = self._ledger.first_time((policy.name, lines[-1]))
        return self._ledger.plain(policy, urn, lines if first else lines[:1])

    def _unpreviewed(self, urn: str) -> list[Finding]:
        policy, inventory = unpreviewed_update.POLICY, self._facts.inventory
        guarded = inventory.guarded if inventory else ()
        counted = [r for r in guarded if not self._config.settings.exempts(policy.name, r.urn)]
        return self._ledger.plain(policy, urn, unpreviewed_update.check(self._facts.run, counted))
