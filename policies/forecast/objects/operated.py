"""Judges a change to an operator's custom resource, by its row in the table of operators."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...model import paths
from ...model.causes import InputUnknown, SizeReduced, SpecChanged
from ...model.effects import Effect, Fate, Harm, ListedClaim
from ...model.kinds import manifest_ref
from ...model.values import (
    UNKNOWN,
    Props,
    Value,
    format_value,
    get_decrypted,
    has_unknown,
    map_at,
    plain_text,
)
from ...model.world import Risk
from . import claims
from .comparison import Comparison
from .operator_types import Field, Hazard, Operator, are_on, find_fields, pair_fields
from .ownership import Owners

_FATES_WORST_FIRST = (Fate.DELETED, Fate.REJECTED, Fate.UNDECIDED, Fate.ABANDONED)


class _Outcome(NamedTuple):
    """What the operator does about one change in the spec."""

    fate: Fate
    cause: SpecChanged | InputUnknown


def disks(operator: Operator, manifest: Props) -> Iterator[tuple[Field, Value]]:
    """Yields the size field and the storage class of each disk that has a size."""
    for disk in operator.disks:
        for found in find_fields(manifest, disk.at).values():
            size = disk.size_of(found)
            if size.value is not None:
                yield size, disk.storage_class_of(found)


def on_delete(operator: Operator, manifest: Props) -> Harm:
    """Returns what becomes of the data when the custom resource is deleted.

    The claims count as kept only if a switch on the live object tells the operator to keep them.
    An operator without such a switch may leave them too, but nobody has asked for that, so they
    count as lost. Whatever the switch says, `live_claims.py` still looks for claims that have the
    object as their owner. If either read fails, the world records a failed read.
    """
    if operator.deletes_data_when is None or are_on(operator.deletes_data_when, manifest):
        return Harm.LOST
    if operator.disks:
        return Harm.LEFT
    return Harm.NONE


def is_its_claim(operator: Operator, name: str | None, claim: Props) -> bool:
    """True if the claim's labels or name show that it belongs to the custom resource `name`.

    If `name` is None, any custom resource of the operator's kind counts.
    """
    if _has_claim_labels(operator, name, map_at(claim, "metadata", "labels")):
        return True
    return _matches(operator.claim_name, name, manifest_ref(claim).name)


def _has_claim_labels(operator: Operator, name: str | None, labels: Props) -> bool:
    """True if `labels` has the first of the operator's claim labels, and contradicts none."""
    keys = list(operator.claim_labels)
    if not keys or keys[0] not in labels:
        return False
    for key, pattern in operator.claim_labels.items():
        if key in labels and not _matches(pattern, name, labels[key]):
            return False
    return True


def _matches(pattern: str, name: str | None, text: str) -> bool:
    """True if `text` matches a regular expression in which NAME stands for `name`, or any name."""
    if not pattern:
        return False
    name_pattern = re.escape(plain_text(name)) if name else ".+"
    return re.fullmatch(pattern.replace("NAME", name_pattern), text) is not None


def edited(operator: Operator, change: Comparison) -> Iterator[Effect]:
    """Yields an effect for each disk that shrinks, and one for the worst hazard of the edit."""
    before = change.current
    if not are_on(operator.edits_count_when, before):
        return
    after = {"metadata": change.merged(("metadata",)), "spec": change.merged(("spec",))}

    effects = list(_disk_effects(operator, change, after))
    outcomes: list[_Outcome] = []
    for hazard in operator.hazards:
        outcomes.extend(_outcomes_of(hazard, before, after))
    if outcomes:
        effects.append(_worst_effect(change, outcomes))

    # The cluster is asked for the claims only if some effect is more than an unknown input.
    if all(isinstance(effect.cause, InputUnknown) for effect in effects):
        yield from effects
        return
    live_claims = _live_claims(operator, change)
    for effect in effects:
        yield with_claims(effect, live_claims)


def _live_claims(operator: Operator, change: Comparison) -> tuple[ListedClaim, ...]:
    """Returns the claims that the custom resource owns, or that have its labels or name."""
    cluster = replace(change.cluster, risk=Risk.NONE)
    ref = change.stake.ref
    in_namespace = cluster.claims(ref.namespace)
    owned = Owners(cluster, is_root=lambda owner: owner == ref).owned_among(in_namespace)
    return cluster.for_message(
        claim for claim in in_namespace if claim in owned or is_its_claim(operator, ref.name, claim)
    )


