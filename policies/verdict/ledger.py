"""Rules on effects and notices: exemptions, approvals, levels, and one finding for one cause."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..model.effects import ADVISED, Effect, Fate
from ..model.findings import Approval, Level, Ruling
from ..model.notices import Failure, LostProvider, MisspeltKind, Notice, NotPreviewed, WrongSettings
from ..rules import setup
from ..rules.catalog import policy_for
from ..rules.policy import Policy
from .approvals import approval_id, is_reason, outcome
from .config import Config

_NEED_NO_APPROVAL = (Fate.UNDECIDED, Fate.REATTACHED)


@dataclass
class Ledger:
    config: Config
    stack_approvals: Mapping[str, str]
    has_dry_run: bool
    matched_ids: set[str] = field(default_factory=set)
    # True once something could not be judged, even if its policy is disabled.
    has_gaps: bool = False
    # What has been said, and whether that settled it: refused, or approved.
    _said: dict[Hashable, bool] = field(default_factory=dict)

    def on_notice(self, policy: Policy, urn: str, notice: Notice) -> Iterator[Ruling]:
        if isinstance(notice, Failure | NotPreviewed | WrongSettings):
            self.has_gaps = True
        level, repeated = self.config.level(policy), notice in self._said
        if level is Level.DISABLED or (repeated and policy is setup.POLICY):
            return
        self._said[notice] = False
        if isinstance(notice, LostProvider):
            for effect in notice.losses:
                self._note(effect, settled=level.blocks)
        passes = isinstance(notice, MisspeltKind) or (isinstance(notice, Failure) and notice.passes)
        yield Ruling(
            policy.name,
            level.blocks and not passes,
            urn,
            notice,
            repeated=repeated,
            would_refuse=self._is_lowered(policy) and not passes,
        )

    def on_effect(self, whole: Effect, urn: str, *, done: bool) -> Iterator[Ruling]:
        if self._is_a_gap(whole):
            self.has_gaps = True
        if (effect := self.at_risk(whole)) is None:
            return
        policy = policy_for(effect)
        can_refuse = not (effect.fate is Fate.REATTACHED or done)
        blocks = self.config.level(policy).blocks and can_refuse
        informs = effect.fate in _NEED_NO_APPROVAL or (effect.fate in ADVISED and not blocks)
        approval = None if informs else self.approval(effect)
        if approval:
            self.matched_ids.add(approval.id)
        if self._is_already_said(effect, blocks=blocks):
            return
        approved = approval is not None and approval.reason is not None
        self._note(effect, settled=blocks or approved)
        yield Ruling(
            policy.name,
            blocks and not approved,
            urn,
            effect,
            approval,
            has_dry_run=self.has_dry_run,
            done=done,
            would_refuse=self._is_lowered(policy) and can_refuse and not approved,
        )

    def _is_already_said(self, effect: Effect, *, blocks: bool) -> bool:
        """True if all of the effect has been reported, unless that only advised and this blocks."""
        if blocks:
            return all(self._said.get(key) for key in _keys(effect))
        return all(key in self._said for key in _keys(effect))

    def _is_lowered(self, policy: Policy) -> bool:
        """True if the policy blocks by default, and the config has it only advise."""
        return policy.default.blocks and not self.config.level(policy).blocks

    def _is_a_gap(self, effect: Effect) -> bool:
        """True if the effect may be a loss, and nobody has accepted that it was not judged."""
        if effect.fate not in (Fate.UNDECIDED, Fate.UNCHECKED):
            return False
        policy = policy_for(effect)
        exempts = self.config.settings.exempts
        if effect.stakes and all(exempts(policy.name, stake.urn) for stake in effect.stakes):
            return False
        return effect.fate is Fate.UNDECIDED or self.approval(effect).reason is None

    def at_risk(self, effect: Effect) -> Effect | None:
        """Returns the effect without its exempt objects. None if the worst-hit ones are exempt."""
        policy, settings = policy_for(effect), self.config.settings
        stakes = tuple(s for s in effect.stakes if not settings.exempts(policy.name, s.urn))
        worst, left = (max((s.harm for s in side), default=0) for side in (effect.stakes, stakes))
        if self.config.level(policy) is Level.DISABLED or left < worst:
            return None
        return replace(effect, stakes=stakes)

    def approval(self, effect: Effect) -> Approval:
        key, settings = approval_id(effect), self.config.settings
        own = self.stack_approvals if settings.allow_stack_approvals else {}
        given = [reasons[key] for reasons in (settings.approvals, own) if key in reasons]
        reason = next(filter(is_reason, given), None)
        lost, lacking = outcome(effect) == "lost", bool(given) and reason is None
        return Approval(key, reason, lost, settings.allow_stack_approvals, lacking)

    def _note(self, effect: Effect, *, settled: bool) -> None:
        for key in _keys(effect):
            self._said[key] = settled or self._said.get(key, False)


def _keys(effect: Effect) -> list[Hashable]:
    what = effect.fate if effect.fate in _NEED_NO_APPROVAL else outcome(effect)
    return [(what, stake.token) for stake in effect.stakes] or [(what, effect.cause)]
