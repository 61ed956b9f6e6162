"""Serves the analyzer protocol on a loopback port."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf import message_factory
from pulumi.runtime.proto import analyzer_pb2

from . import protocol
from .declaration import DeclaredPack

# These calls carry resources, whose properties are left as bytes.
_RESOURCE_REQUESTS = {
    "Analyze": protocol.AnalyzeRequest,
    "Remediate": protocol.AnalyzeRequest,
    "AnalyzeStack": protocol.AnalyzeStackRequest,
}
_OTHER_CALLS = ("GetAnalyzerInfo", "GetPluginInfo", "Configure", "ConfigureStack", "Cancel")


def start(servicer: DeclaredPack) -> tuple[grpc.Server, int]:
    """Starts a server for `servicer`, and returns the server and its port."""
    service = analyzer_pb2.DESCRIPTOR.services_by_name["Analyzer"]
    request_classes = dict(_RESOURCE_REQUESTS)
    for name in _OTHER_CALLS:
        request_type = service.methods_by_name[name].input_type
        request_classes[name] = message_factory.GetMessageClass(request_type)

    handlers: dict[str, Any] = {}
    for name, request_class in request_classes.items():
        handlers[name] = grpc.unary_unary_rpc_method_handler(
            getattr(servicer, name),
            request_deserializer=request_class.FromString,
            response_serializer=lambda response: response.SerializeToString(),
        )
    server = grpc.server(
        ThreadPoolExecutor(4),
        [grpc.method_handlers_generic_handler(service.full_name, handlers)],
        options=[("grpc.max_receive_message_length", -1)],
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return server, port
