"""The pack's verdict on a seed against what the edit really did."""

MISS, FALSE_ALARM, NOISE = "MISS", "FALSE ALARM", "harmless, with an advisory"
WRONG = (MISS, FALSE_ALARM)
NOT_RUN = "NOT RUN"


def grade(record):
    advised = {violation.policy for violation in record.advisories}
    if record.lost_guarded:
        return MISS
    if {violation.policy for violation in record.refusals} == {"unpreviewed-update"}:
        return "refused, as no preview of it succeeds" if record.preview_failed else FALSE_ALARM
    if record.refusals:
        return _refused(record)
    if record.errors or record.preview_failed:
        return "not refused, and fails by itself"
    if record.abandoned:
        return MISS
    if record.unmounted:
        return _unmounted(record)
    return NOISE if advised else "allowed, and harmless"


def _unmounted(record):
    _, before, after = record.draw.stages
    moves = before["app.form"] != after["app.form"]
    return "unmounted by a move to or from a Release, as documented" if moves else MISS


def _refused(record):
    if record.lost:
        return "refused, and loses data"
    if record.abandoned:
        return "refused, and abandons claims"
    if record.unmounted:
        return "refused, and leaves a claim unmounted"
    if record.errors:
        return "refused, and fails midway"
    if record.lost_later:
        return "refused, and the next update loses or abandons data"
    reasons = {_documented(record, violation.message) for violation in record.refusals}
    return FALSE_ALARM if None in reasons else f"harmless, refused as documented: {min(reasons)}"


def _documented(record, message):
    """Its entry in docs/limits.md."""
    _, before, after = record.draw.stages
    options = ("claim.replace_on", "claim.replace_with", "claim.deleted_with")
    dropped = any(before.get(key) and before[key] != after[key] for key in options)
    dropped |= before.get("thing.option") == "replace_on_changes" != after.get("thing.option")
    is_missing = "the program no longer declares" in message
    if dropped and "the resource was deployed with" in message:
        return "an option dropped in the same edit"
    if is_missing and after.get("app.unknown") and after["app.form"] == "Chart":
        return "a Chart with an unknown value"
    if "-dependents" in record.draw.command[1] and "grown outside Pulumi" in message:
        return "a drifted object that the run leaves out"
    if "prunes spec.size" in message and after["thing.size"] is None:
        return "a field that goes from the schema and the object at once"
    if "replicas are removed" in message and _patch_undoes_the_set(before, after):
        return "a claim that the same update has made"
    if is_missing and after.get("claim.form") == "read":
        return "a read that nothing uses"
    return "a smaller template" if "smaller claim template" in message else None


def _patch_undoes_the_set(before, after):
    changes = any(before[key] != after[key] for key in after if key.startswith("patch."))
    return changes and 0 < (after["patch.replicas"] or 0) < (after["set.replicas"] or 0)


def grade_locked(record):
    """The lock's own limits are in docs/lock.md."""
    if not record.lost_guarded:
        return (
            "denied" if any("k8s-guard: " in error for error in record.errors) else "nothing lost"
        )
    unseen = all(
        label.startswith(("spec.", "a volume")) or label == "made" for label in record.lost_guarded
    )
    return "lost with its owner or in place, as documented" if unseen else MISS


def details(record, outcome):
    lines = [f"{outcome}: {record.draw}"]
    lines += [f"  lost: {record.lost or record.lost_guarded}; abandoned: {record.abandoned}"]
    said = dict.fromkeys((*record.refusals, *record.advisories))
    lines += [f"  [{v.policy}] {' '.join(v.message.splitlines()[:3])}" for v in said]
    return "\n".join(lines + [f"  error: {error[:300]}" for error in record.errors[:1]])
