"""What the volume controller makes of a change to a PersistentVolume."""

from collections.abc import Iterator

from ...model import paths
from ...model.causes import NotKnown, Rebound, Reclaimed
from ...model.effects import Effect, Fate
from ...model.kinds import CLAIM, ObjectRef
from ...model.values import UNKNOWN, Path, Props, get, holds, need, text_at
from .comparison import Comparison

SIZE: Path = ("spec", "capacity", "storage")
_CLAIM: Path = ("spec", "claimRef")
_POLICY: Path = ("spec", "persistentVolumeReclaimPolicy")


def may_lose(recorded: Props, declared: Props) -> bool:
    """The state's phase may be old, so any change of these two fields needs the cluster's."""
    fields = (_POLICY, (*_CLAIM, "name"), (*_CLAIM, "namespace"))
    return any(get(declared, *path) not in (None, get(recorded, *path)) for path in fields)


def edited(volume: Comparison) -> Iterator[Effect]:
    phase = get(volume.current, "status", "phase")
    was, now = volume.before(_CLAIM), need(volume.merged(_CLAIM))
    # With no reference at all, or none by UID, it is free to be bound again.
    is_freed = was is not None and (not now or (get(was, "uid") and not get(now, "uid")))
    if phase == "Bound" and now:
        old, new = ([get(side, key) for key in ("namespace", "name")] for side in (was, now))
        if holds(new, UNKNOWN):
            yield volume.effect(Fate.UNDECIDED, NotKnown(paths.spell(_CLAIM)))
        # Given only the UID, the controller writes the claim's name back.
        elif old != new and (all(new) or is_freed):
            claim = ObjectRef(CLAIM, text_at(was, "namespace"), text_at(was, "name"))
            yield volume.effect(Fate.DELETED, Rebound(claim))
    elif phase in ("Released", "Failed") and not is_freed:
        policy = volume.after(_POLICY)
        if policy is UNKNOWN:
            yield volume.effect(Fate.UNDECIDED, NotKnown(paths.spell(_POLICY)))
        elif policy in ("Delete", "Recycle") and policy != volume.before(_POLICY):
            yield volume.effect(Fate.DELETED, Reclaimed(policy))
