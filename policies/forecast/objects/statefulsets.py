"""What happens to a StatefulSet's claims, which are named `TEMPLATE-SET-ORDINAL`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ...model import paths, quantity
from ...model.causes import FieldChanged, NotKnown, Renumbered, ScaledDown, Smaller
from ...model.effects import Effect, Fate, LiveClaim, Stake
from ...model.kinds import CLAIM, CLAIM_SIZE, ObjectRef, manifest_ref
from ...model.values import UNKNOWN, Path, Props, Value, get, holds, list_at, need, put, text_at
from . import claims
from .comparison import Comparison

TEMPLATES: Path = ("spec", "volumeClaimTemplates")
_NAME: Path = ("metadata", "name")
_REPLICAS: Path = ("spec", "replicas")
_FIRST_ORDINAL: Path = ("spec", "ordinals", "start")
_WHEN_DELETED: Path = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
_WHEN_SCALED: Path = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
# What gives the claims their names, besides the set's own.
NAMING = (TEMPLATES, _FIRST_ORDINAL)
_MOST_LISTED = 1000


def leaves_claims(manifest: Props) -> bool:
    """Whether the claims stay when the set is deleted."""
    return bool(need(manifest, *_WHEN_DELETED) != "Delete")


def may_scale_away(recorded: Props, declared: Props) -> bool:
    """By its policy, or by fewer replicas under one that was set outside the program."""
    before, after = (get(side, *_REPLICAS) for side in (recorded, declared))
    fewer = isinstance(before, int | float) and isinstance(after, int | float) and after < before
    return fewer or any(get(s, *_WHEN_SCALED) in ("Delete", UNKNOWN) for s in (recorded, declared))


def _ordinals(read: Callable[[Path], Value]) -> range:
    def number(path: Path, default: int) -> int:
        value = read(path)
        return int(value) if isinstance(value, int | float) else default

    first = number(_FIRST_ORDINAL, 0)
    return range(first, first + number(_REPLICAS, 1))


def _names(manifest: Props, template: Props, ordinals: Iterable[int] | None = None) -> list[str]:
    if ordinals is None:
        ordinals = _ordinals(lambda path: get(manifest, *path))[:_MOST_LISTED]
    names = [text_at(side, "metadata", "name") for side in (template, manifest)]
    return [f"{names[0]}-{names[1]}-{ordinal}" for ordinal in ordinals]


def claims_of(manifest: Props, ordinals: Sequence[int] | None = None) -> list[tuple[str, Value]]:
    """Each with its size, a replica at a time."""
    columns = (
        [(name, get(template, *CLAIM_SIZE)) for name in _names(manifest, template, ordinals)]
        for template in list_at(manifest, *TEMPLATES)
    )
    return [claim for row in zip(*columns, strict=True) for claim in row]


def left_over(manifest: Props) -> Iterator[list[str]]:
    """For each ordinal past its replicas, the claims that an earlier scale-down may have left."""
    end = _ordinals(lambda path: get(manifest, *path)).stop
    for ordinal in range(end, end + _MOST_LISTED):
        yield [name for name, _ in claims_of(manifest, [ordinal])]


def with_claims(stake: Stake, found: Iterable[tuple[str, Value]]) -> Stake:
    held = tuple(LiveClaim(ObjectRef(CLAIM, stake.ref.namespace, n), size) for n, size in found)
    contents = (
        claim.ref.name
        + f" ({quantity.spell(claim.size)})" * (quantity.parse(claim.size) is not None)
        for claim in held
    )
    return replace(stake, holds=held, contents=tuple(contents))


def _by_name(templates: Value) -> dict[str, Props]:
    return {text_at(t, "metadata", "name"): t for t in list_at(templates)}


def finds_claims(old: Props, new: Props) -> bool | NotKnown:
    """Whether a new set of the same name finds every claim of the old one."""
    templates = get(new, *TEMPLATES)
    if UNKNOWN in (templates, *(get(t, "metadata", "name") for t in list_at(templates))):
        return NotKnown("the name of a claim template")
    return _by_name(get(old, *TEMPLATES)).keys() <= _by_name(templates).keys() - {""}


def _all_claims(change: Comparison, template: Props) -> tuple[str, ...]:
    """With those that a scale-down has left, which a scale-up would use again."""
    past = change.cluster.named_claims(left_over(put(change.current, TEMPLATES, [template])))
    return (*_names(change.current, template), *(manifest_ref(claim).name for claim in past))


def _template_changes(change: Comparison, otherwise: Fate) -> Iterator[Effect]:
    """Every template that shrinks; failing that, the first other change, with fate `otherwise`."""
    before, after = _by_name(change.before(TEMPLATES)), change.after(TEMPLATES)
    if holds(after, UNKNOWN):
        yield change.effect(Fate.UNDECIDED, NotKnown(paths.spell(TEMPLATES)))
        return
    shrunk, others, grown = [], [], []
    for index, template in enumerate(list_at(after)):
        if (was := before.get(text_at(template, "metadata", "name"))) is None:
            continue
        for field in (CLAIM_SIZE, ("spec", "storageClassName"), ("spec", "accessModes")):
            old, new, path = get(was, *field), get(template, *field), (*TEMPLATES, index, *field)
            if field == CLAIM_SIZE and claims.is_smaller(new, old):
                shrunk.append(change.effect(Fate.SHRUNK, Smaller(path, old, new)))
            elif quantity.parse(old) != quantity.parse(new) if field == CLAIM_SIZE else old != new:
                others.append(FieldChanged(path, old, new))
                grown += [(_all_claims(change, was), new)] if field == CLAIM_SIZE else []
    if otherwise is Fate.REJECTED and before.keys() != _by_name(after).keys():
        others.append(FieldChanged(TEMPLATES, [*before], [*_by_name(after)]))
    if others and len(grown) == len(others):
        others = [replace(others[0], grown=tuple(grown))]
    # Any other change comes first, as the route for growth does not carry it out.
    others.sort(key=lambda cause: cause.path[-1] == CLAIM_SIZE[-1])
    yield from shrunk or (change.effect(otherwise, cause) for cause in others[:1])


def edited(change: Comparison) -> Iterator[Effect]:
    yield from _template_changes(change, Fate.REJECTED)
    yield from _replica_changes(change)


def made_again(change: Comparison) -> Iterator[Effect]:
    """The set was deleted outside this run, and its claims may be waiting for it."""
    current, declared = change.current, change.edit.declared
    old, new = ([*_by_name(read(TEMPLATES))] for read in (change.before, change.after))
    was, now = (text_at(side, *_NAME) for side in (current, declared))
    if is_renamed := now not in ("", was):
        cause = FieldChanged(_NAME, was, now)
    elif finds_claims(current, declared) is False:
        cause = FieldChanged(TEMPLATES, old, new)
    else:
        return
    dropped = (t for t in list_at(current, *TEMPLATES) if is_renamed or get(t, *_NAME) not in new)
    if change.cluster.named_claims([[name for t in dropped for name in _names(current, t)]]):
        yield Effect(Fate.DELETED, cause, (replace(change.stake, leaves_claims=True),))


def recreated(change: Comparison) -> Iterator[Effect]:
    yield from _template_changes(change, Fate.REATTACHED)
    # The new set adopts pods that were orphaned, and so scales down as the old one would.
    scales = change.edit.target.orphans(change.current)
    yield from (e for e in _replica_changes(change) if scales or isinstance(e.cause, Renumbered))


def _replica_changes(change: Comparison) -> Iterator[Effect]:
    """Fewer replicas cost claims only under `whenScaled: Delete`. Other ones start empty."""
    policy = change.after(_WHEN_SCALED)
    may_delete = policy in ("Delete", UNKNOWN)
    matters = (_FIRST_ORDINAL, _REPLICAS) if may_delete else (_FIRST_ORDINAL,)
    unknown = next((path for path in matters if change.after(path) is UNKNOWN), None)
    before, after = _ordinals(change.before), _ordinals(change.after)
    dropped = _outside(before, after)
    stake = replace(change.stake, token=f"{change.stake.token} ordinals {_spell(before, after)}")
    stake = with_claims(stake, claims_of(change.current, dropped))
    if unknown or (dropped and policy is UNKNOWN):
        yield change.effect(Fate.UNDECIDED, NotKnown(paths.spell(unknown or _WHEN_SCALED)))
    elif dropped and may_delete:
        yield Effect(Fate.DELETED, ScaledDown(), (stake,))
    elif dropped and _outside(after, before):
        cause = Renumbered(before.start, after.start)
        yield Effect(Fate.DELETED, cause, (replace(stake, leaves_claims=True),))


def _outside(these: range, those: range) -> list[int]:
    """The first of `these` that are not among `those`."""
    below = range(these.start, min(these.stop, those.start))
    above = range(max(these.start, those.start, those.stop), these.stop)
    return [*below[:_MOST_LISTED], *above[:_MOST_LISTED]]


def _spell(before: range, after: range) -> str:
    """The dropped ordinals, as approval IDs have them."""
    listed = f"{_outside(before[:_MOST_LISTED], after)}"
    beyond = after[_MOST_LISTED - 1 :] and before.stop > after.stop
    return f"{listed} and from {after.stop}" if beyond else listed
