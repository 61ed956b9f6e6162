"""A second copy of the stack's Kubernetes provider plugin, and the gRPC calls made to it.

None of these calls writes to a cluster.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as DeadlineError
from functools import cache
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message
from pulumi.runtime.proto import provider_pb2

from ..model.answers import ApiRequest, Unreadable
from ..model.kinds import PROVIDER_TYPE
from ..model.run import provider_env
from ..model.values import Props, plain_text
from . import helm_settings, structs, supervisor
from .commands import deadline
from .stub_engine import GRPC_OPTIONS, StubEngine, urn_for

# With either of these options on, an unreachable cluster would look empty or unchanged.
# Provider: `Read` in provider.go.
_FORCED_CONFIG = {"deleteUnreachable": "false", "skipUpdateUnreachable": "false"}


class UnavailableError(Exception):
    """The cluster or a chart could not be read. `reason` is a clause that the user is shown."""

    def __init__(
        self, reason: str, *, is_fault: bool = True, request: ApiRequest | None = None
    ) -> None:
        super().__init__(reason)
        self.answer = Unreadable(reason, is_fault, request)


class NotInstalledError(UnavailableError):
    """The plugin's file was not found. The CLI may still download the plugin later in the run."""


class PluginError(Exception):
    """The plugin answered with an error. The text may quote a secret, so it is never shown."""


class PendingRead:
    """A `Read` call that runs in the background."""

    def __init__(self, call: "grpc.Future[bytes]") -> None:
        self._call = call

    def result(self) -> Props | None:
        """Waits for the call, and returns what `Plugin.read` would have returned.

        Every failure is a `PluginError`. A timeout does not end the plugin, since the caller can
        still make an ordinary read.
        """
        try:
            return _outputs_of_read(self._call.result())
        except grpc.RpcError as error:
            raise PluginError(error.details()) from None


class Plugin:
    """One running plugin process.

    It is started as the engine starts it: from the same file and folder, with the same provider
    config and `envVarMappings`. It is configured at the first call that needs that.
    """

    def __init__(self, command: Sequence[str], cwd: Path, provider_config: Props) -> None:
        self._why_broken = ""
        self._is_configured = False
        self._stub_engine = StubEngine()
        # This folder holds charts and a copy of the kubeconfig. Only its owner can enter it.
        self.scratch = Path(tempfile.mkdtemp(prefix="k8s-guard-"))
        self.downloads = self.scratch / "downloads"
        self._provider_config = helm_settings.with_cache(provider_config, self.downloads)
        self._process = supervisor.start(
            [*command, self._stub_engine.address],
            cwd=str(cwd),
            env=_environment(provider_config, self.scratch),
            scratch=str(self.scratch),
            stderr=subprocess.DEVNULL,
        )
        self._channel = grpc.insecure_channel(f"127.0.0.1:{self._wait_for_port()}", GRPC_OPTIONS)

    def read(
        self, type_token: str, object_id: str, *, inputs: Props, outputs: Props
    ) -> Props | None:
        """Returns the live outputs of a resource, or None if the plugin does not find it."""
        self._configure()
        request = _read_request(type_token, object_id, inputs, outputs)
        return _outputs_of_read(self._send("Read", request))

    def start_read(self, type_token: str, object_id: str, *, inputs: Props) -> PendingRead:
        """Starts the same call as `read`, and does not wait for the answer."""
        self._configure()
        request = _read_request(type_token, object_id, inputs, {})
        return PendingRead(self._rpc("Read").future(request.SerializeToString(), deadline()))

    def diff(
        self,
        type_token: str,
        object_id: str,
        ignore_changes: Sequence[str],
        *,
        old_outputs: Props,
        old_inputs: Props,
        new_inputs: Props,
    ) -> provider_pb2.DiffResponse:
        """Returns the answer to `Diff`, or to `DiffConfig` if the resource is a provider."""
        request = _message_class("DiffRequest")(
            id=object_id,
            urn=urn_for(type_token),
            ignoreChanges=ignore_changes,
            olds=structs.encode(old_outputs),
            old_inputs=structs.encode(old_inputs),
            news=structs.encode(new_inputs),
        )
        if type_token == PROVIDER_TYPE:
            # The engine, too, compares a provider before it configures the plugin.
            answer = self._send("DiffConfig", request)
        else:
            self._configure()
            answer = self._send("Diff", request)
        return provider_pb2.DiffResponse.FromString(answer)

    def invoke(self, token: str, arguments: Props) -> Props:
        """Returns the result of a provider function, such as `kubernetes:yaml:decode`."""
        self._configure()
        request = _message_class("InvokeRequest")(tok=token, args=structs.encode(arguments))
        response = _message_class("InvokeResponse").FromString(self._send("Invoke", request))
        return structs.decode(getattr(response, "return"))

    def check(self, type_token: str, inputs: Props) -> list[str]:
        """Returns what the plugin finds wrong with `inputs`. A Release's chart is downloaded."""
        self._configure()
        request = provider_pb2.CheckRequest(urn=urn_for(type_token))
        request.news.MergeFromString(structs.encode(inputs))
        response = provider_pb2.CheckResponse.FromString(self._send("Check", request))
        return [failure.reason for failure in response.failures]

    def construct(
        self, type_token: str, inputs: Props, *, is_optional: bool = False
    ) -> list[Props]:
        """Returns the inputs of each resource that a component would create.

        `is_optional` says that the caller can do without the answer.
        """
        self._configure()
        request = provider_pb2.ConstructRequest(
            project="k8s-guard",
            stack="k8s-guard",
            dryRun=True,
            monitorEndpoint=self._stub_engine.address,
            type=type_token,
            name="asked",
        )
        request.inputs.MergeFromString(structs.encode(inputs))
        self._stub_engine.registered.clear()
        self._send("Construct", request, is_optional=is_optional)
        return [
            structs.decode(child.object.SerializeToString())
            for child in self._stub_engine.registered
        ]

    def close(self) -> None:
        supervisor.stop(self._process)
        self._stub_engine.stop()

    def _wait_for_port(self) -> int:
        """Returns the port that the plugin prints once it listens."""
        assert self._process.stdout
        with ThreadPoolExecutor(1) as pool:
            first_line = pool.submit(self._process.stdout.readline)
            try:
                return int(first_line.result(deadline()))
            except (DeadlineError, ValueError):
                raise self._give_up("the Kubernetes provider plugin did not start") from None

    def _configure(self) -> None:
        """Sends the provider config, unless that has been done."""
        if self._is_configured:
            return
        self._is_configured = True
        try:
            self._send("Configure", _configure_request(self._provider_config))
        except PluginError:
            raise self._give_up("the Kubernetes provider plugin refused its settings") from None

    def _send(self, method: str, request: Message, *, is_optional: bool = False) -> bytes:
        """Makes one call, and returns the encoded response.

        A crash ends the plugin. So does a timeout, unless the call is optional.
        """
        rpc = self._rpc(method)
        try:
            answer: bytes = rpc(request.SerializeToString(), timeout=deadline())
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED and not is_optional:
                reason = f"the Kubernetes provider plugin did not answer in {deadline():.0f} s"
                raise self._give_up(reason) from None
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise self._give_up("the Kubernetes provider plugin crashed") from None
            raise PluginError(error.details()) from None
        return answer

    def _rpc(self, method: str) -> Any:
        """Returns a gRPC method that takes and gives bytes. Raises if the plugin was ended."""
        if self._why_broken:
            raise UnavailableError(self._why_broken)
        return self._channel.unary_unary(f"/pulumirpc.ResourceProvider/{method}")

    def _give_up(self, reason: str) -> UnavailableError:
        """Ends the plugin, and returns the error that this call and all later calls raise.

        A plugin that hangs then costs one timeout, instead of one for each object.
        """
        self._why_broken = reason
        self.close()
        return UnavailableError(reason)


