"""What the CLI was asked to do."""

import os
import re
from collections.abc import Mapping
from dataclasses import field

from .frozen import dataclass
from .values import Props, map_at

# With this variable set, a preview takes a changed resource's inputs for its outputs, and does not
# ask the provider for a dry run. Pulumi: `Create` and `Update` in provider_plugin.go.
NO_DRY_RUNS = "PULUMI_DISABLE_PROVIDER_PREVIEW"


@dataclass(frozen=True)
class Run:
    env: Mapping[str, str] = field(repr=False)
    preview: bool = True
    # False where a preview asks no provider to try its step. See `NO_DRY_RUNS`.
    dry_runs: bool = True
    refresh: bool = False
    ignore_protect: bool = False
    replace: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    target_dependents: bool = False
    excludes: tuple[str, ...] = ()
    exclude_dependents: bool = False
    # Before CLI 3.151 the engine replaces whatever moves to or from an explicit provider.
    legacy_engine: bool = False
    # There is no cluster to ask, and the caller says so once for all objects.
    offline: bool = False
    # As Pulumi.yaml names it.
    runtime: str = "python"

    @property
    def partial(self) -> bool:
        return bool(self.targets or self.excludes)


def provider_env(settings: Props, env: Mapping[str, str]) -> Mapping[str, str]:
    """The environment that the engine starts a provider in, with its `envVarMappings`."""
    mappings = map_at(settings, "__internal", "envVarMappings")
    return {**env, **{seen: env[given] for given, seen in mappings.items() if given in env}}


def ambient_kubeconfigs(env: Mapping[str, str]) -> list[str]:
    return [*filter(None, env.get("KUBECONFIG", "").split(os.pathsep))] or ["~/.kube/config"]


def is_before(cli_version: str, minor: int) -> bool:
    return tuple(map(int, re.findall(r"\d+", cli_version)[:2])) < (3, minor)


def is_legacy(cli_version: str) -> bool:
    return is_before(cli_version, 151)
