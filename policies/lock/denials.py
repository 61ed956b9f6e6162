"""What the lock denies for each kind: a condition on the request, and what would be lost."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..forecast.objects.operator_types import SCALE_FIELDS, Becomes, EditFinder, Fewer, Operator
from ..forecast.objects.operators import OPERATORS
from ..model import paths
from ..model.effects import Fate
from ..model.kinds import CLAIM, CRD, NAMESPACE, STATEFUL_SET, VOLUME, Kind, is_custom
from .cel import NEW, OLD, OPTIONS, all_of, any_of, field, interpolate, is_on, literal

_RETENTION_POLICY = "spec.persistentVolumeClaimRetentionPolicy"
_CLAIM_TEMPLATES = field(OLD, "spec.volumeClaimTemplates", [])
_HAS_CLAIM_TEMPLATES = f"size({_CLAIM_TEMPLATES}) > 0"
_PHASE = field(OLD, "status.phase", "")
# This is true for `kubectl delete --cascade=orphan`, which keeps what the object owns.
_ORPHANS_DEPENDENTS = any_of(
    f'{field(OPTIONS, "propagationPolicy", "")} == "Orphan"',
    f"{field(OPTIONS, 'orphanDependents', False)} == true",
)


@dataclass(frozen=True)
class Denial:
    """A deletion or a scale-down that the lock denies."""

    kind: Kind
    # The kind's resource name in the API, or `*` if only the kind is known.
    plural: str
    # The request is denied if this CEL condition is true.
    condition: str
    # This CEL expression gives the words that follow "would lose" in the message.
    loss: str
    is_scale_down: bool = False

    @property
    def operation(self) -> str:
        return "UPDATE" if self.is_scale_down else "DELETE"


def all_denials(configured_kinds: frozenset[Kind]) -> list[Denial]:
    """Returns the denials for the built-in kinds, the operators' kinds and `guardedKinds`.

    As in the pack, a custom kind in `guardedKinds` is guarded whatever its spec says. So every
    deletion of that kind is denied, even if the table of operators would allow some.
    """
    from_table = [
        _namespace_deletion(),
        _claim_deletion(),
        _volume_deletion(),
        _crd_deletion(),
        _stateful_set_deletion(),
        _stateful_set_scale_down(),
    ]
    for kind, operator in OPERATORS.items():
        from_table.extend(_operator_denials(kind, operator))

    kinds_in_table = {denial.kind for denial in from_table}
    always_guarded = [
        kind
        for kind in sorted(configured_kinds, key=str)
        if is_custom(kind) or kind not in kinds_in_table
    ]

    denials = []
    for denial in from_table:
        is_overridden = denial.kind in always_guarded and not denial.is_scale_down
        if denial.condition != "false" and not is_overridden:
            denials.append(denial)
    for kind in always_guarded:
        denials.append(Denial(kind, plural="*", condition="true", loss=literal("its data")))
    return denials


def _namespace_deletion() -> Denial:
    return Denial(
        kind=NAMESPACE,
        plural="namespaces",
        condition="true",
        loss=literal("everything in it"),
    )


def _claim_deletion() -> Denial:
    # Helm deletes a hook's scratch claim by design, once the hook has succeeded.
    is_scratch_claim = all_of(
        f'{_annotation("helm.sh/hook")} != ""',
        f'{_annotation("helm.sh/hook-delete-policy")}.contains("hook-succeeded")',
        f'{_annotation("helm.sh/resource-policy")} == ""',
    )
    return Denial(
        kind=CLAIM,
        plural="persistentvolumeclaims",
        condition=all_of(f'{_PHASE} == "Bound"', f"!{is_scratch_claim}"),
        loss=interpolate("its {} of data", _requested_size(OLD)),
    )


def _volume_deletion() -> Denial:
    # A storage driver deletes the PersistentVolume after it has already deleted the disk.
    reclaim_policy = field(OLD, "spec.persistentVolumeReclaimPolicy", "")
    is_reclaimed = all_of(f'{_PHASE} in ["Released", "Failed"]', f'{reclaim_policy} == "Delete"')
    return Denial(
        kind=VOLUME,
        plural="persistentvolumes",
        condition=f"!{is_reclaimed}",
        loss=literal("the way to its disk"),
    )


def _crd_deletion() -> Denial:
    return Denial(
        kind=CRD,
        plural="customresourcedefinitions",
        condition="true",
        loss=literal("every object of its kind"),
    )


def _stateful_set_deletion() -> Denial:
    when_deleted = field(OLD, f"{_RETENTION_POLICY}.whenDeleted", "")
    deletes_claims = f'{when_deleted} == "Delete"'
    return Denial(
        kind=STATEFUL_SET,
        plural="statefulsets",
        condition=all_of(_HAS_CLAIM_TEMPLATES, deletes_claims, f"!{_ORPHANS_DEPENDENTS}"),
        loss=interpolate("the claims of every replica ({})", _size_of_first_template()),
    )


def _stateful_set_scale_down() -> Denial:
    old_start, old_end = _ordinal_range(OLD)
    new_start, new_end = _ordinal_range(NEW)
    had_replicas = f"{old_start} < {old_end}"
    drops_ordinals = any_of(f"{new_start} > {old_start}", f"{new_end} < {old_end}")
    drops_replicas = all_of(had_replicas, drops_ordinals)
    when_scaled = field(NEW, f"{_RETENTION_POLICY}.whenScaled", "")
    return Denial(
        kind=STATEFUL_SET,
        plural="statefulsets",
        condition=all_of(_HAS_CLAIM_TEMPLATES, f'{when_scaled} == "Delete"', drops_replicas),
        loss=interpolate("the claims of the replicas that go ({})", _size_of_first_template()),
        is_scale_down=True,
    )


def _annotation(key: str) -> str:
    return field(OLD, f'metadata.annotations["{key}"]', "")


def _requested_size(claim: str) -> str:
    size = field(claim, "spec.resources.requests.storage", "")
    return f"string({size})"


def _size_of_first_template() -> str:
    return _requested_size(f"{_CLAIM_TEMPLATES}[0]")


def _ordinal_range(stateful_set: str) -> tuple[str, str]:
    """Returns expressions for the first replica's ordinal, and for the ordinal after the last."""
    start = field(stateful_set, "spec.ordinals.start", 0)
    replicas = field(stateful_set, "spec.replicas", 1)
    return start, f"{start} + {replicas}"


