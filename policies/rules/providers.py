"""The checks of `no-default-provider` and `no-ambient-cluster`: a stack must name its cluster."""

from collections.abc import Iterator, Mapping

from ..model.causes import MovedOnOldCli, ProviderChanged
from ..model.effects import Fate
from ..model.kinds import PROVIDER_TYPE, RENDER_TO
from ..model.notices import AmbientProvider, LostProvider, OnDefaultProvider
from ..model.run import ambient_kubeconfigs, provider_env
from ..model.urn import is_default_provider
from ..model.values import Props
from .policy import Subject


def check_default_provider(subject: Subject) -> Iterator[LostProvider | OnDefaultProvider]:
    """Yields a notice for a Kubernetes resource that is on the default provider."""
    old, new = subject.old, subject.new
    if new.kind is None or new.provider is None or not is_default_provider(new.provider.urn):
        return
    if old and old.provider and not is_default_provider(old.provider_urn):
        losses = []
        for effect in subject.effects:
            is_for_the_move = isinstance(effect.cause, MovedOnOldCli | ProviderChanged)
            if is_for_the_move and effect.fate is Fate.REPLACED:
                losses.append(effect)
        yield LostProvider(old, tuple(losses))
        return
    # Without a state, any resource may be an existing one.
    may_exist = old is not None or not subject.has_state
    if not (subject.allow_existing_providers and may_exist):
        is_trapped = old is not None and not subject.run.cli.compares_providers
        yield OnDefaultProvider(new, trapped=is_trapped)


def check_ambient_cluster(subject: Subject) -> Iterator[AmbientProvider]:
    """Yields a notice for an explicit provider that still follows the user's current context."""
    old, new = subject.old, subject.new
    env = subject.run.env
    if new.type != PROVIDER_TYPE or is_default_provider(new.urn):
        return
    if not _follows_current_context(new.props, env):
        return
    did_so_before = old is not None and _follows_current_context(old.inputs, env)
    if not (subject.allow_existing_providers and (did_so_before or not subject.has_state)):
        yield AmbientProvider(new.urn)


def _follows_current_context(provider_config: Props, env: Mapping[str, str]) -> bool:
    """True if a provider reaches whichever cluster the user's own kubeconfig selects.

    Passing `$KUBECONFIG` or `~/.kube/config` does not pin a cluster. The Python SDK even fills in
    the first by itself.
    """
    if provider_config.get("context") or provider_config.get(RENDER_TO):
        return False
    kubeconfig = provider_config.get("kubeconfig")
    if not kubeconfig:
        # `envVarMappings` can give the provider a `KUBECONFIG` of its own.
        return provider_env(provider_config, env).get("KUBECONFIG") == env.get("KUBECONFIG")
    if kubeconfig == env.get("KUBECONFIG") or kubeconfig in ambient_kubeconfigs(env):
        return True
    return isinstance(kubeconfig, str) and kubeconfig.replace("\\", "/").endswith("/.kube/config")
