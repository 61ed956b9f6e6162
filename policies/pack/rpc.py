"""Serves the analyzer protocol on a loopback port."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf import message_factory
from pulumi.runtime.proto import analyzer_pb2

from . import protocol
from .declaration import DeclaredPack

_REQUESTS = {
    "Analyze": protocol.AnalyzeRequest,
    "Remediate": protocol.AnalyzeRequest,
    "AnalyzeStack": protocol.AnalyzeStackRequest,
}
_OTHER_CALLS = ("GetAnalyzerInfo", "GetPluginInfo", "Configure", "ConfigureStack", "Cancel")


def start(servicer: DeclaredPack) -> tuple[grpc.Server, int]:
    service = analyzer_pb2.DESCRIPTOR.services_by_name["Analyzer"]
    requests = _REQUESTS | {
        name: message_factory.GetMessageClass(service.methods_by_name[name].input_type)
        for name in _OTHER_CALLS
    }
    handlers: dict[str, Any] = {
        name: grpc.unary_unary_rpc_method_handler(
            getattr(servicer, name), request.FromString, lambda reply: reply.SerializeToString()
        )
        for name, request in requests.items()
    }
    server = grpc.server(
        ThreadPoolExecutor(4),
        [grpc.method_handlers_generic_handler(service.full_name, handlers)],
        options=[("grpc.max_receive_message_length", -1)],
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return server, port
