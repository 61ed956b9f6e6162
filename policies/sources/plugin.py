"""A second copy of the stack's Kubernetes provider plugin, which the pack starts to ask it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as DeadlineError
from functools import cache
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message
from pulumi.runtime.proto import provider_pb2

from ..model.kinds import PROVIDER_TYPE
from ..model.run import provider_env
from ..model.values import Props, reveal
from . import helm_settings, leash, structs
from .commands import deadline
from .sink import UNLIMITED, Sink, urn_for

# With either on, an unreachable cluster would pass for an empty or an unchanged one.
_FORCED = {"deleteUnreachable": "false", "skipUpdateUnreachable": "false"}


class UnavailableError(Exception):
    """The cluster or a chart could not be read. The text is a clause for the user."""


class PluginError(Exception):
    """The plugin answered with an error. Its text may quote a secret, so it is never shown."""


class Plugin:
    def __init__(self, command: Sequence[str], cwd: Path, settings: Props) -> None:
        self._broken = ""
        self._sink = Sink()
        # It holds charts and the plugin's copy of the kubeconfig. Only its owner can enter it.
        self.scratch = Path(tempfile.mkdtemp(prefix="k8s-guard-"))
        self.downloads = self.scratch / "downloads"
        self._unconfigured: Props | None = helm_settings.with_cache(settings, self.downloads)
        # Helm's own variables would send a render to another cluster than a Release goes to.
        given = provider_env(settings, os.environ).items()
        env = {name: value for name, value in given if not name.startswith("HELM_KUBE")}
        env |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.scratch))
        self._process = leash.start(
            [*command, self._sink.address], str(cwd), env, str(self.scratch), subprocess.DEVNULL
        )
        self._channel = grpc.insecure_channel(f"127.0.0.1:{self._port()}", UNLIMITED)

    def _port(self) -> int:
        assert self._process.stdout
        with ThreadPoolExecutor(1) as pool:
            try:
                return int(pool.submit(self._process.stdout.readline).result(deadline()))
            except (DeadlineError, ValueError):
                raise self._give_up("the Kubernetes provider plugin did not start") from None

    def _configure(self) -> None:
        settings, self._unconfigured = self._unconfigured, None
        if settings is None:
            return
        variables = {
            f"kubernetes:config:{key}": reveal(v) if isinstance(v, str) else json.dumps(v)
            for key, v in {**settings, **_FORCED}.items()
            if v is not None and not key.startswith("__")
        }
        try:
            self._send("Configure", provider_pb2.ConfigureRequest(variables=variables))
        except PluginError:
            raise self._give_up("the Kubernetes provider plugin refused its settings") from None

    def read(self, type_token: str, object_id: str, **sides: Props) -> Props | None:
        """`sides` are the request's `inputs` and `properties`."""
        request = _shallow("ReadRequest")(id=object_id, urn=urn_for(type_token), **_encoded(sides))
        response = _shallow("ReadResponse").FromString(self._call("Read", request))
        return structs.decode(response.properties) if response.id else None

    def diff(
        self, type_token: str, object_id: str, ignored: Sequence[str], **sides: Props
    ) -> provider_pb2.DiffResponse:
        """`sides` are the request's `olds`, `old_inputs` and `news`."""
        urn, encoded = urn_for(type_token), _encoded(sides)
        request = _shallow("DiffRequest")(id=object_id, urn=urn, ignoreChanges=ignored, **encoded)
        # As in the engine, a provider is compared before it is configured.
        is_provider = type_token == PROVIDER_TYPE
        answer = self._send("DiffConfig", request) if is_provider else self._call("Diff", request)
        return provider_pb2.DiffResponse.FromString(answer)

    def invoke(self, token: str, arguments: Props) -> Props:
        request = _shallow("InvokeRequest")(tok=token, args=structs.encode(arguments))
        response = _shallow("InvokeResponse").FromString(self._call("Invoke", request))
        return structs.decode(getattr(response, "return"))

    def check(self, type_token: str, inputs: Props) -> list[str]:
        """What the plugin finds wrong. For a Release it downloads the chart."""
        request = provider_pb2.CheckRequest(urn=urn_for(type_token))
        request.news.MergeFromString(structs.encode(inputs))
        response = provider_pb2.CheckResponse.FromString(self._call("Check", request))
        return [failure.reason for failure in response.failures]

    def construct(self, type_token: str, inputs: Props) -> list[Props]:
        """The inputs of the resources that a component would have."""
        request = provider_pb2.ConstructRequest(
            project="k8s-guard",
            stack="k8s-guard",
            dryRun=True,
            monitorEndpoint=self._sink.address,
            type=type_token,
            name="asked",
        )
        request.inputs.MergeFromString(structs.encode(inputs))
        self._sink.registered.clear()
        self._call("Construct", request)
        return [structs.decode(each.object.SerializeToString()) for each in self._sink.registered]

    def _call(self, method: str, request: Message) -> bytes:
        self._configure()
        return self._send(method, request)

    def _send(self, method: str, request: Message) -> bytes:
        if self._broken:
            raise UnavailableError(self._broken)
        call: Any = self._channel.unary_unary(f"/pulumirpc.ResourceProvider/{method}")
        try:
            answer: bytes = call(request.SerializeToString(), timeout=deadline())
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                reason = f"the Kubernetes provider plugin did not answer in {deadline():.0f} s"
                raise self._give_up(reason) from None
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise self._give_up("the Kubernetes provider plugin crashed") from None
            raise PluginError(error.details()) from None
        return answer

    def _give_up(self, reason: str) -> UnavailableError:
        """So that a hang costs one deadline, and not one for each object."""
        self._broken = reason
        self.close()
        return UnavailableError(reason)

    def close(self) -> None:
        leash.stop(self._process)
        self._sink.stop()


def _encoded(sides: Mapping[str, Props]) -> dict[str, bytes]:
    return {name: structs.encode(props) for name, props in sides.items()}


@cache
def _shallow(name: str) -> Any:
    return structs.shallow(provider_pb2.DESCRIPTOR.message_types_by_name[name], {"Struct"})
