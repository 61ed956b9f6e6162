"""The lines of each notice."""

from ..model import lock
from ..model import notices as n
from ..model.urn import name_of
from ..verdict.approvals import KEY_PREFIX
from .languages import Spelling
from .sentences import also_lost, listing, shell_word

_AMBIENT = "The default provider talks to whichever cluster the current kubectl context names."
_LOST = (
    "Cause: its provider option is missing or empty. "
    "A circular import, or a parent that no longer passes it down, does that silently."
)
_FIX_LEGACY = (
    "Fix: upgrade the Pulumi CLI to 3.151 or later, then pass an explicit provider for the same "
    "cluster. This CLI would delete the object on that move."
)
_HOW_TO_LOCK = (
    "apply what k8s-guard lock prints, and give each Namespace, CRD and volume the label "
    f"{lock.LABEL_KEY}=true."
)
_PASSES = (
    "The program has no Kubernetes resource, so it passes. If it had any, their deletion "
    "was not checked."
)


def lines(notice: n.Notice, say: Spelling) -> list[str]:
    match notice:
        case n.OnDefaultProvider(new, trapped):
            first = f'{new.kind and new.kind.name} "{name_of(new.urn)}" is on the default provider.'
            fix = f"Fix: pass an explicit provider, as in {say.provider}."
            return [first, _AMBIENT, _FIX_LEGACY if trapped else fix]
        case n.LostProvider(old, losses):
            first = f'{old.ref} has lost its provider "{name_of(old.provider_urn)}"'
            fix = f"Keep the data: pass the provider again, as in {say.provider}."
            if not losses:
                return [f"{first} and falls to the default one.", _LOST, _AMBIENT, fix]
            first += " and would be deleted by the move to the default one."
            return [first, *also_lost(losses[0].stakes[1:]), _LOST, fix]
        case n.AmbientProvider(urn):
            return [
                f'Provider "{name_of(urn)}" follows whichever kubectl context is current.',
                "Cause: it has no context, and no kubeconfig of its own.",
                f"Fix: name the cluster, as in {say.context}.",
            ]
        case n.Unprotected(new):
            return [
                f'{new.kind and new.kind.name} "{name_of(new.urn)}" has neither protect nor the '
                "lock, so pulumi destroy could delete it.",
                "Cause: requireProtect is on, and destroy loads no policy pack.",
                f"Fix: set {say.option('protect')} on it.",
                f"Or have the cluster refuse: {_HOW_TO_LOCK}",
            ]
        case n.NotPreviewed(reason, objects):
            return [
                "This update has skipped its preview, and the pack's own preview has failed. "
                f"So it cannot tell whether {listing([f'{ref}' for ref in objects], most=3)} "
                "would be deleted.",
                *f"Cause: {reason}".splitlines(),
                "Only if this program can never be previewed, do one of these:",
                f"  Have the cluster refuse deletions: {_HOW_TO_LOCK}",
                "  Go ahead unchecked: set unpreviewed-update to advisory in the pack's config.",
            ]
        case n.UnusedApproval(key):
            command = f"pulumi config rm {shell_word(KEY_PREFIX + key)}"
            return [f"Approval {key} matches no change.", f"Remove it: {command}"]
        case n.WrongSettings(problems):
            return ["The policy pack's config is wrong.", *problems]
        case n.MisspeltKind(listed, found):
            given, meant = (f'"{lock.spell(kind)}"' for kind in (listed, found))
            return [
                f"This stack's {found.name} objects are not guarded.",
                f"Cause: guardedKinds has {given}. Did you mean {meant}?",
            ]
        case n.Failure(reason, urn, passes):
            what = f'"{name_of(urn)}"' if urn else "this change"
            first = _PASSES if passes else f"k8s-guard cannot check {what}."
            return [first, *f"Cause: {reason}".splitlines()]