def _operator_denials(kind: Kind, operator: Operator) -> Iterator[Denial]:
    """Yields the deletion and the scale-down of an operator's kind, if they can lose data."""
    holds_data = [is_on(switch) for switch in operator.holds_data_when]

    if operator.deletes_data_when is not None:
        deletes_data = [is_on(switch) for switch in operator.deletes_data_when]
        if operator.deletes_only_as_owner:
            deletes_data.append(f"!{_ORPHANS_DEPENDENTS}")
        yield Denial(
            kind=kind,
            plural=operator.plural,
            condition=all_of(*holds_data, *deletes_data),
            loss=literal("its data"),
        )

    scale_downs = []
    for hazard in operator.hazards:
        lowers_count = _lowers_count(hazard.edit)
        if hazard.fate is Fate.DELETED and lowers_count is not None:
            applies = [
                is_on(switch, NEW if switch.read_after_edit else OLD) for switch in hazard.when
            ]
            scale_downs.append(all_of(*holds_data, lowers_count, *applies))
    if scale_downs:
        yield Denial(
            kind=kind,
            plural=operator.plural,
            condition=any_of(*scale_downs),
            loss=literal("the claims of the replicas or shards that go"),
            is_scale_down=True,
        )


def _lowers_count(edit: EditFinder) -> str | None:
    """Returns a condition for an edit that lowers `replicas` or `shards`, and None for others."""
    if not isinstance(edit, Fewer | Becomes):
        return None
    if paths.parse(edit.at)[-1] not in SCALE_FIELDS:
        return None
    default_count = edit.default or 1
    old_count = field(OLD, edit.at, default_count)
    new_count = field(NEW, edit.at, default_count)
    is_lower = f"{new_count} < {old_count}"
    if isinstance(edit, Becomes):
        return all_of(is_lower, f"{new_count} == {literal(edit.value)}")
    return is_lower