def _environment(provider_config: Props, scratch: Path) -> dict[str, str]:
    """Returns the plugin's environment, in which temporary files go to `scratch`."""
    env = {}
    for name, value in provider_env(provider_config, os.environ).items():
        # Helm's own variables would send a render to another cluster than a Release goes to.
        if not name.startswith("HELM_KUBE"):
            env[name] = value
    for name in ("TMPDIR", "TMP", "TEMP"):
        env[name] = str(scratch)
    return env


def _configure_request(provider_config: Props) -> provider_pb2.ConfigureRequest:
    """Returns a request that has the config both as `args` and as the deprecated `variables`.

    Provider 4.25 reads `variables`, and the engine sends both. Pulumi: `Configure` in
    provider_plugin.go.
    """
    request = provider_pb2.ConfigureRequest()
    for key, value in {**provider_config, **_FORCED_CONFIG}.items():
        if value is None or key.startswith("__"):
            continue
        text = plain_text(value) if isinstance(value, str) else json.dumps(value)
        request.variables[f"kubernetes:config:{key}"] = text
        request.args[key] = text
    return request


def _read_request(type_token: str, object_id: str, inputs: Props, outputs: Props) -> Any:
    return _message_class("ReadRequest")(
        id=object_id,
        urn=urn_for(type_token),
        inputs=structs.encode(inputs),
        properties=structs.encode(outputs),
    )


def _outputs_of_read(answer: bytes) -> Props | None:
    """Returns the outputs in a `ReadResponse`. A response with no ID means "not found"."""
    response = _message_class("ReadResponse").FromString(answer)
    if not response.id:
        return None
    return structs.decode(response.properties)


@cache
def _message_class(name: str) -> Any:
    """Returns the class of a provider message, with each Struct field left as bytes."""
    return structs.shallow(provider_pb2.DESCRIPTOR.message_types_by_name[name], {"Struct"})
