"""What happens to a StatefulSet's claims, which are named `TEMPLATE-SET-ORDINAL`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..model import paths, quantity
from ..model.causes import FieldChanged, NotKnown, Renumbered, ScaledDown, Smaller
from ..model.effects import Effect, Fate
from ..model.values import UNKNOWN, Path, Props, Value, get, holds, list_at, need, text_at
from . import claims
from .edit import Edit

TEMPLATES: Path = ("spec", "volumeClaimTemplates")
_REPLICAS: Path = ("spec", "replicas")
_FIRST_ORDINAL: Path = ("spec", "ordinals", "start")
_WHEN_DELETED: Path = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
_WHEN_SCALED: Path = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
PATHS_READ = (TEMPLATES, _REPLICAS, _FIRST_ORDINAL, _WHEN_DELETED, _WHEN_SCALED)
_MOST_LISTED = 1000


def deletes_claims(manifest: Props) -> bool:
    """Whether deleting the set deletes its claims."""
    policy = get(manifest, "metadata", "annotations", "pulumi.com/deletionPropagationPolicy")
    orphans = isinstance(policy, str) and policy.lower() == "orphan"
    return need(manifest, *_WHEN_DELETED) == "Delete" and not orphans


def may_scale_away(current: Props, declared: Props) -> bool:
    return any(get(side, *_WHEN_SCALED) in ("Delete", UNKNOWN) for side in (current, declared))


def _ordinals(read: Callable[[Path], Value]) -> range:
    def number(path: Path, default: int) -> int:
        value = read(path)
        return int(value) if isinstance(value, int | float) else default

    first = number(_FIRST_ORDINAL, 0)
    return range(first, first + min(number(_REPLICAS, 1), _MOST_LISTED))


def claim_names(manifest: Props, ordinals: Iterable[int] | None = None) -> tuple[str, ...]:
    if ordinals is None:
        ordinals = _ordinals(lambda path: get(manifest, *path))
    name = text_at(manifest, "metadata", "name")
    return tuple(
        f"{text_at(template, 'metadata', 'name')}-{name}-{ordinal}"
        + "".join(f" ({size})" for size in claims.facts(template))
        for ordinal in ordinals
        for template in list_at(manifest, *TEMPLATES)
    )


def _by_name(templates: Value) -> dict[str, Props]:
    return {text_at(t, "metadata", "name"): t for t in list_at(templates)}


def keeps_templates(old: Props, new: Props) -> bool:
    """Whether a new set of the same name finds every claim of the old one."""
    return _by_name(need(old, *TEMPLATES)).keys() <= _by_name(need(new, *TEMPLATES)).keys()


def template_changes(edit: Edit, otherwise: Fate) -> Iterator[Effect]:
    """Every template that shrinks; failing that, the first other change, with fate `otherwise`."""
    before, after = _by_name(edit.before(TEMPLATES)), edit.after(TEMPLATES)
    if holds(after, UNKNOWN):
        yield edit.effect(Fate.UNDECIDED, NotKnown(paths.spell(TEMPLATES)))
        return
    shrunk, others = [], []
    for index, template in enumerate(list_at(after)):
        if (was := before.get(text_at(template, "metadata", "name"))) is None:
            continue
        for field in (claims.SIZE, ("spec", "storageClassName"), ("spec", "accessModes")):
            old, new, path = get(was, *field), get(template, *field), (*TEMPLATES, index, *field)
            if field == claims.SIZE and claims.is_smaller(new, old):
                shrunk.append(edit.effect(Fate.SHRUNK, Smaller(path, old, new)))
            elif old != new and (
                field != claims.SIZE or quantity.parse(old) != quantity.parse(new)
            ):
                others.append(edit.effect(otherwise, FieldChanged(path, old, new)))
    if otherwise is Fate.REJECTED and before.keys() != _by_name(after).keys():
        others.append(
            edit.effect(otherwise, FieldChanged(TEMPLATES, [*before], [*_by_name(after)]))
        )
    yield from shrunk or others[:1]


def in_place(edit: Edit) -> Iterator[Effect]:
    yield from template_changes(edit, Fate.REJECTED)
    yield from replica_changes(edit)


def replica_changes(edit: Edit) -> Iterator[Effect]:
    """Fewer replicas cost claims only under `whenScaled: Delete`. Other ones start empty."""
    policy = edit.after(_WHEN_SCALED)
    may_delete = policy in ("Delete", UNKNOWN)
    matters = (_FIRST_ORDINAL, _REPLICAS) if may_delete else (_FIRST_ORDINAL,)
    unknown = next((path for path in matters if edit.after(path) is UNKNOWN), None)
    before, after = _ordinals(edit.before), _ordinals(edit.after)
    dropped = [n for n in before if n not in after]
    stake = replace(
        edit.stake,
        token=f"{edit.stake.token} ordinals {dropped}",
        contents=claim_names(edit.current, dropped),
    )
    if unknown or (dropped and policy is UNKNOWN):
        yield edit.effect(Fate.UNDECIDED, NotKnown(paths.spell(unknown or _WHEN_SCALED)))
    elif dropped and may_delete:
        yield Effect(Fate.DELETED, ScaledDown(), (stake,))
    elif dropped and any(n not in before for n in after):
        cause = Renumbered(before.start, after.start)
        yield Effect(Fate.DELETED, cause, (replace(stake, leaves_claims=True),))
