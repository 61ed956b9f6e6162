"""Keeps `abandoned-data` and `no-lost-keys` quiet about a claim that another finding already has.

If a claim and its mount are removed together, the user is told that the claim would be deleted, and
not also that it would stay, or that its password would go. A deletion shows only in the result of a
preview. So a preview holds these effects back until then, and tells its update which claims other
findings cover.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model.causes import InputUnknown, Superseded, Unmounted
from ..model.effects import Effect, Fate, Stake
from ..model.kinds import NAMESPACE, ObjectRef
from .approvals import digest

# A rejected change counts, since the update fails on it before the workload starts again.
_LOSSES = (Fate.DELETED, Fate.REPLACED, Fate.REJECTED, Fate.ABANDONED)
# This marks the digest of an object that is really deleted, and not just left behind.
_DESTROYED = "destroyed"


@dataclass
class Overlap:
    # Digests of the objects that other findings report as lost.
    reported: set[str] = field(default_factory=set)
    # The same, for those that other findings report as undecided.
    _undecided: set[str] = field(default_factory=set)

    def record(self, effects: Iterable[Effect]) -> None:
        """Records the objects of the other findings among `effects`."""
        for effect in effects:
            if is_about_data_that_stays(effect):
                continue
            # If the route moves the data, the user needs to hear about its keys beforehand.
            if effect.fate in (Fate.DELETED, Fate.REPLACED) and not effect.moves:
                self.reported.update(each for stake in effect.stakes for each in _destroyed(stake))
            digests = {each for stake in effect.stakes for each in _with_its_claims(stake)}
            if effect.fate in _LOSSES:
                self.reported |= digests
            elif effect.fate is Fate.UNDECIDED:
                self._undecided |= digests

    def remainder(self, effect: Effect) -> Effect | None:
        """Returns the effect without the objects that another finding has. None if none is left."""
        if not is_about_data_that_stays(effect):
            return effect
        if effect.stakes[0].readers:
            return None if self._destroys_all_claims(effect.stakes[0]) else effect
        stakes = [
            stake for stake in effect.stakes if _digest(stake, stake.ref) not in self.reported
        ]
        if effect.fate is Fate.UNDECIDED:
            stakes = [stake for stake in stakes if _digest(stake, stake.ref) not in self._undecided]
        return replace(effect, stakes=tuple(stakes)) if stakes else None

    def _destroys_all_claims(self, holder: Stake) -> bool:
        """True if the run deletes every claim whose data the keys of `holder` are for."""
        namespace = ObjectRef(NAMESPACE, "", holder.ref.namespace)
        if _digest(holder, namespace, _DESTROYED) in self.reported:
            return True
        claims = holder.implied_claims
        return all(_digest(holder, claim.ref, _DESTROYED) in self.reported for claim in claims)


def is_about_data_that_stays(effect: Effect) -> bool:
    """True if the effect only says that data which stays loses its workload or its key, or may."""
    if any(stake.readers for stake in effect.stakes):
        return True
    if isinstance(effect.cause, InputUnknown):
        return effect.cause.of_mounts
    return isinstance(effect.cause, Unmounted | Superseded)


def _with_its_claims(stake: Stake) -> list[str]:
    """Returns the digests of a stake's own object, and of each claim that it lists."""
    refs = (stake.ref, *(claim.ref for claim in (*stake.implied_claims, *stake.live_claims)))
    return [_digest(stake, ref) for ref in refs]


def _destroyed(stake: Stake) -> list[str]:
    """Returns the digests of a deleted object, and of the claims that are deleted with it."""
    return [_digest(stake, ref, _DESTROYED) for ref in (stake.ref, *stake.deleted_claims)]


def _digest(stake: Stake, ref: ObjectRef, mark: str = "") -> str:
    """Returns a digest of an object, since this is written to a file and a name may be secret."""
    return digest([stake.cluster.server, *ref.kind, ref.namespace, ref.name, mark])
