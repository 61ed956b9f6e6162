"""Which cluster entry a provider's settings select, read as the provider reads it."""

import json
import os
from collections.abc import Mapping

import yaml

from ..model.probe import Probe
from ..model.values import Props, Value, get, is_true, list_at, map_at, reveal, text_at

_TEXT_FIELDS = ("server", "tls-server-name", "certificate-authority", "proxy-url")
_FLAG_FIELDS = ("insecure-skip-tls-verify", "disable-compression")
_HOME_CONFIG = "~/.kube/config"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load(kubeconfig: Value, probe: Probe) -> Props:
    """A kubeconfig given as an object, a path, JSON or YAML. Empty if it is none of them."""
    if not isinstance(kubeconfig, str):
        return map_at(kubeconfig)
    text = reveal(kubeconfig)
    content = probe.file(text)
    source = text if content is None else content
    try:
        return map_at(json.loads(source))
    except (ValueError, RecursionError):
        try:
            return map_at(yaml.load(source, _LOADER))
        except (yaml.YAMLError, ValueError, RecursionError):
            return {}


def active_cluster(config: Props, provider: Props) -> Props | None:
    """The selected entry, with defaults filled in so that two entries compare as Go's structs."""
    context = _named(config, "context", provider.get("context", config.get("current-context")))
    if context is None:
        return None
    cluster = _named(config, "cluster", provider.get("cluster", context.get("cluster")))
    if cluster is None:
        return None
    return {
        **{name: text_at(cluster, name) for name in _TEXT_FIELDS},
        **{name: is_true(str(cluster.get(name)).lower()) for name in _FLAG_FIELDS},
        "certificate-authority-data": "".join(
            text_at(cluster, "certificate-authority-data").split()
        ),
        "extensions": {
            text_at(entry, "name"): get(entry, "extension")
            for entry in list_at(cluster, "extensions")
        },
    }


def _named(config: Props, section: str, name: Value) -> Props | None:
    entries = list_at(config, f"{section}s")
    return next((map_at(e, section) for e in entries if text_at(e, "name") == (name or "")), None)


def _ambient_paths(env: Mapping[str, str]) -> list[str]:
    return [path for path in env.get("KUBECONFIG", "").split(os.pathsep) if path] or [_HOME_CONFIG]


def is_ambient(kubeconfig: Value, env: Mapping[str, str]) -> bool:
    """Whether it is the operator's own file. The Python SDK fills in `$KUBECONFIG` by itself."""
    if not isinstance(kubeconfig, str):
        return kubeconfig is None
    own = ["", env.get("KUBECONFIG"), *_ambient_paths(env), _HOME_CONFIG]
    return kubeconfig in own or kubeconfig.replace("\\", "/").endswith("/.kube/config")


def _merged(provider: Props, probe: Probe, env: Mapping[str, str]) -> Props:
    given = provider.get("kubeconfig")
    configs = [load(source, probe) for source in ([given] if given else _ambient_paths(env))]
    return {
        "current-context": next(filter(None, (c.get("current-context") for c in configs)), None),
        "contexts": [entry for c in configs for entry in list_at(c, "contexts")],
        "clusters": [entry for c in configs for entry in list_at(c, "clusters")],
    }


def default_namespace(provider: Props, probe: Probe, env: Mapping[str, str]) -> str:
    config = _merged(provider, probe, env)
    context = _named(config, "context", provider.get("context") or config["current-context"])
    return text_at(provider, "namespace") or text_at(context, "namespace") or "default"


def server_of(provider: Props, probe: Probe, env: Mapping[str, str]) -> str | None:
    """The address that the provider talks to, if it can be told."""
    given = {key: value for key, value in provider.items() if value}
    cluster = active_cluster(_merged(provider, probe, env), given)
    return text_at(cluster, "server").rstrip("/").removesuffix(":443") or None
