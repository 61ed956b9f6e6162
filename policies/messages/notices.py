"""The message of each notice."""

from ..model import lock, notices
from ..model.resources import Proposed
from ..model.urn import name_of
from ..verdict.approvals import KEY_PREFIX
from .consequences import also_lost_lines
from .languages import Language
from .text import listing, quote_for_shell

_DEFAULT_PROVIDER_RISK = (
    "The default provider talks to whichever cluster the current kubectl context names."
)
_HOW_TO_LOCK = (
    "apply what k8s-guard lock prints, and give each Namespace, CRD and volume the label "
    f"{lock.LABEL_KEY}=true."
)


def notice_lines(notice: notices.Notice, language: Language) -> list[str]:
    """Returns the lines of a notice. The first makes sense alone, as a repeat shows no other."""
    match notice:
        case notices.OnDefaultProvider():
            return _on_default_provider(notice, language)
        case notices.LostProvider():
            return _lost_provider(notice, language)
        case notices.AmbientProvider():
            return _ambient_provider(notice, language)
        case notices.Unprotected():
            return _unprotected(notice, language)
        case notices.NotPreviewed():
            return _not_previewed(notice)
        case notices.UnusedApproval():
            return _unused_approval(notice)
        case notices.WrongSettings():
            return ["The policy pack's config is wrong.", *notice.problems]
        case notices.MisspeltKind():
            return _misspelt_kind(notice)
        case notices.Failure():
            return _failure(notice)


def _on_default_provider(notice: notices.OnDefaultProvider, language: Language) -> list[str]:
    if notice.trapped:
        fix = (
            "Fix: upgrade the Pulumi CLI to 3.151 or later, then pass an explicit provider for "
            "the same cluster. This CLI would delete the object on that move."
        )
    else:
        fix = f"Fix: pass an explicit provider, as in {language.provider_option_example}."
    resource = _format_resource(notice.new)
    return [f"{resource} is on the default provider.", _DEFAULT_PROVIDER_RISK, fix]


def _lost_provider(notice: notices.LostProvider, language: Language) -> list[str]:
    opening = f'{notice.old.ref} has lost its provider "{name_of(notice.old.provider_urn)}"'
    cause = (
        "Cause: its provider option is missing or empty. "
        "A circular import, or a parent that no longer passes it down, does that silently."
    )
    fix = f"Keep the data: pass the provider again, as in {language.provider_option_example}."
    if not notice.losses:
        return [f"{opening} and falls to the default one.", cause, _DEFAULT_PROVIDER_RISK, fix]
    return [
        f"{opening} and would be deleted by the move to the default one.",
        *also_lost_lines(notice.losses[0].stakes[1:]),
        cause,
        fix,
    ]


def _ambient_provider(notice: notices.AmbientProvider, language: Language) -> list[str]:
    return [
        f'Provider "{name_of(notice.urn)}" follows whichever kubectl context is current.',
        "Cause: it has no context, and no kubeconfig of its own.",
        f"Fix: name the cluster, as in {language.context_example}.",
    ]


def _unprotected(notice: notices.Unprotected, language: Language) -> list[str]:
    resource = _format_resource(notice.new)
    return [
        f"{resource} has neither protect nor the lock, so pulumi destroy could delete it.",
        "Cause: requireProtect is on, and destroy loads no policy pack.",
        f"Fix: set {language.format_option('protect')} on it.",
        f"Or have the cluster refuse: {_HOW_TO_LOCK}",
    ]


def _not_previewed(notice: notices.NotPreviewed) -> list[str]:
    names = listing(notice.objects, most=3)
    return [
        "This update has skipped its preview, and the pack's own preview has failed. "
        f"So it cannot tell whether {names} would be deleted.",
        *f"Cause: {notice.reason}".splitlines(),
        "Only if this program can never be previewed, do one of these:",
        f"  Have the cluster refuse deletions: {_HOW_TO_LOCK}",
        "  Go ahead unchecked: set unpreviewed-update to advisory in the pack's config.",
    ]


def _unused_approval(notice: notices.UnusedApproval) -> list[str]:
    config_key = quote_for_shell(KEY_PREFIX + notice.approval_id)
    return [
        f"Approval {notice.approval_id} matches no change.",
        "It has served, or the objects that it covered have changed since.",
        f"Remove it: pulumi config rm {config_key}",
    ]


def _misspelt_kind(notice: notices.MisspeltKind) -> list[str]:
    listed = lock.format_kind(notice.listed)
    found = lock.format_kind(notice.found)
    return [
        f"This stack's {notice.found.name} objects are not guarded.",
        f'Cause: guardedKinds has "{listed}". Did you mean "{found}"?',
    ]


def _failure(notice: notices.Failure) -> list[str]:
    if notice.passes:
        opening = (
            "The program has no Kubernetes resource, so it passes. If it had any, their deletion "
            "was not checked."
        )
    elif notice.urn:
        opening = f'k8s-guard cannot check "{name_of(notice.urn)}".'
    else:
        opening = "k8s-guard cannot check this change."
    return [opening, *f"Cause: {notice.reason}".splitlines()]


def _format_resource(resource: Proposed) -> str:
    """Returns the kind and the name in the program, as in `PersistentVolumeClaim "orders"`."""
    kind_name = resource.kind.name if resource.kind else None
    return f'{kind_name} "{name_of(resource.urn)}"'
