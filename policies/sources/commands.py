"""Runs a command to its end, or until a deadline passes or the caller stops it."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from ..model.errors import GuardError
from . import supervisor

DEADLINE_VARIABLE = "K8S_GUARD_TIMEOUT"
_DEFAULT_DEADLINE = 60.0
_POLL_SECONDS = 0.1


def deadline() -> float:
    """Returns the seconds allowed for one call to the CLI, the provider or a post-renderer."""
    text = os.environ.get(DEADLINE_VARIABLE, "")
    if text and not re.fullmatch(r"[1-9]\d{0,4}", text):
        raise GuardError(f"{DEADLINE_VARIABLE} must be a whole number of seconds.")
    return float(text or _DEFAULT_DEADLINE)


@dataclass(frozen=True, repr=False)
class Finished:
    code: int
    output: bytes
    errors: bytes
    # True if the command was killed at the deadline.
    timed_out: bool = False


def run(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    *,
    until: threading.Event | None = None,
) -> Finished:
    """Runs a command, and kills it if it has not ended by the `deadline()`.

    With `until` there is no deadline. The command then gets Ctrl-C when that event is set.
    """
    seconds = deadline() if until is None else None
    with supervisor.start(
        command, str(cwd), env, stdin=stdin, interrupt_first=until is not None
    ) as process:
        assert process.stdout
        assert process.stderr
        with ThreadPoolExecutor(2) as pool:
            output = pool.submit(process.stdout.read)
            errors = pool.submit(process.stderr.read)
            timed_out = False
            try:
                if until is None:
                    wait([output], seconds)
                    timed_out = not output.done()
                else:
                    while not until.is_set() and not output.done():
                        wait([output], _POLL_SECONDS)
            finally:
                supervisor.stop(process)
    return Finished(
        code=process.returncode, output=output.result(), errors=errors.result(), timed_out=timed_out
    )
