"""Serves the pack on loopback for as long as the CLI that started it lives."""

import contextlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import psutil
from google.protobuf import message_factory
from pulumi.runtime.proto import analyzer_pb2

from ..sources.processes import starting_chain
from . import protocol
from .servicer import Servicer

_REQUESTS = {
    "Analyze": protocol.AnalyzeRequest,
    "Remediate": protocol.AnalyzeRequest,
    "AnalyzeStack": protocol.AnalyzeStackRequest,
}
_OTHER_CALLS = ("GetAnalyzerInfo", "GetPluginInfo", "Configure", "ConfigureStack", "Cancel")
_POLL = 0.5


def start(servicer: Servicer) -> tuple[grpc.Server, int]:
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


def serve() -> None:
    # The CLI, and whatever stands between it and the pack. One that is killed sends no signal.
    starters = starting_chain()
    _server, port = start(Servicer())
    sys.stdout.buffer.write(f"{port}\n".encode())
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        while all(map(_alive, starters)):
            time.sleep(_POLL)
    # At once, without waiting for a thread that is stuck in a call. Children are on a leash.
    os._exit(0)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
