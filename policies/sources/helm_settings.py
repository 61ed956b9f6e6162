"""Helm's settings as the provider resolves them: its own inputs, then the environment."""

import json
import os
import sys
from pathlib import Path

from ..model.run import provider_env
from ..model.values import Props, map_at, reveal, text_at

_KEY = "helmReleaseSettings"


def _given(provider: Props) -> Props:
    given = provider.get(_KEY) or {}
    return map_at(json.loads(given) if isinstance(given, str) else given)


def _setting(provider: Props, key: str, variable: str) -> str:
    return reveal(text_at(_given(provider), key)) or provider_env(provider, os.environ).get(
        variable, ""
    )


def driver(provider: Props) -> str:
    return (_setting(provider, "driver", "PULUMI_K8S_HELM_DRIVER") or "secret").lower()


def with_cache(provider: Props, folder: Path) -> Props:
    return {**provider, _KEY: {**_given(provider), "repositoryCache": str(folder)}}


def repository_cache(provider: Props) -> Path:
    """Where the provider finds the index of each repository that has a local name."""
    env = provider_env(provider, os.environ)
    system = {"darwin": "~/Library/Caches", "win32": env.get("TEMP", "")}
    base = Path(env.get("XDG_CACHE_HOME") or system.get(sys.platform, "~/.cache")).expanduser()
    home = Path(env.get("HELM_CACHE_HOME") or base / "helm")
    given = _setting(provider, "repositoryCache", "PULUMI_K8S_HELM_REPOSITORY_CACHE")
    return Path(given or home / "repository")
