"""What the lock denies, for each kind: a test on the request, and the words for what it saves."""

from collections.abc import Iterator

from ..forecast.objects.operators import OPERATORS
from ..forecast.objects.specs import SCALES, Becomes, Fewer, Finder, Operator
from ..model import paths
from ..model.effects import Fate
from ..model.frozen import dataclass
from ..model.kinds import CLAIM, CRD, NAMESPACE, STATEFUL_SET, VOLUME, Kind, is_custom
from .cel import NEW, OLD, all_of, any_of, field, is_on, literal, text

_RETENTION = "spec.persistentVolumeClaimRetentionPolicy"
_TEMPLATES = field(OLD, "spec.volumeClaimTemplates", [])
_ORPHANS = any_of(
    (
        f'{field("dyn(request.options)", "propagationPolicy", "")} == "Orphan"',
        f"{field('dyn(request.options)', 'orphanDependents', False)} == true",
    )
)


@dataclass(frozen=True)
class Denial:
    kind: Kind
    # `*` where only the kind is known.
    plural: str
    when: str
    # An expression for what would be lost.
    loses: str
    # A scale-down, and not a deletion.
    scales: bool = False


def _annotation(key: str) -> str:
    return field(OLD, f'metadata.annotations["{key}"]', "")


def _size(root: str) -> str:
    return f"string({field(root, 'spec.resources.requests.storage', '')})"


def _range(root: str) -> tuple[str, str]:
    first = field(root, "spec.ordinals.start", 0)
    return first, f"{first} + {field(root, 'spec.replicas', 1)}"


def _built_in() -> Iterator[Denial]:
    yield Denial(NAMESPACE, "namespaces", "true", literal("everything in it"))
    # Helm deletes a hook's claim by design, when the hook has succeeded.
    is_scratch = all_of(
        (
            f'{_annotation("helm.sh/hook")} != ""',
            f'{_annotation("helm.sh/hook-delete-policy")}.contains("hook-succeeded")',
            f'{_annotation("helm.sh/resource-policy")} == ""',
        )
    )
    phase = field(OLD, "status.phase", "")
    is_bound = all_of((f'{phase} == "Bound"', f"!{is_scratch}"))
    yield Denial(CLAIM, "persistentvolumeclaims", is_bound, text("its {} of data", _size(OLD)))
    # A storage driver deletes the object of a volume whose disk it has already deleted.
    policy = field(OLD, "spec.persistentVolumeReclaimPolicy", "")
    is_reclaimed = all_of((f'{phase} in ["Released", "Failed"]', f'{policy} == "Delete"'))
    yield Denial(VOLUME, "persistentvolumes", f"!{is_reclaimed}", literal("the way to its disk"))
    yield Denial(CRD, "customresourcedefinitions", "true", literal("every object of its kind"))

    has_claims, size = f"size({_TEMPLATES}) > 0", _size(f"{_TEMPLATES}[0]")
    dies = f'{field(OLD, f"{_RETENTION}.whenDeleted", "")} == "Delete"'
    when = all_of((has_claims, dies, f"!{_ORPHANS}"))
    yield Denial(STATEFUL_SET, "statefulsets", when, text("the claims of every replica ({})", size))
    (first, end), (new_first, new_end) = _range(OLD), _range(NEW)
    drops = all_of((f"{first} < {end}", any_of((f"{new_first} > {first}", f"{new_end} < {end}"))))
    when = all_of((has_claims, f'{field(NEW, f"{_RETENTION}.whenScaled", "")} == "Delete"', drops))
    loses = text("the claims of the replicas that go ({})", size)
    yield Denial(STATEFUL_SET, "statefulsets", when, loses, scales=True)


def _scales_down(edit: Finder) -> str | None:
    if not (isinstance(edit, Fewer | Becomes) and paths.parse(edit.at)[-1] in SCALES):
        return None
    new, old = (field(root, edit.at, edit.default or 1) for root in (NEW, OLD))
    only = f"{new} == {literal(edit.value)}" if isinstance(edit, Becomes) else "true"
    return all_of((f"{new} < {old}", only))


def _operated(kind: Kind, operator: Operator) -> Iterator[Denial]:
    holds = [*map(is_on, operator.holds)]
    if operator.deletes is not None:
        spared = f"!{_ORPHANS}" if operator.only_owns else "true"
        when = all_of((*holds, *map(is_on, operator.deletes), spared))
        yield Denial(kind, operator.plural, when, literal("its data"))
    fewer = [
        all_of((*holds, test, *(is_on(s, NEW if s.of_new else OLD) for s in hazard.when)))
        for hazard in operator.hazards
        if hazard.fate is Fate.DELETED and (test := _scales_down(hazard.edit))
    ]
    if fewer:
        loses = literal("the claims of the replicas or shards that go")
        yield Denial(kind, operator.plural, any_of(fewer), loses, scales=True)


def denials(listed: frozenset[Kind]) -> list[Denial]:
    """As in the pack, a custom kind in `guardedKinds` is guarded whatever its settings."""
    found = [*_built_in(), *(d for item in OPERATORS.items() for d in _operated(*item))]
    known = {denial.kind for denial in found}
    more = [kind for kind in sorted(listed, key=str) if is_custom(kind) or kind not in known]
    found = [d for d in found if d.when != "false" and (d.scales or d.kind not in more)]
    return found + [Denial(kind, "*", "true", literal("its data")) for kind in more]
