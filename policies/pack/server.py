"""Serves the pack on loopback for as long as the CLI that started it lives."""

import contextlib
import os
import sys
import time

import psutil

from ..sources.preview_command import PORT_VARIABLE
from ..sources.processes import starting_chain
from . import rpc
from .servicer import Servicer

_POLL = 0.5


def serve() -> None:
    # The CLI, and whatever stands between it and the pack. A killed CLI sends no signal, so poll.
    starters = starting_chain()
    # In a preview that a pack has started, that pack does the judging. So previews never nest.
    port = int(os.environ.get(PORT_VARIABLE) or 0)
    if not port:
        _server, port = rpc.start(Servicer())
    sys.stdout.buffer.write(f"{port}\n".encode())
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        while all(map(_alive, starters)):
            time.sleep(_POLL)
    # At once, without waiting for a thread that is stuck in a call. `leash.py` ends the children.
    os._exit(0)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
