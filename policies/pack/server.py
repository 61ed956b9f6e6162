"""Serves the pack on loopback for as long as the CLI that started it lives."""

import contextlib
import os
import sys
import time

import psutil

from ..sources.preview_command import PORT_VARIABLE
from ..sources.processes import ancestors_up_to_cli
from . import rpc
from .servicer import Servicer

_POLL_SECONDS = 0.5


def serve() -> None:
    """Prints the port that the engine is to call, and ends the process when the CLI has ended."""
    ancestors = ancestors_up_to_cli()
    # In a preview that a pack has started, that pack does the judging. So previews never nest.
    port = int(os.environ.get(PORT_VARIABLE) or 0)
    if not port:
        _server, port = rpc.start(Servicer())
    sys.stdout.buffer.write(f"{port}\n".encode())
    sys.stdout.flush()
    # A CLI that is killed sends no signal, so the pack has to poll.
    with contextlib.suppress(KeyboardInterrupt):
        while all(_is_alive(process) for process in ancestors):
            time.sleep(_POLL_SECONDS)
    # `sys.exit` would wait for a thread that is stuck in a call. Each child process has a
    # supervisor that ends it.
    os._exit(0)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
