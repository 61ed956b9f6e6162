"""Runs a child that cannot outlive the pack, however the pack ends.

Run as a script, this module is a supervisor between the pack and the child. When its standard input
closes, it kills the child and removes the child's scratch folder. The system closes that input even
if the pack is killed.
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
    stdin: bytes = b"",
    interrupt_first: bool = False,
) -> "subprocess.Popen[bytes]":
    """Starts the command under a supervisor, and returns the supervisor's process.

    With `interrupt_first`, the command gets Ctrl-C before it is killed. A Pulumi CLI that is only
    killed leaves its plugins and the program running.
    """
    interrupts = _INTERRUPTS if interrupt_first else 0
    # The supervisor's input has to stay open, so it is told how many bytes are for the command.
    arguments = [scratch, str(len(stdin)), str(interrupts), *command]
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, *arguments],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        # A signal that ends the pack's process group must not reach the supervisor.
        start_new_session=True,
    )
    assert process.stdin
    process.stdin.write(stdin)
    process.stdin.flush()
    return process


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a command that `start` has started, and waits until the supervisor has cleaned up."""
    if process.stdin:
        process.stdin.close()
    process.wait()


def _supervise(scratch: str, stdin: bytes, interrupts: int, command: Sequence[str]) -> int:
    """Runs the command, removes the scratch folder, and returns the command's exit code."""
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        threading.Thread(
            target=_kill_at_end_of_input, args=[child, interrupts], daemon=True
        ).start()
        child.communicate(stdin)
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
        # The whole process group is killed, since a credential helper may be what hangs.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def _main() -> int:
    scratch, stdin_length, interrupts, *command = sys.argv[1:]
    stdin = sys.stdin.buffer.read(int(stdin_length))
    return _supervise(scratch, stdin, int(interrupts), command)


if __name__ == "__main__":
    sys.exit(_main())
