"""A Kubernetes resource on the default provider."""

from collections.abc import Iterator

from ..model.causes import LegacyMove, ProviderChanged
from ..model.effects import Fate
from ..model.notices import LostProvider, OnDefaultProvider
from ..model.urn import is_default_provider
from .policy import Policy, Subject


def _check(subject: Subject) -> Iterator[LostProvider | OnDefaultProvider]:
    new = subject.new
    if not (new and new.kind and new.provider and is_default_provider(new.provider.urn)):
        return
    old = subject.old
    if old and old.provider and not is_default_provider(old.provider_urn):
        moves = (e for e in subject.effects if isinstance(e.cause, LegacyMove | ProviderChanged))
        yield LostProvider(old, tuple(e for e in moves if e.fate is Fate.REPLACED))
    elif not (subject.allow_existing and (old or subject.inventory is None)):
        yield OnDefaultProvider(new, trapped=bool(old) and subject.run.legacy_engine)


POLICY = Policy(
    name="no-default-provider",
    description="Kubernetes resources must name their provider.",
    remediation="Pass an explicit kubernetes.Provider in the resource's options, or its parent's.",
    severity="high",
    check=_check,
)
