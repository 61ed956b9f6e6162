"""Finds the cluster that a provider config selects in its kubeconfig.

Whether a change of cluster replaces the provider is not decided here: the plugin is asked.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ..model.answers import Context, Found, Unreadable
from ..model.run import ambient_kubeconfigs, provider_env
from ..model.values import (
    Props,
    Secret,
    Value,
    get,
    is_true,
    leaves,
    list_at,
    map_at,
    plain_text,
    text_at,
)
from . import yaml_text

_TEXT_FIELDS = ("server", "tls-server-name", "certificate-authority", "proxy-url")
_FLAG_FIELDS = ("insecure-skip-tls-verify", "disable-compression")
_CA_DATA = "certificate-authority-data"


@dataclass(frozen=True, repr=False)
class Kubeconfigs:
    """Reads kubeconfigs, and parses each of them only once."""

    # A relative path starts in this folder.
    folder: Path
    env: Mapping[str, str]
    _parsed: dict[str, Props] = field(default_factory=dict, init=False)

    def context(self, provider_config: Props) -> Found[Context] | Unreadable:
        """Returns the cluster and the namespace that a provider uses.

        They come from its `kubeconfig`, or else from `$KUBECONFIG` or `~/.kube/config`.
        Its `context` and `cluster` inputs override the kubeconfig's current context.
        """
        ambient_paths = ambient_kubeconfigs(provider_env(provider_config, self.env))
        if provider_config.get("kubeconfig"):
            kubeconfigs = [self._load(provider_config["kubeconfig"])]
        else:
            kubeconfigs = [self._load(path) for path in ambient_paths]

        current_context = _current_context(kubeconfigs)
        context_name = provider_config.get("context") or current_context
        context = _find_named(kubeconfigs, "context", context_name)
        cluster_name = provider_config.get("cluster") or get(context, "cluster")
        cluster = _find_named(kubeconfigs, "cluster", cluster_name)
        if context is None or cluster is None:
            return Unreadable("the kubeconfig selects no cluster")
        return Found(
            Context(
                server=text_at(cluster, "server").rstrip("/").removesuffix(":443"),
                namespace=text_at(context, "namespace"),
                cluster=_with_defaults(cluster),
                kubectl_flags=self._kubectl_flags(
                    provider_config, f"{current_context}", ambient_paths
                ),
            )
        )

    def _kubectl_flags(
        self, provider_config: Props, current_context: str, ambient_paths: list[str]
    ) -> tuple[str, ...]:
        """Returns the flags that point kubectl at the same cluster. They have no secret."""
        kubeconfig = provider_config.get("kubeconfig")
        is_own = bool(kubeconfig) and kubeconfig not in ambient_paths
        has_secret = any(isinstance(leaf, Secret) for leaf in leaves(kubeconfig))
        may_quote = is_own and not has_secret
        flags = []
        if may_quote and isinstance(kubeconfig, str):
            file = file_named(self.folder, kubeconfig)
            if file:
                flags += ["--kubeconfig", os.path.normpath(file)]
        if provider_config.get("context"):
            flags += ["--context", f"{provider_config['context']}"]
        elif may_quote and current_context:
            flags += ["--context", current_context]
        if provider_config.get("cluster"):
            flags += ["--cluster", f"{provider_config['cluster']}"]
        return tuple(flags)

    def _load(self, kubeconfig: Value) -> Props:
        """Returns a kubeconfig that is an object, a path, JSON or YAML. Anything else gives {}."""
        if not isinstance(kubeconfig, str):
            return map_at(kubeconfig)
        if kubeconfig not in self._parsed:
            self._parsed[kubeconfig] = _parse(self.folder, plain_text(kubeconfig))
        return self._parsed[kubeconfig]


def _parse(folder: Path, text: str) -> Props:
    """Parses the file that `text` names, or else `text` itself. kubectl reads JSON as YAML too."""
    file = file_named(folder, text)
    try:
        data = file.read_bytes() if file else text.encode()
        return map_at(yaml_text.load_first(data))
    except (OSError, yaml.YAMLError, ValueError):
        return {}


def file_named(folder: Path, text: str) -> Path | None:
    path = folder / os.path.expanduser(text)
    return path if os.path.isfile(path) else None


def _with_defaults(cluster: Props) -> Props:
    """Returns a cluster with every field filled in, so that two compare as Go's structs do.

    Kubernetes: `Cluster` in client-go's clientcmd/api/types.go.
    """
    fields: dict[str, Value] = {}
    for name in _TEXT_FIELDS:
        fields[name] = text_at(cluster, name)
    for name in _FLAG_FIELDS:
        fields[name] = is_true(cluster.get(name))
    fields[_CA_DATA] = "".join(text_at(cluster, _CA_DATA).split())
    fields["extensions"] = {
        text_at(item, "name"): get(item, "extension") for item in list_at(cluster, "extensions")
    }
    return fields


def _current_context(kubeconfigs: list[Props]) -> Value:
    """Returns the first `current-context` that any of the kubeconfigs sets, or an empty string."""
    for kubeconfig in kubeconfigs:
        if kubeconfig.get("current-context"):
            return kubeconfig["current-context"]
    return ""


def _find_named(kubeconfigs: list[Props], section: str, name: Value) -> Props | None:
    """Returns the first context or cluster of that name. `section` is "context" or "cluster"."""
    for kubeconfig in kubeconfigs:
        for item in list_at(kubeconfig, f"{section}s"):
            if text_at(item, "name") == (name or ""):
                return map_at(item, section)
    return None
