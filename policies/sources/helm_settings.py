"""Helm's settings as the provider resolves them: its own inputs, then the environment."""

import json
import os
import sys
from pathlib import Path

from ..model.run import provider_env
from ..model.values import Props, map_at, reveal, text_at

# The provider's setting, its variable, and the variable that Helm itself reads.
_PATHS = (
    ("repositoryConfigPath", "PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH", "HELM_REPOSITORY_CONFIG"),
    ("repositoryCache", "PULUMI_K8S_HELM_REPOSITORY_CACHE", "HELM_REPOSITORY_CACHE"),
    ("pluginsPath", "PULUMI_K8S_HELM_PLUGINS_PATH", "HELM_PLUGINS"),
)


def _setting(provider: Props, key: str, variable: str) -> str:
    given = provider.get("helmReleaseSettings") or {}
    settings = map_at(json.loads(given) if isinstance(given, str) else given)
    return reveal(text_at(settings, key)) or provider_env(provider, os.environ).get(variable, "")


def driver(provider: Props) -> str:
    return (_setting(provider, "driver", "PULUMI_K8S_HELM_DRIVER") or "secret").lower()


def environment(provider: Props) -> dict[str, str]:
    """The plugin's template call ignores the provider's settings, and reads only these."""
    found = {helms: _setting(provider, key, variable) for key, variable, helms in _PATHS}
    return {name: value for name, value in found.items() if value}


def repository_cache(provider: Props) -> Path:
    """Where the provider puts each chart that it downloads."""
    env = provider_env(provider, os.environ)
    system = {"darwin": "~/Library/Caches", "win32": env.get("TEMP", "")}
    base = Path(env.get("XDG_CACHE_HOME") or system.get(sys.platform, "~/.cache")).expanduser()
    home = Path(env.get("HELM_CACHE_HOME") or base / "helm")
    return Path(environment(provider).get("HELM_REPOSITORY_CACHE") or home / "repository")
