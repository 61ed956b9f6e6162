"""An explicit provider that still follows the operator's current context."""

from collections.abc import Iterator, Mapping

from ..model.findings import Level
from ..model.kinds import PROVIDER_TYPE, RENDER_TO
from ..model.notices import AmbientProvider
from ..model.run import ambient_kubeconfigs, provider_env
from ..model.urn import is_default_provider
from ..model.values import Props
from .policy import Policy, Subject


def _follows_context(settings: Props, env: Mapping[str, str]) -> bool:
    """The operator's own file is no pin. The Python SDK fills in `$KUBECONFIG` by itself."""
    given = settings.get("kubeconfig")
    if not given and provider_env(settings, env).get("KUBECONFIG") != env.get("KUBECONFIG"):
        return False
    own = given in (None, "", env.get("KUBECONFIG"), *ambient_kubeconfigs(env))
    at_home = isinstance(given, str) and given.replace("\\", "/").endswith("/.kube/config")
    return (own or at_home) and not (settings.get("context") or settings.get(RENDER_TO))


def _check(subject: Subject) -> Iterator[AmbientProvider]:
    new, env = subject.new, subject.run.env
    if new and new.type == PROVIDER_TYPE and not is_default_provider(new.urn):
        old = subject.old
        existing = subject.inventory is None or (old and _follows_context(old.inputs, env))
        if _follows_context(new.props, env) and not (subject.allow_existing and existing):
            yield AmbientProvider(new.urn)


POLICY = Policy(
    name="no-ambient-cluster",
    description="Kubernetes providers must name their cluster.",
    remediation="Give the provider a context, or a kubeconfig of its own.",
    severity="medium",
    default=Level.ADVISORY,
    check=_check,
)
