"""Keeps `abandoned-data` quiet about a claim that another finding already has.

If a claim and its mount are removed together, the user is told that the claim would be deleted, and
not also that it would stay. A deletion shows only in the result of a preview. So a preview holds
these effects back until then, and tells its update which claims other findings cover.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model.causes import InputUnknown, Superseded, Unmounted
from ..model.effects import Effect, Fate, Stake
from ..model.kinds import ObjectRef
from .approvals import digest

# A rejected change counts, since the update fails on it before the workload starts again.
_LOSSES = (Fate.DELETED, Fate.REPLACED, Fate.REJECTED, Fate.ABANDONED)


@dataclass
class Overlap:
    # Digests of the objects that other findings report as lost.
    reported: set[str] = field(default_factory=set)
    # The same, for those that other findings report as undecided.
    _undecided: set[str] = field(default_factory=set)

    def record(self, effects: Iterable[Effect]) -> None:
        """Records the objects of the other findings among `effects`."""
        for effect in effects:
            if is_only_abandonment(effect):
                continue
            keys = {key for stake in effect.stakes for key in _with_its_claims(stake)}
            if effect.fate in _LOSSES:
                self.reported |= keys
            elif effect.fate is Fate.UNDECIDED:
                self._undecided |= keys

    def remainder(self, effect: Effect) -> Effect | None:
        """Returns the effect without the objects that another finding has. None if none is left."""
        if not is_only_abandonment(effect):
            return effect
        stakes = [stake for stake in effect.stakes if _key(stake, stake.ref) not in self.reported]
        if effect.fate is Fate.UNDECIDED:
            stakes = [stake for stake in stakes if _key(stake, stake.ref) not in self._undecided]
        return replace(effect, stakes=tuple(stakes)) if stakes else None


def is_only_abandonment(effect: Effect) -> bool:
    """True if the effect only says that data which stays is, or may be, no longer seen."""
    if isinstance(effect.cause, InputUnknown):
        return effect.cause.of_mounts
    return isinstance(effect.cause, Unmounted | Superseded)


def _with_its_claims(stake: Stake) -> list[str]:
    """Returns the keys of a stake's own object, and of each claim that it lists."""
    refs = (stake.ref, *(claim.ref for claim in (*stake.implied_claims, *stake.live_claims)))
    return [_key(stake, ref) for ref in refs]


def _key(stake: Stake, ref: ObjectRef) -> str:
    """Returns a digest of an object, since this is written to a file and a name may be secret."""
    return digest([stake.cluster.server, *ref.kind, ref.namespace, ref.name])
