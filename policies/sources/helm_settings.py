"""Helm's settings as the provider resolves them: from the provider config, then the environment.

The provider: `Configure` in provider.go.
"""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..model.run import provider_env
from ..model.values import Props, map_at, plain_text, text_at

_KEY = "helmReleaseSettings"


def driver(provider_config: Props) -> str:
    """Returns Helm's storage driver, which says where it keeps the records of its releases."""
    name = _resolve(provider_config, "driver", "PULUMI_K8S_HELM_DRIVER")
    return name.lower() or "secret"


def with_cache(provider_config: Props, folder: Path) -> Props:
    """Returns a provider config under which Helm downloads charts into `folder`."""
    release_settings = {**_release_settings(provider_config), "repositoryCache": str(folder)}
    return {**provider_config, _KEY: release_settings}


def repository_cache(provider_config: Props) -> Path:
    """Returns the folder in which the provider finds the index of each named repository."""
    configured = _resolve(provider_config, "repositoryCache", "PULUMI_K8S_HELM_REPOSITORY_CACHE")
    if configured:
        return Path(configured)
    env = provider_env(provider_config, os.environ)
    if env.get("HELM_CACHE_HOME"):
        return Path(env["HELM_CACHE_HOME"], "repository")
    return Path(_user_cache(env)).expanduser() / "helm" / "repository"


def _user_cache(env: Mapping[str, str]) -> str:
    if env.get("XDG_CACHE_HOME"):
        return env["XDG_CACHE_HOME"]
    by_platform = {"darwin": "~/Library/Caches", "win32": env.get("TEMP", "")}
    return by_platform.get(sys.platform, "~/.cache")


def _resolve(provider_config: Props, key: str, variable: str) -> str:
    """Returns `key` of `helmReleaseSettings`, or else the environment's `variable`."""
    configured = plain_text(text_at(_release_settings(provider_config), key))
    if configured:
        return configured
    return provider_env(provider_config, os.environ).get(variable, "")


def _release_settings(provider_config: Props) -> Props:
    """Returns the provider's `helmReleaseSettings`, which may be an object or a JSON string."""
    value = provider_config.get(_KEY) or {}
    if isinstance(value, str):
        value = json.loads(value)
    return map_at(value)
