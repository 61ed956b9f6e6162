"""Lines for the user's terminal, which a pack can reach only through the engine."""

import contextlib
import re
import sys
from collections.abc import Iterator

import grpc
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc

from .sink import UNLIMITED

_SECONDS = 5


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
    # The CLI gives the engine's address to every pack, as an argument.
    address = next((word for word in sys.argv if re.fullmatch(r"127\.0\.0\.1:\d+", word)), None)
    if address is None:
        return
    with grpc.insecure_channel(address, UNLIMITED) as channel, contextlib.suppress(grpc.RpcError):
        engine_pb2_grpc.EngineStub(channel).Log(request, timeout=_SECONDS)
