"""Shows lines on the user's terminal, which a pack can reach only through the engine."""

import contextlib
import re
import sys
from collections.abc import Iterator

import grpc
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc

from .stub_engine import GRPC_OPTIONS

_TIMEOUT_SECONDS = 5


@contextlib.contextmanager
def status(text: str) -> Iterator[None]:
    """Shows what the pack is busy with, and that it is done. Neither line is a diagnostic."""
    _show_status(text)
    try:
        yield
    finally:
        _show_status("done")


def _show_status(text: str) -> None:
    message = f"k8s-guard: {text}"
    _log(engine_pb2.LogRequest(severity=engine_pb2.INFO, message=message, ephemeral=True))


def show_warning(text: str) -> None:
    _log(engine_pb2.LogRequest(severity=engine_pb2.WARNING, message=text))


def _log(request: engine_pb2.LogRequest) -> None:
    address = _engine_address()
    if address is None:
        return
    with (
        grpc.insecure_channel(address, GRPC_OPTIONS) as channel,
        contextlib.suppress(grpc.RpcError),
    ):
        engine_pb2_grpc.EngineStub(channel).Log(request, timeout=_TIMEOUT_SECONDS)


def _engine_address() -> str | None:
    """Returns the engine's address, which the CLI gives to every pack as an argument."""
    for argument in sys.argv:
        if re.fullmatch(r"127\.0\.0\.1:\d+", argument):
            return argument
    return None
