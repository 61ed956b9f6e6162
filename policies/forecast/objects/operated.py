"""What an operator makes of its resource, by its entry in the table of operators."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model import paths
from ...model.causes import Cause, NotKnown, Smaller, SpecChanged
from ...model.effects import Effect, Fate, Harm, Unread
from ...model.kinds import manifest_ref
from ...model.values import UNKNOWN, Props, Value, holds, map_at, need, reveal, show
from . import claims
from .comparison import Comparison
from .specs import Hazard, Operator, Place, are_on, paired, places

# The worst first.
_FATES = (Fate.DELETED, Fate.REJECTED, Fate.UNDECIDED, Fate.ABANDONED)


def disks(operator: Operator, manifest: Props) -> Iterator[tuple[Place, Value]]:
    """The size of each, and its class."""
    for disk in operator.disks:
        for place in places(manifest, disk.at).values():
            if (size := disk.size_of(place)).value is not None:
                yield size, disk.read(place, disk.storage_class).value


def on_delete(operator: Operator, manifest: Props) -> Harm:
    """Only a setting of the operator's says that claims are meant to be left behind."""
    if operator.deletes is None or are_on(operator.deletes, manifest):
        return Harm.LOST
    return Harm.LEFT if operator.disks else Harm.NONE


def is_its_claim(operator: Operator, name: str | None, claim: Props) -> bool:
    """With no name, whether it is any such object's."""

    def fits(pattern: str, text: str) -> bool:
        own = re.escape(reveal(name)) if name else ".+"
        return bool(pattern and re.fullmatch(pattern.replace("NAME", own), text))

    labels = map_at(claim, "metadata", "labels")
    given = [fits(value, labels[key]) for key, value in operator.labels.items() if key in labels]
    is_labelled = next(iter(operator.labels), None) in labels and all(given)
    return is_labelled or fits(operator.named, manifest_ref(claim).name)


def edited(operator: Operator, change: Comparison) -> Iterator[Effect | Unread]:
    if not are_on(operator.heeds, before := change.current):
        return
    after = {key: change.merged((key,)) for key in ("metadata", "spec")}
    hits = [hit for hazard in operator.hazards for hit in _hits(hazard, before, after)]
    found = [*_shrunk(operator, change, after), *_worst(change, hits)]
    if any(not isinstance(effect.cause, NotKnown) for effect in found):
        cluster, ref = replace(change.cluster, decides=False), change.stake.ref
        near = yield from cluster.claims(ref.namespace)
        owned = yield from cluster.owned(near, ref.__eq__, lambda _: False, anywhere=False)
        its = cluster.described(
            c for c in near if c in owned or is_its_claim(operator, ref.name, c)
        )
        found = [replace(e, stakes=(replace(e.stakes[0], claims=its),)) for e in found]
    yield from found


def _shrunk(operator: Operator, change: Comparison, after: Props) -> Iterator[Effect]:
    for disk in operator.disks:
        for _, was, now in paired(change.current, after, disk.at):
            old, new = need(disk.size_of(was).value), now and disk.size_of(now)
            if old is None or not new:
                continue
            if new.value is UNKNOWN:
                yield change.effect(Fate.UNDECIDED, NotKnown(paths.spell(new.path)))
            elif claims.is_smaller(need(new.value), old):
                # Two disks may shrink to one size, and are then two things to approve.
                cause = Smaller(new.path, old, new.value)
                yield change.part_lost(Fate.SHRUNK, cause, paths.spell(new.path))


def _hits(hazard: Hazard, before: Props, after: Props) -> Iterator[tuple[Fate, Cause]]:
    for edit in hazard.edit(before, after):
        settings = [s.find(after if s.of_new else before, edit.names) for s in hazard.when]
        under = tuple((place.path, place.value) for place in settings if place and place.path)
        if not (all(settings) or hazard.else_abandons):
            continue
        deciding = need(
            [edit.new, edit.old if edit.new is not None else None, *(v for _, v in under)]
        )
        if not all(settings):
            does, route = "leaves the claims, and no longer uses them", "copy the data over first"
            abandons = replace(edit, does=does, route=route)
            yield from [] if holds(deciding, UNKNOWN) else [(Fate.ABANDONED, abandons)]
        elif holds(deciding, UNKNOWN):
            yield Fate.UNDECIDED, NotKnown(paths.spell(edit.path))
        else:
            yield hazard.fate, replace(edit, under=under, does=hazard.does, route=hazard.route)


def _worst(change: Comparison, hits: list[tuple[Fate, Cause]]) -> Iterator[Effect]:
    """One finding stands for all the changes with that fate, and its approval is of them all."""
    if not hits:
        return
    fate, cause = min(hits, key=lambda hit: _FATES.index(hit[0]))
    alike = [c for f, c in hits if f is fate and isinstance(c, SpecChanged)]
    parts = sorted(
        {
            f"{paths.spell(c.path)} {show([name for _, name in c.names])} {show(c.new)}"
            for c in alike
        }
    )
    if isinstance(cause, SpecChanged):
        cause = replace(cause, more=len(parts) - 1)
    yield change.part_lost(fate, cause, " ".join(parts))
