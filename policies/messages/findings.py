"""A ruling in words: object and consequence, cause, safe route, approval."""

from dataclasses import replace

from ..model import causes as c
from ..model import quantity
from ..model.effects import Effect, Fate
from ..model.findings import Approval, AtRisk, Finding, Ruling
from ..model.kinds import ObjectRef
from ..model.notices import LostProvider
from ..model.values import Value
from ..verdict.approvals import KEY_PREFIX, PLACEHOLDER
from . import kubectl, notices, routes, sentences
from .languages import Spelling


def word(say: Spelling, ruling: Ruling) -> Finding:
    about, approval = ruling.about, ruling.approval
    if isinstance(about, Effect):
        lines, effects = _of_effect(about, ruling, say), [about]
    else:
        lines, effects = (
            notices.lines(about, say),
            [*about.losses] if isinstance(about, LostProvider) else [],
        )
    text = "\n".join(map(sentences.printable, lines[:1] if ruling.repeated else lines))
    finding = Finding(
        ruling.policy, ruling.mandatory, ruling.urn, text, would_refuse=ruling.would_refuse
    )
    if effects and effects[0].stakes:
        finding = replace(finding, objects=_objects(effects[0]), outcome=_outcome(effects[0]))
    if approval is None:
        return finding
    is_open = approval.reason is None and approval.stack_may_give and not ruling.done
    command = _command(approval) if is_open else None
    return replace(
        finding,
        approval_id=approval.id,
        approved=approval.reason is not None,
        approval_command=command,
    )


def _objects(effect: Effect) -> tuple[AtRisk, ...]:
    """Each once, with the size that the cluster has for it if that is known."""
    sizes: dict[ObjectRef, Value] = {}
    for stake in effect.stakes:
        sizes[stake.ref] = sizes.get(stake.ref) or stake.size
        sizes |= {claim.ref: claim.size for claim in stake.holds if claim.ref not in sizes}
        sizes |= {claim.ref: claim.size for claim in stake.claims}

    def shown(value: Value) -> str:
        return sentences.shortened(f"{value}")

    return tuple(
        AtRisk(
            ref.kind.name,
            shown(ref.namespace) or None,
            shown(ref.name),
            size and shown(quantity.spell(size)),
        )
        for ref, size in sizes.items()
    )


def _outcome(effect: Effect) -> str:
    in_place = isinstance(effect.cause, c.SpecChanged | c.SchemaPrunes | c.ScaledDown | c.Rebound)
    if effect.fate in (Fate.DELETED, Fate.REPLACED):
        return (
            "abandoned"
            if effect.stakes[0].leaves_claims
            else "loses data"
            if in_place
            else "deleted"
        )
    words = {Fate.REATTACHED: "recreated", Fate.REJECTED: "update fails"}
    return words.get(effect.fate, effect.fate.name.lower())


def _of_effect(effect: Effect, ruling: Ruling, say: Spelling) -> list[str]:
    approval, goes_ahead = ruling.approval, effect.fate is Fate.REATTACHED
    lines = sentences.consequence(effect, done=ruling.done) + sentences.cause_lines(effect)
    if approval and approval.reason is not None:
        lines.append(f"Approved ({approval.id}): {approval.reason}")
        goes_ahead = True
    elif not ruling.done:
        lines += routes.route_lines(effect, say) + (_how_to_approve(approval) if approval else [])
    if approval and effect.locked and not ruling.done:
        lines.append(
            "The cluster's lock denies that too. To go ahead, unlock it before the update:"
        )
        lines += [f"  {kubectl.unlock(*each)}" for each in effect.locked]
    if ruling.has_dry_run and goes_ahead:
        lines += routes.past_the_preview(effect)
    return lines


def _command(approval: Approval) -> str:
    return f'pulumi config set {KEY_PREFIX}{approval.id} "{PLACEHOLDER}"'


def _how_to_approve(approval: Approval) -> list[str]:
    lead = "If you mean to lose it" if approval.is_of_a_loss else "To go ahead anyway"
    way = _command(approval)
    if not approval.stack_may_give:
        entry = f'"{approval.id} {PLACEHOLDER}"'
        way = f"have {entry} added to the pack's approvals. A stack's own do not count."
    lacking = (
        f"Approval {approval.id} has no reason, so it approves nothing. "
        f"Write yours in place of {PLACEHOLDER}."
    )
    return [lacking] * approval.lacks_reason + [f"{lead}: {way}"]
