"""Turns effects into findings: exemptions, approvals, levels, and one finding for one cause."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..model.causes import MayDeleteFirst
from ..model.effects import Effect, Fate
from ..model.findings import Finding, Level
from . import routes, wording
from .approvals import KEY_PREFIX, approval_id, outcome
from .catalog import policy_for
from .config import Config
from .policy import Policy


def message(lines: Sequence[str]) -> str:
    return "\n".join(map(wording.printable, lines))


@dataclass
class Ledger:
    config: Config
    stack_approvals: Mapping[str, str]
    preview: bool
    matched_ids: set[str] = field(default_factory=set)
    # What has been said, and whether that settled it: refused, or approved.
    _said: dict[Hashable, bool] = field(default_factory=dict)

    def plain(self, policy: Policy, urn: str, lines: Sequence[str]) -> list[Finding]:
        """A finding that is about no loss, and so has no approval."""
        level = self.config.level(policy)
        if not lines or level is Level.DISABLED:
            return []
        return [Finding(policy.name, level.blocks, urn, message(lines))]

    def first_time(self, subject: Hashable) -> bool:
        first = subject not in self._said
        self._said.setdefault(subject, False)
        return first

    def note(self, effect: Effect, *, settled: bool) -> None:
        for key in self._keys(effect):
            self._said[key] = settled or self._said.get(key, False)

    def at_risk(self, effect: Effect) -> Effect | None:
        """The effect less its exempt objects. None if that leaves nothing to report."""
        policy = policy_for(effect)
        stakes = tuple(
            s for s in effect.stakes if not self.config.settings.exempts(policy.name, s.urn)
        )
        if self.config.level(policy) is Level.DISABLED or (effect.stakes and not stakes):
            return None
        return replace(effect, stakes=stakes)

    def reason_for(self, effect: Effect) -> str | None:
        """The reason with which the effect is approved."""
        key, settings = approval_id(effect), self.config.settings
        own = self.stack_approvals.get(key, "") if settings.allow_stack_approvals else ""
        return settings.approvals.get(key) or (own if own.strip() else None)

    def judge(self, whole: Effect, urn: str, *, done: bool = False) -> list[Finding]:
        """`done`: the update has made the change, so that failing it would protect nothing."""
        if (effect := self.at_risk(whole)) is None:
            return []
        policy = policy_for(effect)
        blocks = (
            self.config.level(policy).blocks and effect.fate is not Fate.REATTACHED and not done
        )
        approvable = effect.fate not in (Fate.UNDECIDED, Fate.REATTACHED)
        key = approval_id(effect) if approvable else None
        reason = self.reason_for(effect) if key else None
        if key:
            self.matched_ids.add(key)
        if all(k in self._said and self._said[k] >= blocks for k in self._keys(effect)):
            return []
        self.note(effect, settled=blocks or reason is not None)

        lines = wording.consequence(effect, done=done) + wording.cause_lines(effect)
        if reason is not None:
            lines.append(f"Approved ({key}): {reason}")
        elif not done:
            lines += routes.route_lines(effect) + (self._how_to_approve(effect, key) if key else [])
        approved = reason is not None
        if self.preview and (approved or effect.fate is Fate.REATTACHED):
            lines += routes.past_the_preview(effect)
        return [Finding(policy.name, blocks and not approved, urn, message(lines), key, approved)]

    def _keys(self, effect: Effect) -> list[Hashable]:
        informs = effect.fate in (Fate.UNDECIDED, Fate.REATTACHED)
        what = (
            (effect.fate, isinstance(effect.cause, MayDeleteFirst)) if informs else outcome(effect)
        )
        return [(what, stake.token) for stake in effect.stakes] or [(what, effect.cause)]

    def _how_to_approve(self, effect: Effect, key: str) -> list[str]:
        lead = "If you mean to lose it" if outcome(effect) == "lost" else "To go ahead anyway"
        if not self.config.settings.allow_stack_approvals:
            entry = f'"{key} <reason>"'
            return [
                f"{lead}: have {entry} added to the pack's approvals. A stack's own do not count."
            ]
        empty = [f"Approval {key} has no reason, so it approves nothing."]
        command = f'{lead}: pulumi config set {KEY_PREFIX}{key} "<reason>"'
        return [*empty, command] if key in self.stack_approvals else [command]
