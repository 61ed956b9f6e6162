"""The pack's verdict on a seed against what the edit really did."""

from .edits import describe, generate

MISS, FALSE_ALARM = "MISS", "FALSE ALARM"


def grade(record):
    if record.lost_guarded:
        # The preview had failed, and only `up --skip-preview` got as far as the deletion.
        reported = any(v.policy == "no-delete" for v in record.advisories)
        return (
            "lost without a preview, as documented" if record.preview_failed and reported else MISS
        )
    if not record.refusals:
        if record.abandoned and not (record.preview_failed or record.errors):
            return MISS
        return "not refused, and fails by itself" if record.errors else "allowed, and harmless"
    if record.lost:
        return "refused, and loses data"
    if record.abandoned:
        return "refused, and abandons claims"
    if record.errors:
        return "refused, and fails midway"
    reasons = {_documented(record, violation.message) for violation in record.refusals}
    return FALSE_ALARM if None in reasons else f"harmless, refused as documented: {min(reasons)}"


def _documented(record, message):
    """The entry in docs/limits.md that covers a refusal of a harmless edit."""
    before, after = generate(record.seed)
    if "smaller claim template" in message:
        return "a smaller template"
    options = ("claim.replace_on", "claim.replace_with", "claim.deleted_with")
    if any(before[key] and before[key] != after[key] for key in options):
        return "an option dropped in the same edit"
    return None


def details(record):
    lines = [f"{grade(record)}: seed {record.seed}, {describe(record.seed)}"]
    lines += [f"  lost: {record.lost}; abandoned: {record.abandoned}"]
    said = dict.fromkeys((*record.refusals, *record.advisories))
    lines += [f"  [{v.policy}] {' '.join(v.message.splitlines()[:3])}" for v in said]
    return "\n".join(lines + [f"  error: {error[:300]}" for error in record.errors[:1]])
