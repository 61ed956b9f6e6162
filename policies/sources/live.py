"""The world of a real run. It only reads, and starts a plugin only when it is first asked."""

import json
import os
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from ..model.errors import GuardError
from ..model.kinds import RELEASE, Kind, ObjectRef, manifest_ref
from ..model.resources import Deployed, State
from ..model.values import SEALED, UNKNOWN, Props, get, holds, text_at
from ..model.world import Answer, Diff, Found, Gone, History, Order, Render, Unreadable
from . import helm_history, lists, questions
from .cli import Cli
from .export import StackName, export
from .kubeconfig import Kubeconfigs
from .manifests import Decoder
from .plugin import Plugin, UnavailableError

T = TypeVar("T")

# A kubeconfig with no cluster in it, for a plugin that must not or cannot reach one.
_NO_CLUSTER = {
    "kubeconfig": '{"apiVersion": "v1", "kind": "Config"}',
    "context": None,
    "cluster": None,
}


class Live:
    def __init__(
        self, cli: Cli, stack: StackName, guarded: frozenset[Kind], *, reads: bool
    ) -> None:
        self.context = Kubeconfigs(cli.project.program_folder, os.environ).context
        self._cli = cli
        self._stack = stack
        self._guarded = guarded
        self._reads = reads
        self._plugins: dict[Hashable, Any] = {}
        self._answers: dict[Hashable, Any] = {}
        # These last for the run: a list is the dearest call for the API server.
        self._lists: dict[Hashable, Any] = {}
        # So do these: the engine refreshes before its first step, and a Patch comes after one.
        self._refreshed: dict[Hashable, Any] = {}

    def read(self, settings: Props, api_version: str, ref: ObjectRef) -> Answer[Props]:
        return _answer(lambda: self._object(settings, api_version, ref))

    def items(
        self, settings: Props, api_version: str, kind: str, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        key = (_key(settings), api_version.rpartition("/")[0], kind)
        if isinstance(everywhere := self._lists.get((*key, "")), tuple) and namespace:
            places = ("", namespace)
            return Found(tuple(o for o in everywhere if manifest_ref(o).namespace in places))

        def ask() -> tuple[Props, ...]:
            return lists.items(self._reader(settings), api_version, kind, namespace)

        return _found(lambda: _once(self._lists, (*key, namespace), ask))

    def diff(
        self, settings: Props, old: Deployed, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff] | Unreadable:
        return _found(lambda: questions.diff(self._plugin(settings), old, inputs, ignored))

    def refresh(self, settings: Props, old: Deployed) -> Answer[Props]:
        if old.kind == RELEASE:
            return _answer(lambda: self._release(settings, old.ref, old.outputs))
        api_version = text_at(old.outputs, "apiVersion")
        ask = partial(self._object, settings, api_version, old.ref)
        return _answer(lambda: _once(self._refreshed, (_key(settings), api_version, old.ref), ask))

    def state(self) -> Found[State] | Unreadable:
        try:
            return Found(export(self._cli, self._stack, self._guarded, secrets=False))
        except GuardError:
            return Unreadable("the state could not be exported again")

    def history(self, settings: Props, release: ObjectRef) -> Answer[History]:
        def ask() -> History | None:
            if (latest := self._release(settings, release, {})) is None:
                return None
            read, number = partial(self._object, settings, "v1"), get(latest, "status", "revision")
            return helm_history.history(
                read, settings, release, int(number), self._decoder(settings)
            )

        return _answer(lambda: _once(self._answers, (_key(settings), release), ask))

    def render(self, settings: Props, order: Order) -> Found[Render] | Unreadable:
        from .helm_render import Renderer

        def ask() -> Render:
            given = (self._cli.project.program_folder, settings, self._decoder(settings), order)
            return Renderer(self._plugin(settings), *given).render(reads=self._reads)

        return _found(ask)

    def forget(self) -> None:
        """Of the cluster, which an update changes as it goes."""
        self._answers.clear()

    def close(self) -> None:
        for plugin in self._plugins.values():
            if isinstance(plugin, Plugin):
                plugin.close()

    def _object(self, settings: Props, api_version: str, ref: ObjectRef) -> Props | None:
        ask = partial(questions.read_object, self._reader(settings), api_version, ref)
        return _once(self._answers, (_key(settings), api_version, ref), ask)

    def _release(self, settings: Props, ref: ObjectRef, outputs: Props) -> Props | None:
        return questions.read_release(self._reader(settings), ref, outputs)

    def _decoder(self, settings: Props) -> Decoder:
        return Decoder(partial(questions.decode, self._plugin(settings)), self._guarded)

    def _reader(self, settings: Props) -> Plugin:
        if not self._reads:
            raise UnavailableError("liveCluster is off")
        return self._plugin(settings)

    def _plugin(self, settings: Props) -> Plugin:
        usable = {k: v for k, v in settings.items() if not (holds(v, UNKNOWN) or holds(v, SEALED))}
        if len(usable) < len(settings) or not self._reads:
            usable |= _NO_CLUSTER
        return _once(self._plugins, _key(usable), lambda: self._start(usable))

    def _start(self, settings: Props) -> Plugin:
        if not (command := self._cli.provider_command(text_at(settings, "version"))):
            raise _NotInstalledError("the Kubernetes provider plugin was not found")
        return Plugin(command, self._cli.project.program_folder, settings)


class _NotInstalledError(UnavailableError):
    """The CLI may yet download it."""


def _once(answers: dict[Hashable, Any], key: Hashable, ask: Callable[[], T]) -> T:
    """Failures that will last are remembered too."""
    if key not in answers:
        try:
            answers[key] = ask()
        except _NotInstalledError:
            raise
        except UnavailableError as error:
            answers[key] = error
    answer: T | UnavailableError = answers[key]
    if isinstance(answer, UnavailableError):
        raise answer
    return answer


def _found(ask: Callable[[], T]) -> Found[T] | Unreadable:
    try:
        return Found(ask())
    except UnavailableError as error:
        return Unreadable(f"{error}")


def _answer(ask: Callable[[], T | None]) -> Answer[T]:
    match _found(ask):
        case Found(value):
            return Gone() if value is None else Found(value)
        case Unreadable() as failure:
            return failure


def _key(settings: Props) -> str:
    given = {key: value for key, value in settings.items() if not key.startswith("__")}
    return json.dumps([given, get(settings, "__internal", "envVarMappings")], sort_keys=True)
