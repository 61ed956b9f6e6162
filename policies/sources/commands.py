"""Runs a command to its end, or until a deadline or a signal stops it."""

import os
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from concurrent.futures import TimeoutError as DeadlineError
from pathlib import Path

from ..model.errors import GuardError
from ..model.frozen import dataclass
from . import leash

DEADLINE_VARIABLE = "K8S_GUARD_TIMEOUT"
_DEFAULT_DEADLINE = 60.0
_POLL = 0.1


def deadline() -> float:
    """The seconds allowed for one call to the CLI, the provider or a post-renderer."""
    text = os.environ.get(DEADLINE_VARIABLE, "")
    if text and not re.fullmatch(r"[1-9]\d{0,4}", text):
        raise GuardError(f"{DEADLINE_VARIABLE} must be a whole number of seconds.")
    return float(text or _DEFAULT_DEADLINE)


@dataclass(frozen=True, repr=False)
class Finished:
    code: int
    output: bytes
    errors: bytes


def run(
    command: Sequence[str], cwd: Path, env: Mapping[str, str], given: bytes = b""
) -> Finished | None:
    """None if it does not finish in time. `given` is its standard input."""
    seconds = deadline()
    with leash.start(command, str(cwd), env, stderr=subprocess.PIPE, given=given) as process:
        assert process.stdout
        assert process.stderr
        with ThreadPoolExecutor(2) as pool:
            out, err = pool.submit(process.stdout.read), pool.submit(process.stderr.read)
            try:
                output = out.result(seconds)
            except DeadlineError:
                return None
            finally:
                leash.stop(process)
    return Finished(process.returncode, output, err.result())


def run_until(
    stop: threading.Event, command: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> Finished:
    """Runs a Pulumi command with no deadline. It is interrupted if `stop` is set."""
    with leash.start(
        command, str(cwd), env, stderr=subprocess.PIPE, interrupt_first=True
    ) as process:
        assert process.stdout
        assert process.stderr
        with ThreadPoolExecutor(2) as pool:
            out, err = pool.submit(process.stdout.read), pool.submit(process.stderr.read)
            while not stop.is_set() and not out.done():
                wait([out], _POLL)
            leash.stop(process)
    return Finished(process.returncode, out.result(), err.result())
