"""The sentences of a message: object and consequence, then cause. `routes.py` has the way out."""

import re
import shlex
from collections.abc import Sequence

from ..model import causes as c
from ..model import lock, paths, quantity
from ..model.effects import Effect, Fate, Harm, Stake, Upgrade
from ..model.kinds import CLAIM, NAMESPACE, RELEASE, STATEFUL_SET, is_custom
from ..model.urn import name_of
from ..model.values import Mark, Secret, Value, conceal, leaves, show

_MOST_NAMED = 12
_LONGEST_WORD, _LONGEST_LINE = 1000, 10_000


def listing(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def shortened(line: str) -> str:
    """Far beyond any name that Kubernetes takes, so that a command stays whole."""

    def cut(text: str, most: int) -> str:
        return text if len(text) <= most else f"{text[: most // 5]}[...]{text[-most // 10 :]}"

    return cut(" ".join(cut(word, _LONGEST_WORD) for word in line.split(" ")), _LONGEST_LINE)


def printable(line: str) -> str:
    return _escaped(shortened(line))


def _escaped(line: str) -> str:
    """A user's name must not start a new line, move the cursor, or be Pulumi's colour markup."""
    escaped = (ch if ch.isprintable() else ch.encode("unicode_escape").decode() for ch in line)
    return "".join(escaped).replace("<{%", "<\\{%")


def shell_word(text: str) -> str:
    """What `printable` would change is written as bytes, which bash and zsh read back."""
    escaped = re.sub(rb"[^ -z]|['\\]", lambda found: b"\\x%02x" % found[0][0], text.encode())
    return shlex.quote(text) if _escaped(text) == text else f"$'{escaped.decode()}'"


def label(stake: Stake) -> str:
    return f"{stake.ref} ({', '.join(stake.facts)})" if stake.facts else f"{stake.ref}"


def _with_contents(stake: Stake) -> str:
    if not stake.contents:
        return label(stake)
    word = "with the claims" if stake.ref.kind == STATEFUL_SET else "with"
    return f"{label(stake)} {word} {listing(stake.contents)}"


def also_lost(stakes: Sequence[Stake]) -> list[str]:
    lines = [f"  {_with_contents(stake)}" for stake in stakes[:_MOST_NAMED]]
    more = [f"  and {len(stakes) - _MOST_NAMED} more"] if len(stakes) > _MOST_NAMED else []
    return ["Lost with it:", *lines, *more] if stakes else []


def consequence(effect: Effect, *, done: bool) -> list[str]:
    """`done`: the update has already made the change."""
    if effect.fate is Fate.UNDECIDED:
        return [_undecided(effect), *(_claims(effect) if effect.stakes else ())]
    first, *others = effect.stakes
    fate = _fate(effect, first)
    lead = f"{label(first)} {_past(fate) if done else fate}."
    return [lead, *(() if effect.fate is Fate.ABANDONED else also_lost(others)), *_claims(effect)]


def _claims(effect: Effect) -> list[str]:
    """Those that were found in the cluster."""
    claims = {claim.ref: claim.size for stake in effect.stakes for claim in stake.claims}
    if not claims:
        return []
    names = [f"{ref.namespace}/{ref.name} ({quantity.spell(size)})" for ref, size in claims.items()]
    return [
        f"Its claims in the cluster, {quantity.total([*claims.values()])} in all: {listing(names)}."
    ]


def _past(fate: str) -> str:
    fate = fate.replace("would be", "was")
    fate = fate.replace("would stay", "stays").replace("would stop", "stopped")
    return fate.replace("would lose", "lost").replace("would leave", "left")


def _fate(effect: Effect, stake: Stake) -> str:
    contents, kind = listing(stake.contents), stake.ref.kind
    claims = f"the claims {contents}" if contents else "its claims"
    no_loss = {
        Fate.SHRUNK: "would shrink, which fails the update midway",
        Fate.REJECTED: "cannot take this change, which fails the update midway",
        Fate.REATTACHED: f"would be recreated. It keeps {claims}, but they do not change with it",
        Fate.UNCHECKED: f"would be upgraded unchecked, and holds {contents}",
    }
    if isinstance(effect.cause, c.NotAnswered):
        return "may be deleted by this change"
    if effect.fate is Fate.SHRUNK and kind == STATEFUL_SET:
        return "would get a smaller claim template"
    if effect.fate is Fate.SHRUNK and kind != CLAIM:
        return "would get a smaller disk size, and no claim can shrink"
    return (
        no_loss.get(effect.fate) or _in_place(effect, stake, claims) or _gone(effect, stake, claims)
    )


def _in_place(effect: Effect, stake: Stake, claims: str) -> str:
    """For an object that stays."""
    match effect.cause.why if isinstance(effect.cause, c.GivenUp) else effect.cause:
        case c.ScaledDown():
            return f"would lose {claims}"
        case c.SpecChanged() if effect.fate is Fate.ABANDONED:
            return "would leave data behind, with nothing to use it"
        case c.SpecChanged():
            return f"would lose {listing(stake.contents) or 'data'}"
        case c.SchemaPrunes(objects=objects):
            return f"would lose stored fields of {listing([f'{ref}' for ref in objects], most=5)}"
        case c.LockLifted(by_label):
            lifted = "would lose the lock" if by_label else "would stop denying"
            return f"{lifted}, so that the cluster lets data be deleted"
        case c.Rebound(claim):
            return f"would be taken from {claim}"
        case c.Unmounted(workload, successor=successor):
            return f"would stay, but {successor or workload} does not see its data"
        case _:
            return ""


def _gone(effect: Effect, stake: Stake, claims: str) -> str:
    contents, kind = listing(stake.contents), stake.ref.kind
    if stake.harm is Harm.LEFT:
        whose = f"the claims of {contents}" if contents else "its claims"
        return f"would leave {whose} behind, with nothing to use them"
    if stake.leaves_claims:
        return f"would leave {claims} behind, with nothing to use them"
    if kind == STATEFUL_SET:
        return f"would be deleted, and with it {claims}"
    if kind == RELEASE and isinstance(effect.cause, c.TakenOver):
        return f"cannot be installed twice, and uninstalling it would delete {contents}"
    if contents:
        return f"would be {'uninstalled' if kind == RELEASE else 'deleted'}, and with it {contents}"
    if kind == NAMESPACE:
        return "would be deleted, with everything in it"
    if is_custom(kind):
        return "would be deleted, and with it its data"
    # After any other kind of replacement, the last step deletes the object that was just made.
    by_field = effect.fate is Fate.REPLACED and isinstance(effect.cause, c.FieldChanged | c.Cascade)
    return "would be deleted" + " and recreated empty" * (by_field and kind == CLAIM)


def _undecided(effect: Effect) -> str:
    names = listing([_with_contents(stake) for stake in effect.stakes], most=3)
    if isinstance(effect.cause, c.NotKnown | c.NotRendered):
        return f"This preview cannot tell what becomes of {names}. The update will decide."
    if isinstance(effect.cause, c.NotRead):
        return "The cluster was not read, so changes made outside Pulumi were not seen."
    if isinstance(effect.cause, c.NotListed):
        return "Objects were not listed, so those that Pulumi did not create were not seen."
    return f"The pack cannot tell what becomes of {names}."


def _from_to(old: Value, new: Value) -> str:
    if any(isinstance(side, dict) for side in (old, new)) or Mark.SEALED in leaves([old, new]):
        return "changes"
    # What was there may have come from the same secret.
    old = conceal(old) if isinstance(new, Secret) else old
    if old is None:
        return f"is now set, to {show(new)}"
    return f"changes from {show(old)} to {show(new)}" if new is not None else "is no longer set"


def because(cause: c.Cause, fate: Fate = Fate.REPLACED) -> str:  # noqa: C901
    match cause:
        case c.FieldChanged(path, old, new):
            change = f"{paths.spell(path)} {_from_to(old, new)}"
            if old is None and fate is not Fate.REJECTED:
                return f"{change}, and the provider replaces on that even if it is the live value"
            return f"{change}, which Kubernetes cannot do in place"
        case c.ProviderChanged(old_urn, new_urn, setting, fields):
            how = f"selects a cluster with another {listing(fields)}" if fields else "changes"
            who = f'the {setting} of provider "{name_of(new_urn)}" {how}'
            if old_urn == new_urn:
                return f"{who}, so Pulumi replaces all that the provider manages"
            return f'it leaves provider "{name_of(old_urn)}", and {who}'
        case c.LegacyMove(old_urn, new_urn):
            return (
                f'it moves from provider "{name_of(old_urn)}" to "{name_of(new_urn)}", '
                "and a Pulumi CLI before 3.151 replaces on that even within one cluster"
            )
        case c.TakenOver(old_urn, new_urn) if name_of(old_urn) == name_of(new_urn):
            return (
                f'"{name_of(new_urn)}" has a new parent or type, which makes it a new resource for '
                "the same object. Pulumi creates the new one, then deletes the old"
            )
        case c.TakenOver(old_urn, new_urn):
            return (
                f'the new resource "{name_of(new_urn)}" names the same object as the deployed '
                f'"{name_of(old_urn)}". Pulumi creates the one, then deletes the other'
            )
        case c.Requested(urn, tainted):
            flags = "is named by --replace or --target-replace"
            how = "is tainted in the state" if tainted else flags
            return f'"{name_of(urn)}" {how}'
        case c.OptionTriggered(option, trigger):
            return f"{trigger}, and the resource was deployed with {option}"
        case c.Cascade(root, why):
            return f"it depends on {root}, which is deleted before its replacement: {because(why)}"
        case c.OwnerReplaced(owner, why):
            return f"the cluster deletes it with its owner {owner}, where {because(why)}"
        case c.Interrupted():
            return (
                "an earlier update stopped halfway through replacing it, and this one finishes that"
            )
        case c.Removed(urn):
            return f'the program no longer declares "{name_of(urn)}"'
        case c.HiddenOption(fields):
            how = f" for a change to {listing(fields)}" if fields else ""
            return (
                f"Pulumi plans to replace it{how}, though the provider would not. A new "
                "replaceOnChanges, replaceWith, deletedWith, replacementTrigger or import does that"
            )
        case c.InPlan(fields):
            how = f"for a change to {listing(fields)}" if fields else "as a flag or an option asks"
            return f"the plan replaces it, {how}"
        case c.Smaller(path, old, new, outside):
            change = f"{paths.spell(path)} goes from {quantity.spell(old)} to {quantity.spell(new)}"
            return f"{change}. It was grown outside Pulumi" if outside else change
        case c.ScaledDown():
            return "replicas are removed while whenScaled is Delete"
        case c.Renumbered(old, new):
            return f"spec.ordinals.start goes from {old} to {new}, so new replicas get empty claims"
        case c.SpecChanged():
            return _spec_change(cause)
        case c.SchemaPrunes(version, field):
            return f"the new schema of {version} prunes {paths.spell(field)}"
        case c.VersionDropped(version):
            return f"version {version} is dropped while status.storedVersions has it"
        case c.Rebound():
            return "spec.claimRef changes, so the volume is released and its claim becomes Lost"
        case c.OwnerMissing(owner):
            return (
                f"its ownerReferences name {owner}, and the cluster has none with that UID beside "
                "it, so the garbage collector deletes it"
            )
        case c.Reclaimed(policy):
            return f"it is released, and its reclaim policy becomes {policy}, which acts at once"
        case c.LockLifted(by_label=True):
            return (
                f"the label {lock.LABEL_KEY}=true goes. An update also clears one that kubectl set"
            )
        case c.LockLifted():
            return "it is part of the lock, and is deleted, or no longer denies where the label is"
        case c.Unmounted():
            return _unmounted(cause)
        case c.GivenUp(urn, why):
            return (
                f'the Patch "{name_of(urn)}" is deleted and its fields go, so {because(why, fate)}'
            )
        case c.NotAnswered(what, reason):
            return f"only the provider can tell whether {what} is replaced, and {reason}"
        case c.DroppedByChart(hook):
            return "the chart now makes it a hook" if hook else "the chart no longer renders it"
        case c.HookRuns(event):
            return f"the chart has a {event} hook of that name, and Helm deletes it to run the hook"
        case c.Adopted(urn):
            return f'the Release takes it over, and Pulumi then deletes "{name_of(urn)}"'
        case c.NotKnown(what):
            return f"{what} is not known yet"
        case c.NoLongerIgnored(pattern):
            return (
                f"it is recreated with the program's own {pattern}, which ignoreChanges hides "
                "from a policy. Under other names, the new set gets empty claims"
            )
        case c.NotRead(reason) | c.NotListed(reason) | c.UntrustedRender(reason):
            return reason
        case c.NotRendered(reason):
            return f"the chart could not be rendered: {reason}"


def _spec_change(cause: c.SpecChanged) -> str:
    names = ", ".join(f"{key} {show(name)}" for key, name in cause.names)
    what = paths.spell(cause.path) + f" ({names})" * bool(names)
    how = "is removed or renamed" if names and cause.new is None else _from_to(cause.old, cause.new)
    how = "is no longer set" if cause.new is None and not names else how
    under = " and ".join(
        f"{paths.spell(path)} {'has' if isinstance(value, list) else 'is'} {show(value)}"
        for path, value in cause.under
    )
    more = f". The edit has {cause.more} more of the kind" * bool(cause.more)
    return (
        f"{what} {how}{f' while {under}' * bool(under)}, and its operator then {cause.does}{more}"
    )


def _unmounted(cause: c.Unmounted) -> str:
    was, now = cause.was, cause.now
    where = was.path or f"the volume {show(was.volume)}"
    if now is None:
        change = f"{where} is no longer mounted"
    elif not now.claim:
        change = f"{where} is no longer on a claim"
    elif now.claim != was.claim:
        change = f"{where} is now on " + (
            "new claims of its own" if now.is_template else "another claim"
        )
    else:
        change = f"{where} is now another subPath of the claim"
    return f"it takes the place of {cause.workload}, and {change}" if cause.successor else change


def _chart_change(upgrade: Upgrade) -> str:
    if upgrade.is_install:
        return f"{upgrade.release} is installed"
    parts = ["changes its chart"] if upgrade.other_chart else []
    if upgrade.new_version not in ("", upgrade.old_version):
        parts.append(f"goes from version {upgrade.old_version} to {upgrade.new_version}")
    if upgrade.changed_values:
        parts.append(f"changes the values {listing(upgrade.changed_values, most=5)}")
    return f"{upgrade.release} {' and '.join(parts) or 'is upgraded'}"


def cause_lines(effect: Effect) -> list[str]:
    lines = [f"Cause: {because(effect.cause, effect.fate)}."]
    if effect.upgrade and not isinstance(effect.cause, c.NotKnown):
        lines.append(f"Change: {_chart_change(effect.upgrade)}.")
    for caveat in effect.caveats:
        unread = isinstance(caveat, c.NotRead)
        lead = "Judged from the state" if unread else "The render may be wrong"
        lines.append(f"{lead}: {because(caveat)}.")
    return lines