def with_claims(effect: Effect, live_claims: tuple[ListedClaim, ...]) -> Effect:
    """Returns the effect with these claims in its message, and in its approval."""
    stake = replace(effect.stakes[0], live_claims=live_claims)
    # A smaller size loses no claim, so its approval need not name the claims.
    if effect.fate is not Fate.SHRUNK:
        stake = stake.with_tokens(*(claim.uid for claim in live_claims))
    return replace(effect, stakes=(stake,))


def _disk_effects(operator: Operator, change: Comparison, after: Props) -> Iterator[Effect]:
    """Yields an effect for each disk whose size gets smaller, or is unknown."""
    for disk in operator.disks:
        for _, old_disk, new_disk in pair_fields(change.current, after, disk.at):
            old_size = get_decrypted(disk.size_of(old_disk).value)
            if old_size is None or new_disk is None:
                continue
            new_size = disk.size_of(new_disk)
            where = paths.format_path(new_size.path)
            if new_size.value is UNKNOWN:
                yield change.effect(Fate.UNDECIDED, InputUnknown(where))
            elif claims.is_smaller(get_decrypted(new_size.value), old_size):
                # The token has the path, so two disks that shrink to one size need two approvals.
                cause = SizeReduced(new_size.path, old_size, new_size.value)
                yield change.partial_effect(Fate.SHRUNK, cause, where)


def _outcomes_of(hazard: Hazard, before: Props, after: Props) -> Iterator[_Outcome]:
    """Yields what the operator does about each change in the spec that the hazard finds."""
    if hazard.unless and hazard.unless.find(after if hazard.unless.read_after_edit else before):
        return
    for edit in hazard.edit(before, after):
        turned_on_by = _switches_that_are_on(hazard, edit, before, after)
        if len(turned_on_by) == len(hazard.when):
            if _depends_on_unknown(edit, turned_on_by):
                yield _Outcome(Fate.UNDECIDED, InputUnknown(paths.format_path(edit.path)))
            else:
                # A switch that is on by default has no field for the message to quote.
                under = tuple((field.path, field.value) for field in turned_on_by if field.path)
                cause = replace(edit, under=under, does=hazard.does, route=hazard.route)
                yield _Outcome(hazard.fate, cause)
        elif hazard.otherwise_abandons and not _depends_on_unknown(edit, turned_on_by):
            cause = replace(
                edit,
                does="leaves the claims, and no longer uses them",
                route="copy the data over first",
            )
            yield _Outcome(Fate.ABANDONED, cause)


def _switches_that_are_on(
    hazard: Hazard, edit: SpecChanged, before: Props, after: Props
) -> list[Field]:
    """Returns the deciding field of each switch in `hazard.when` that is on for this edit."""
    fields = []
    for switch in hazard.when:
        manifest = after if switch.read_after_edit else before
        field = switch.find(manifest, edit.names)
        if field is not None:
            fields.append(field)
    return fields


def _depends_on_unknown(edit: SpecChanged, switches: list[Field]) -> bool:
    """True if a value that decides the outcome is unknown.

    Raises `EncryptedError` if such a value is encrypted.
    """
    values = [switch.value for switch in switches]
    # If a part of the spec is removed, the values that it held do not matter.
    if edit.new is not None:
        values += [edit.old, edit.new]
    return has_unknown(get_decrypted(values))


def _worst_effect(change: Comparison, outcomes: list[_Outcome]) -> Effect:
    """Returns one effect for all the outcomes with the worst fate.

    The message describes the first of those outcomes and counts the rest. The token names them all.
    """
    worst = min(outcomes, key=lambda outcome: _FATES_WORST_FIRST.index(outcome.fate))
    edits = set()
    for outcome in outcomes:
        if outcome.fate is worst.fate and isinstance(outcome.cause, SpecChanged):
            edits.add(_format_for_token(outcome.cause))

    cause = worst.cause
    if isinstance(cause, SpecChanged):
        cause = replace(cause, more=len(edits) - 1)
    return change.partial_effect(worst.fate, cause, " ".join(sorted(edits)))


def _format_for_token(edit: SpecChanged) -> str:
    """Returns the path, the item names and the new value: `spec.instances[0] ["a"] null`."""
    item_names = [name for _, name in edit.names]
    return f"{paths.format_path(edit.path)} {format_value(item_names)} {format_value(edit.new)}"
