"""A Kubernetes resource on the default provider."""

from ..model.causes import LegacyMove, ProviderChanged
from ..model.effects import Effect, Fate
from ..model.urn import is_default_provider, name_of
from .policy import Policy, Subject
from .wording import also_lost

POLICY = Policy(
    name="no-default-provider",
    description="Kubernetes resources must name their provider.",
    remediation="Pass an explicit kubernetes.Provider in the resource's options, or its parent's.",
    severity="high",
)

_WHY = "The default provider talks to whichever cluster the current kubectl context names."
_LOST = (
    "Cause: its provider option is missing or None. "
    "A circular import, or a parent that no longer passes it down, does that silently."
)
_FIX_LOST = "Keep the data: pass the provider again, as in pulumi.ResourceOptions(provider=...)."
_FIX_NEW = "Fix: pass an explicit provider, as in pulumi.ResourceOptions(provider=...)."
_FIX_LEGACY = (
    "Fix: upgrade the Pulumi CLI to 3.151 or later, then pass an explicit provider for the same "
    "cluster. This CLI would delete the object on that move."
)


def explained(subject: Subject) -> list[Effect]:
    """The losses that this policy's message accounts for."""
    return [
        effect
        for effect in subject.effects
        if effect.fate is Fate.REPLACED
        and isinstance(effect.cause, LegacyMove | ProviderChanged)
        and not is_default_provider(effect.cause.old_urn)
    ]


def check(subject: Subject, *, allow_existing: bool) -> list[str]:
    new = subject.new
    if new.kind is None or new.provider is None or not is_default_provider(new.provider.urn):
        return []
    old = subject.state.match(new) if subject.state else None
    label = f'{new.kind.name} "{name_of(new.urn)}"'
    if old and old.provider and not is_default_provider(old.provider_urn):
        first = f'{old.ref} has lost its provider "{name_of(old.provider_urn)}"'
        if not (losses := explained(subject)):
            return [f"{first} and falls to the default one.", _LOST, _WHY, _FIX_LOST]
        first += " and would be deleted by the move to the default one."
        return [first, *also_lost(losses[0].stakes[1:]), _LOST, _FIX_LOST]
    if allow_existing and (old or subject.state is None):
        return []
    fix = _FIX_LEGACY if old and subject.run.legacy_engine else _FIX_NEW
    return [f"{label} is on the default provider.", _WHY, fix]
