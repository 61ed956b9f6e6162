"""A ruling in words: object and consequence, cause, safe route, approval."""

from ..model.effects import Effect, Fate
from ..model.findings import Approval, Finding, Ruling
from ..verdict.approvals import KEY_PREFIX, PLACEHOLDER
from . import notices, routes, sentences


def word(ruling: Ruling) -> Finding:
    about, approval = ruling.about, ruling.approval
    lines = _of_effect(about, ruling) if isinstance(about, Effect) else notices.lines(about)
    text = "\n".join(map(sentences.printable, lines[:1] if ruling.repeated else lines))
    key, approved = (approval.id, approval.reason is not None) if approval else (None, False)
    return Finding(ruling.policy, ruling.mandatory, ruling.urn, text, key, approved)


def _of_effect(effect: Effect, ruling: Ruling) -> list[str]:
    approval, goes_ahead = ruling.approval, effect.fate is Fate.REATTACHED
    lines = sentences.consequence(effect, done=ruling.done) + sentences.cause_lines(effect)
    if approval and approval.reason is not None:
        lines.append(f"Approved ({approval.id}): {approval.reason}")
        goes_ahead = True
    elif not ruling.done:
        lines += routes.route_lines(effect) + (_how_to_approve(approval) if approval else [])
    return lines + (routes.past_the_preview(effect) if ruling.preview and goes_ahead else [])


def _how_to_approve(approval: Approval) -> list[str]:
    lead = "If you mean to lose it" if approval.is_of_a_loss else "To go ahead anyway"
    way = f'pulumi config set {KEY_PREFIX}{approval.id} "{PLACEHOLDER}"'
    if not approval.stack_may_give:
        entry = f'"{approval.id} {PLACEHOLDER}"'
        way = f"have {entry} added to the pack's approvals. A stack's own do not count."
    lacking = (
        f"Approval {approval.id} has no reason, so it approves nothing. "
        f"Write yours in place of {PLACEHOLDER}."
    )
    return [lacking] * approval.lacks_reason + [f"{lead}: {way}"]
