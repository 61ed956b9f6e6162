"""What the pack's copy of the plugin has for an engine. It creates nothing."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from pulumi.runtime.proto import resource_pb2

UNLIMITED = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
_SERVING = b"\x08\x01"


class Sink(grpc.GenericRpcHandler):
    """Drops every log line, passes every health check, and notes what a component registers."""

    def __init__(self) -> None:
        self.registered: list[resource_pb2.RegisterResourceRequest] = []
        self._server = grpc.server(ThreadPoolExecutor(2), [self], options=UNLIMITED)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def service(self, handler_call_details: Any) -> Any:
        method = handler_call_details.method.rpartition("/")[2]
        if method == "GetDeploymentInfo":
            # Unimplemented, so that the plugin asks for each feature, and gets none.
            return None
        return grpc.unary_unary_rpc_method_handler(lambda data, _: self._answer(method, data))

    def _answer(self, method: str, data: bytes) -> bytes:
        if method != "RegisterResource":
            return _SERVING if method == "Check" else b""
        request = resource_pb2.RegisterResourceRequest.FromString(data)
        self.registered += [request] if request.custom else []
        reply = resource_pb2.RegisterResourceResponse(urn=urn_for(request.type))
        return reply.SerializeToString()

    def stop(self) -> None:
        self._server.stop(0)


def urn_for(type_token: str) -> str:
    return f"urn:pulumi:k8s-guard::k8s-guard::{type_token}::asked"
