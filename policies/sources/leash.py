"""Runs a child that cannot outlive the pack, however the pack ends.

Run as a script, this is the go-between: it starts the command, and kills it and removes its scratch
folder when its own standard input closes, which the system does for a pack that is killed.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

# Pulumi winds down on the first Ctrl-C, and ends at once on the second.
_INTERRUPTS = 2
_SECONDS_AFTER_INTERRUPT = 2


def start(
    command: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    scratch: str = "",
    stderr: int = subprocess.PIPE,
    given: bytes = b"",
    interrupt_first: bool = False,
) -> "subprocess.Popen[bytes]":
    """Starts the command under the go-between.

    `given` is its standard input. With `interrupt_first`, it gets Ctrl-C before it is killed:
    a Pulumi CLI that is only killed leaves its plugins and the program running.
    """
    interrupts = _INTERRUPTS if interrupt_first else 0
    arguments = [scratch, str(len(given)), str(interrupts), *command]
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, *arguments],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        # Out of reach of the signal that ends the pack's group, so that it lives to clean up.
        start_new_session=True,
    )
    assert process.stdin
    process.stdin.write(given)
    process.stdin.flush()
    return process


def stop(process: "subprocess.Popen[bytes]") -> None:
    if process.stdin:
        process.stdin.close()
    process.wait()


def _supervise(scratch: str, given: bytes, interrupts: int, command: Sequence[str]) -> int:
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        threading.Thread(
            target=_kill_at_end_of_input, args=[child, interrupts], daemon=True
        ).start()
        child.communicate(given)
        return child.returncode
    except OSError as error:
        sys.stderr.write(f"error: {error}\n")
        return 1
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _kill_at_end_of_input(child: "subprocess.Popen[bytes]", interrupts: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        child.kill()
    else:
        for _ in range(interrupts):
            child.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_AFTER_INTERRUPT)
        # The whole group: a credential helper may be what hangs.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


if __name__ == "__main__":
    _, folder, length, count, *words = sys.argv
    sys.exit(_supervise(folder, sys.stdin.buffer.read(int(length)), int(count), words))
