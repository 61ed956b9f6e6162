"""A stub of the engine, for the pack's copy of the provider plugin to call. It creates nothing."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from pulumi.runtime.proto import resource_pb2

# These gRPC options allow messages of any size, and keep loopback calls away from an HTTP proxy.
GRPC_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
# This is an encoded `HealthCheckResponse` with the status SERVING.
_SERVING = b"\x08\x01"


class StubEngine(grpc.GenericRpcHandler):
    """Drops every log line, passes every health check, and notes what a component registers."""

    def __init__(self) -> None:
        self.registered: list[resource_pb2.RegisterResourceRequest] = []
        self._server = grpc.server(ThreadPoolExecutor(2), [self], options=GRPC_OPTIONS)
        port = self._server.add_insecure_port("127.0.0.1:0")
        self.address = f"127.0.0.1:{port}"
        self._server.start()

    def service(self, handler_call_details: Any) -> Any:
        method = handler_call_details.method.rpartition("/")[2]
        if method == "GetDeploymentInfo":
            # With this call unimplemented, the plugin asks about each feature, and is given none.
            return None
        return grpc.unary_unary_rpc_method_handler(lambda data, _: self._answer(method, data))

    def _answer(self, method: str, data: bytes) -> bytes:
        """Returns the encoded response to a call. No bytes are a valid, empty response."""
        if method == "Check":
            return _SERVING
        if method != "RegisterResource":
            return b""
        request = resource_pb2.RegisterResourceRequest.FromString(data)
        if request.custom:
            self.registered.append(request)
        reply = resource_pb2.RegisterResourceResponse(urn=urn_for(request.type))
        return reply.SerializeToString()

    def stop(self) -> None:
        self._server.stop(0)


def urn_for(type_token: str) -> str:
    """Returns a made-up URN. The plugin reads a resource's type from the URN of a request."""
    return f"urn:pulumi:k8s-guard::k8s-guard::{type_token}::asked"
