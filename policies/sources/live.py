"""Answers the forecast's questions in a real run, through copies of the provider plugin.

It only reads, and it starts a plugin only at the first question that needs one. The `Sources`
protocol in `model/answers.py` says what each question means.
"""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ..model.answers import Answer, Diff, Found, Gone, History, Render, RenderRequest, Unreadable
from ..model.errors import GuardError
from ..model.kinds import RELEASE, Kind, ObjectRef
from ..model.resources import Entry, State
from ..model.values import Props, get, has_encrypted, has_unknown, text_at
from . import helm_history, namespace_contents, questions, yaml_text
from .cli import Cli
from .cluster_reader import ClusterReader
from .export import StackName, export
from .helm_render import Renderer
from .kubeconfig import Kubeconfigs
from .manifests import Decoder
from .memo import Memo
from .plugin import NotInstalledError, Plugin, UnavailableError
from .read_ahead import UnjudgedEntries

T = TypeVar("T")

# This provider config has no cluster in it. It is for a plugin that must not or cannot reach one.
_NO_CLUSTER = {
    "kubeconfig": '{"apiVersion": "v1", "kind": "Config"}',
    "context": None,
    "cluster": None,
}


class Live:
    def __init__(
        self, cli: Cli, stack: StackName, guarded: frozenset[Kind], *, reads: bool
    ) -> None:
        """`reads` is the `liveCluster` setting."""
        self.context = Kubeconfigs(cli.project.program_folder, os.environ).context
        self._cli = cli
        self._stack = stack
        self._guarded = guarded
        self._may_read = reads
        self._unjudged = UnjudgedEntries(State(), guarded)
        self._plugins = Memo[Plugin]()
        self._readers: dict[str, ClusterReader] = {}
        self._histories = Memo[History | None]()
        # `forget` keeps these, since the engine refreshes only once, before its first step.
        self._refreshed = Memo[Props | None]()

    def read(self, provider_config: Props, api_version: str, ref: ObjectRef) -> Answer[Props]:
        return _found_or_gone(lambda: self._reader(provider_config).read(api_version, ref))

    def peek(self, provider_config: Props, api_version: str, ref: ObjectRef) -> Props | None:
        try:
            return self._reader(provider_config).peek(api_version, ref)
        except UnavailableError:
            return None

    def list_objects(
        self, provider_config: Props, api_version: str, kind: str, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        try:
            return Found(self._reader(provider_config).list_objects(api_version, kind, namespace))
        except UnavailableError as error:
            return error.answer

    def list_namespace(
        self, provider_config: Props, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        try:
            plugin = self._plugin_with_cluster(provider_config)
            return Found(namespace_contents.list_all(plugin, namespace))
        except UnavailableError as error:
            return error.answer

    def parse_yaml(self, text: str) -> Props | None:
        return yaml_text.load_map(text)

    def diff(
        self, provider_config: Props, old: Entry, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff] | Unreadable:
        try:
            return Found(questions.diff(self._plugin(provider_config), old, inputs, ignored))
        except UnavailableError as error:
            return error.answer

    def refresh(self, provider_config: Props, old: Entry) -> Answer[Props]:
        return _found_or_gone(lambda: self._refreshed_outputs(provider_config, old))

    def state(self) -> Found[State] | Unreadable:
        try:
            return Found(export(self._cli, self._stack, self._guarded, secrets=False))
        except GuardError:
            return Unreadable("the state could not be exported again")

    def history(self, provider_config: Props, release: ObjectRef) -> Answer[History]:
        key = (_key_of(provider_config), release)
        read_history = partial(self._read_history, provider_config, release)
        return _found_or_gone(lambda: self._histories.get(key, read_history))

    def render(self, provider_config: Props, order: RenderRequest) -> Found[Render] | Unreadable:
        try:
            renderer = Renderer(
                self._plugin(provider_config),
                self._cli.project.program_folder,
                provider_config,
                self._decoder(provider_config),
                order,
            )
            return Found(renderer.render(reads=self._may_read))
        except UnavailableError as error:
            return error.answer

    def read_ahead_among(self, unjudged: UnjudgedEntries) -> None:
        """Drops what was read so far, and lets later reads fetch the objects of `unjudged` too."""
        self.forget()
        self._unjudged = unjudged

    def forget(self) -> None:
        """Drops what was read of the cluster, which an update changes as it goes."""
        self._readers = {}
        self._histories = Memo()

    def close(self) -> None:
        for plugin in self._plugins.answers.values():
            plugin.close()

    def _refreshed_outputs(self, provider_config: Props, old: Entry) -> Props | None:
        if old.kind == RELEASE:
            plugin = self._plugin_with_cluster(provider_config)
            return questions.read_release(plugin, old.ref, old.outputs)
        api_version = text_at(old.outputs, "apiVersion")
        key = (_key_of(provider_config), api_version, old.ref)
        return self._refreshed.get(
            key, lambda: self._reader(provider_config).read(api_version, old.ref)
        )

    def _read_history(self, provider_config: Props, release: ObjectRef) -> History | None:
        """Returns Helm's records of a release, or None if Helm has no such release."""
        latest = questions.read_release(self._plugin_with_cluster(provider_config), release, {})
        if latest is None:
            return None
        read_record = partial(self._reader(provider_config).read, "v1")
        revision = int(get(latest, "status", "revision"))
        decoder = self._decoder(provider_config)
        return helm_history.history(read_record, provider_config, release, revision, decoder)

    def _decoder(self, provider_config: Props) -> Decoder:
        return Decoder(partial(questions.decode, self._plugin(provider_config)), self._guarded)

    def _reader(self, provider_config: Props) -> ClusterReader:
        key = _key_of(provider_config)
        if key not in self._readers:
            plugin = self._plugin_with_cluster(provider_config)
            self._readers[key] = ClusterReader(plugin, self._unjudged)
        return self._readers[key]

    def _plugin_with_cluster(self, provider_config: Props) -> Plugin:
        if not self._may_read:
            raise UnavailableError("liveCluster is off", is_fault=False)
        return self._plugin(provider_config)

    def _plugin(self, provider_config: Props) -> Plugin:
        """Returns the plugin for a provider config, and starts it the first time.

        With `liveCluster` off, or while a part of the config is unknown or encrypted, the plugin
        gets no cluster. `Diff` does not need one.
        """
        usable = {}
        for key, value in provider_config.items():
            if not (has_unknown(value) or has_encrypted(value)):
                usable[key] = value
        if len(usable) < len(provider_config) or not self._may_read:
            usable.update(_NO_CLUSTER)
        return self._plugins.get(_key_of(usable), lambda: self._start(usable))

    def _start(self, provider_config: Props) -> Plugin:
        command = self._cli.provider_command(text_at(provider_config, "version"))
        if not command:
            raise NotInstalledError("the Kubernetes provider plugin was not found")
        return Plugin(command, self._cli.project.program_folder, provider_config)


def _found_or_gone(ask: Callable[[], T | None]) -> Answer[T]:
    """Returns the result of `ask` as an answer, in which None becomes `Gone`."""
    try:
        value = ask()
    except UnavailableError as error:
        return error.answer
    if value is None:
        return Gone()
    return Found(value)


def _key_of(provider_config: Props) -> str:
    """Returns a text that is equal for provider configs which give the same plugin."""
    sent = {key: value for key, value in provider_config.items() if not key.startswith("__")}
    env_mappings = get(provider_config, "__internal", "envVarMappings")
    return json.dumps([sent, env_mappings], sort_keys=True)
