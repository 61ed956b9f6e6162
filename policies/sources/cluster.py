"""The probe of a real run. It only reads, and starts a plugin only when it is first asked."""

import json
import shutil
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ..model.errors import UnavailableError
from ..model.kinds import Kind, ObjectRef
from ..model.probe import History, Render
from ..model.values import Props, reveal
from . import helm_history, helm_render
from .engine import PLUGIN_NAME, Engine
from .offline import read_file
from .plugin import Plugin, PluginError

T = TypeVar("T")

# A kubeconfig with no cluster in it, for rendering where the pack must not reach one.
_NO_CLUSTER = {
    "kubeconfig": '{"apiVersion": "v1", "kind": "Config"}',
    "context": None,
    "cluster": None,
}
_REASONS = (
    ("forbidden", "the cluster refused the read"),
    ("unauthorized", "the cluster refused the credentials"),
    ("provide credentials", "the cluster refused the credentials"),
)


class Cluster:
    def __init__(self, engine: Engine, guarded: frozenset[Kind], *, live: bool) -> None:
        self._engine = engine
        self._guarded = guarded
        self._live = live
        self._plugins: list[Plugin] = []
        self._answers: dict[Hashable, Any] = {}

    def file(self, path: str) -> bytes | None:
        return read_file(self._engine.program_folder, path)

    def read(self, provider: Props, api_version: str, ref: ObjectRef) -> Props | None:
        if not self._live:
            raise UnavailableError("liveCluster is off")
        return self._once((_key(provider), ref), lambda: self._read(provider, api_version, ref))

    def history(self, provider: Props, release: ObjectRef, revision: int) -> History | None:
        def read(ref: ObjectRef) -> Props | None:
            return self.read(provider, "v1", ref)

        return helm_history.history(read, provider, release, revision, self._guarded)

    def render(self, provider: Props, release: Props, values: Props) -> Render:
        plugin = self._plugin(provider if self._live else {**provider, **_NO_CLUSTER})
        folder = self._engine.program_folder
        return helm_render.render(plugin, folder, provider, release, values, self._guarded)

    def close(self) -> None:
        for plugin in self._plugins:
            plugin.close()

    def _read(self, provider: Props, api_version: str, ref: ObjectRef) -> Props | None:
        name, namespace = reveal(ref.name), reveal(ref.namespace)
        # Without this annotation the plugin waits for a claim to be bound.
        metadata = {"name": name, "annotations": {"pulumi.com/skipAwait": "true"}}
        inputs = {
            "apiVersion": api_version,
            "kind": ref.kind.name,
            "metadata": {**metadata, "namespace": namespace} if namespace else metadata,
        }
        module = api_version if "/" in api_version else f"core/{api_version}"
        object_id = f"{namespace}/{name}" if namespace else name
        try:
            return self._plugin(provider).read(
                f"kubernetes:{module}:{ref.kind.name}", object_id, inputs
            )
        except PluginError as error:
            said = str(error).lower()
            reason = next((text for word, text in _REASONS if word in said), None)
            raise UnavailableError(reason or "the cluster is unreachable") from None

    def _plugin(self, provider: Props) -> Plugin:
        return self._once(_key(provider), lambda: self._start(provider))

    def _start(self, provider: Props) -> Plugin:
        on_path = shutil.which(PLUGIN_NAME)
        command = self._engine.provider_command() or (on_path and [on_path])
        if not command:
            raise UnavailableError("the Kubernetes provider plugin was not found")
        self._plugins.append(Plugin(command, self._engine.program_folder, provider))
        return self._plugins[-1]

    def _once(self, key: Hashable, ask: Callable[[], T]) -> T:
        """Failures are remembered too."""
        if key not in self._answers:
            try:
                self._answers[key] = ask()
            except UnavailableError as error:
                self._answers[key] = error
        answer: T | UnavailableError = self._answers[key]
        if isinstance(answer, UnavailableError):
            raise answer
        return answer


def _key(provider: Props) -> str:
    settings = {k: v for k, v in provider.items() if k != "version" and not k.startswith("__")}
    return json.dumps(settings, sort_keys=True)
