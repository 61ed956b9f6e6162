"""An explicit provider that still follows the operator's current context."""

from collections.abc import Mapping

from ..forecast.kubeconfig import is_ambient
from ..forecast.providers import RENDER_TO
from ..model.findings import Level
from ..model.kinds import PROVIDER_TYPE
from ..model.urn import is_default_provider, name_of
from ..model.values import Props
from .policy import Policy, Subject

POLICY = Policy(
    name="no-ambient-cluster",
    description="Kubernetes providers must name their cluster.",
    remediation="Give the provider a context, or a kubeconfig of its own.",
    severity="medium",
    default=Level.ADVISORY,
)


def follows_context(settings: Props, env: Mapping[str, str]) -> bool:
    pinned = settings.get("context") or settings.get(RENDER_TO)
    return not pinned and is_ambient(settings.get("kubeconfig"), env)


def check(subject: Subject, *, allow_existing: bool) -> list[str]:
    new, env = subject.new, subject.run.env
    if new.type != PROVIDER_TYPE or is_default_provider(new.urn):
        return []
    if not follows_context(new.props, env):
        return []
    old = subject.state.match(new) if subject.state else None
    if allow_existing and (subject.state is None or (old and follows_context(old.inputs, env))):
        return []
    return [
        f'Provider "{name_of(new.urn)}" follows whichever kubectl context is current.',
        "Cause: it has no context, and no kubeconfig of its own.",
        'Fix: name the cluster, as in kubernetes.Provider(..., context="production").',
    ]
