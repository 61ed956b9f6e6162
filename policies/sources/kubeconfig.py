"""Which cluster entry a provider's settings select. Only the provider says if that replaces it."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

import yaml

from ..model.frozen import dataclass
from ..model.run import ambient_kubeconfigs, provider_env
from ..model.values import Props, Value, get, is_true, list_at, map_at, reveal, text_at
from ..model.world import Context, Found, Unreadable

_TEXT_FIELDS = ("server", "tls-server-name", "certificate-authority", "proxy-url")
_FLAG_FIELDS = ("insecure-skip-tls-verify", "disable-compression")
_CA = "certificate-authority-data"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True, repr=False)
class Kubeconfigs:
    # Where a relative path starts.
    folder: Path
    env: Mapping[str, str]
    _parsed: dict[str, Props] = field(default_factory=dict, init=False)

    def context(self, settings: Props) -> Found[Context] | Unreadable:
        given = settings.get("kubeconfig")
        ambient = ambient_kubeconfigs(provider_env(settings, self.env))
        configs = [*map(self._load, [given] if given else ambient)]
        current = next(filter(None, (config.get("current-context") for config in configs)), None)
        context = _named(configs, "context", settings.get("context") or current)
        cluster = _named(configs, "cluster", settings.get("cluster") or get(context, "cluster"))
        if context is None or cluster is None:
            return Unreadable("the kubeconfig selects no cluster")
        server = text_at(cluster, "server").rstrip("/").removesuffix(":443")
        return Found(Context(server, text_at(context, "namespace"), _with_defaults(cluster)))

    def _load(self, kubeconfig: Value) -> Props:
        """One given as an object, a path, JSON or YAML. Empty if it is none of them."""
        if not isinstance(kubeconfig, str):
            return map_at(kubeconfig)
        if kubeconfig not in self._parsed:
            self._parsed[kubeconfig] = _parse(self.folder, reveal(kubeconfig))
        return self._parsed[kubeconfig]


def _parse(folder: Path, text: str) -> Props:
    source: str | bytes = text
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        source = (folder / Path(text).expanduser()).read_bytes()
    try:
        return map_at(json.loads(source))
    except (ValueError, RecursionError):
        try:
            return map_at(next(yaml.load_all(source, _LOADER), None))
        except (yaml.YAMLError, ValueError, RecursionError):
            return {}


def _with_defaults(cluster: Props) -> Props:
    """So that two entries compare as Go's structs do."""
    extensions = list_at(cluster, "extensions")
    return {
        **{name: text_at(cluster, name) for name in _TEXT_FIELDS},
        **{name: is_true(str(cluster.get(name)).lower()) for name in _FLAG_FIELDS},
        _CA: "".join(text_at(cluster, _CA).split()),
        "extensions": {text_at(entry, "name"): get(entry, "extension") for entry in extensions},
    }


def _named(configs: list[Props], section: str, name: Value) -> Props | None:
    entries = (entry for config in configs for entry in list_at(config, f"{section}s"))
    return next((map_at(e, section) for e in entries if text_at(e, "name") == (name or "")), None)
