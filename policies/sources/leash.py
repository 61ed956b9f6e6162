"""Runs a child that cannot outlive the pack, however the pack ends.

Run as a script, this is the go-between: it starts the command, and kills it and removes its scratch
folder when its own standard input closes, which the system does for a pack that is killed.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence


def start(
    command: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    scratch: str = "",
    stderr: int = -1,
    given: bytes = b"",
) -> "subprocess.Popen[bytes]":
    """`given` is the command's standard input."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, scratch, str(len(given)), *command],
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


def _hold(scratch: str, given: bytes, command: Sequence[str]) -> int:
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        threading.Thread(target=_kill_at_end_of_input, args=[child], daemon=True).start()
        child.communicate(given)
        return child.returncode
    except OSError as error:
        sys.stderr.write(f"error: {error}\n")
        return 1
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _kill_at_end_of_input(child: "subprocess.Popen[bytes]") -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        child.kill()
    else:
        # The whole group: a credential helper may be what hangs.
        os.killpg(child.pid, 9)


if __name__ == "__main__":
    sys.exit(_hold(sys.argv[1], sys.stdin.buffer.read(int(sys.argv[2])), sys.argv[3:]))
