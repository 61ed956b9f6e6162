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
        case n.Unprotected(objects, lifted):
            cause = "--ignore-protect lifts protect from" if lifted else "protect is not set on"
            fix = "run it" if lifted else f"set {say.option('protect')}, and deploy that once"
            return [
                "This update skips its preview, so the pack cannot stop a deletion.",
                f"Cause: {cause} {listing([f'{ref}' for ref in objects])}.",
                f"Keep the data: {fix} with a preview.",
                f"Or have the cluster refuse: apply what k8s-guard lock prints, and give each "
                f"Namespace, CRD and volume the label {lock.LABEL_KEY}=true.",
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
