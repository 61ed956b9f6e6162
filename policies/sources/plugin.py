"""A second copy of the stack's Kubernetes provider plugin, started by the pack to read with."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as DeadlineError
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message
from pulumi.runtime.proto import provider_pb2

from ..model.values import Props, reveal
from . import helm_settings, leash, structs
from .cli import deadline

# With either on, an unreachable cluster would pass for an empty or an unchanged one.
_FORCED = {"deleteUnreachable": "false", "skipUpdateUnreachable": "false"}
_UNLIMITED = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
_SERVING = b"\x08\x01"


class UnavailableError(Exception):
    """The cluster or a chart could not be read. The text is a clause for the user."""


class PluginError(Exception):
    """The plugin answered with an error. Its text may quote a secret, so it is never shown."""


class _Sink(grpc.GenericRpcHandler):
    """The plugin's engine: it drops every log line and passes every health check."""

    def service(self, handler_call_details: Any) -> Any:
        return grpc.unary_unary_rpc_method_handler(lambda _request, _context: _SERVING)


class Plugin:
    def __init__(self, command: Sequence[str], cwd: Path, settings: Props) -> None:
        self._broken = ""
        self._sink = grpc.server(ThreadPoolExecutor(2), [_Sink()])
        address = f"127.0.0.1:{self._sink.add_insecure_port('127.0.0.1:0')}"
        self._sink.start()
        # The plugin leaves charts and a copy of the kubeconfig in its temporary folder.
        self.scratch = Path(tempfile.mkdtemp(prefix="k8s-guard-"))
        env = os.environ | helm_settings.environment(settings)
        env |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.scratch))
        self._process = leash.start(
            [*command, address], str(cwd), env, str(self.scratch), subprocess.DEVNULL
        )
        self._channel = grpc.insecure_channel(f"127.0.0.1:{self._port()}", _UNLIMITED)
        self._configure(settings)

    def _port(self) -> int:
        assert self._process.stdout
        with ThreadPoolExecutor(1) as pool:
            try:
                return int(pool.submit(self._process.stdout.readline).result(deadline()))
            except (DeadlineError, ValueError):
                raise self._give_up("the Kubernetes provider plugin did not start") from None

    def _configure(self, settings: Props) -> None:
        variables = {
            f"kubernetes:config:{key}": reveal(v) if isinstance(v, str) else json.dumps(v)
            for key, v in {**settings, **_FORCED}.items()
            if v is not None and not key.startswith("__")
        }
        try:
            self._call("Configure", provider_pb2.ConfigureRequest(variables=variables))
        except PluginError:
            raise self._give_up("the Kubernetes provider plugin refused its settings") from None
        for copy in self.scratch.glob("kubeconfig*"):
            copy.unlink()

    def read(self, type_token: str, object_id: str, inputs: Props) -> Props | None:
        urn = f"urn:pulumi:k8s-guard::k8s-guard::{type_token}::read"
        request = provider_pb2.ReadRequest(id=object_id, urn=urn, inputs=structs.encode(inputs))
        response = _ReadResponse.FromString(self._call("Read", request))
        return structs.decode(response.properties) if response.id else None

    def invoke(self, token: str, arguments: Props) -> Props:
        request = provider_pb2.InvokeRequest(tok=token, args=structs.encode(arguments))
        response = _InvokeResponse.FromString(self._call("Invoke", request))
        return structs.decode(getattr(response, "return"))

    def _call(self, method: str, request: Message) -> bytes:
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
        self._sink.stop(0)


_ReadResponse = structs.shallow(provider_pb2.ReadResponse.DESCRIPTOR, {"Struct"})
_InvokeResponse = structs.shallow(provider_pb2.InvokeResponse.DESCRIPTOR, {"Struct"})
