"""The world of a real run. It only reads, and starts a plugin only when it is first asked."""

import json
import os
import shutil
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from ..model.kinds import Kind, ObjectRef
from ..model.values import Props, reveal
from ..model.world import Answer, Found, Gone, History, Render, Unreadable
from . import helm_history, helm_render
from .cli import PLUGIN_NAME, Cli
from .kubeconfig import Kubeconfigs
from .plugin import Plugin, PluginError, UnavailableError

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


class Live:
    def __init__(self, cli: Cli, guarded: frozenset[Kind], *, reads: bool) -> None:
        self.context = Kubeconfigs(cli.program_folder, os.environ).context
        self._cli = cli
        self._guarded = guarded
        self._reads = reads
        self._plugins: list[Plugin] = []
        self._answers: dict[Hashable, Any] = {}

    def read(self, settings: Props, api_version: str, ref: ObjectRef) -> Answer[Props]:
        return _answer(lambda: self._object(settings, api_version, ref))

    def history(self, settings: Props, release: ObjectRef, revision: int) -> Answer[History]:
        read, kinds = partial(self._object, settings, "v1"), self._guarded
        return _answer(lambda: helm_history.history(read, settings, release, revision, kinds))

    def render(self, settings: Props, release: Props, values: Props) -> Found[Render] | Unreadable:
        try:
            plugin = self._plugin(settings if self._reads else {**settings, **_NO_CLUSTER})
            folder, kinds = self._cli.program_folder, self._guarded
            return Found(helm_render.render(plugin, folder, settings, release, values, kinds))
        except UnavailableError as error:
            return Unreadable(f"{error}")

    def close(self) -> None:
        for plugin in self._plugins:
            plugin.close()

    def _object(self, settings: Props, api_version: str, ref: ObjectRef) -> Props | None:
        if not self._reads:
            raise UnavailableError("liveCluster is off")
        return self._once((_key(settings), ref), lambda: self._read(settings, api_version, ref))

    def _read(self, settings: Props, api_version: str, ref: ObjectRef) -> Props | None:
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
        type_token = f"kubernetes:{module}:{ref.kind.name}"
        try:
            return self._plugin(settings).read(type_token, object_id, inputs)
        except PluginError as error:
            said = str(error).lower()
            reason = next((text for word, text in _REASONS if word in said), None)
            raise UnavailableError(reason or "the cluster is unreachable") from None

    def _plugin(self, settings: Props) -> Plugin:
        return self._once(_key(settings), lambda: self._start(settings))

    def _start(self, settings: Props) -> Plugin:
        on_path = shutil.which(PLUGIN_NAME)
        command = self._cli.provider_command() or (on_path and [on_path])
        if not command:
            raise UnavailableError("the Kubernetes provider plugin was not found")
        self._plugins.append(Plugin(command, self._cli.program_folder, settings))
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


def _answer(ask: Callable[[], T | None]) -> Answer[T]:
    try:
        return Gone() if (found := ask()) is None else Found(found)
    except UnavailableError as error:
        return Unreadable(f"{error}")


def _key(settings: Props) -> str:
    given = {k: v for k, v in settings.items() if k != "version" and not k.startswith("__")}
    return json.dumps(given, sort_keys=True)
