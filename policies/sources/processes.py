"""The processes around the pack: the CLI above it, and what a process is really running."""

import contextlib
import re
import shutil
from pathlib import Path

import psutil

from ..model.errors import GuardError

_GO_BETWEEN = re.compile(
    r"(pulumi-(language|analyzer).*|(ba|da|a|z|k|fi)?sh|busybox|cmd|pwsh|powershell"
    r"|py(thon[\d.]*w?)?|uv|poetry)(\.exe|\.cmd)?",
    re.IGNORECASE,
)
# These show as the program of each process that they run.
_EMULATOR = re.compile(r"(buildkit-)?qemu.*|.*-binfmt-P|rosetta.*|box64|FEX.*|ld(-.*)?\.so[.\d]*")


def _is_emulator(file: str) -> bool:
    return _EMULATOR.fullmatch(Path(file).name) is not None


def command_of(process: psutil.Process) -> list[str]:
    """Its command line, less an emulator."""
    words = process.cmdline()
    if not (words and _is_emulator(words[0])):
        return words
    # The program's file, then maybe the name that it was started under, then its arguments.
    file, *rest = words[1:] or [""]
    return [file, *rest[bool(rest) and Path(rest[0]).name == Path(file).name :]]


def program_of(process: psutil.Process) -> str:
    if not _is_emulator(program := process.exe()):
        return program
    name = "".join(command_of(process)[:1])
    file = name if Path(name).name == name else str(Path(process.cwd(), name))
    if found := shutil.which(file, path=process.environ().get("PATH")):
        return found
    raise GuardError(
        f"the Pulumi CLI runs under the emulator {Path(program).name}, which hides its file.\n"
        "Fix: start the CLI by its full path, or use an image for this machine's own processor."
    )


def starting_chain() -> list[psutil.Process]:
    """The pack's ancestors up to the CLI, which may have any name. Empty if there is none."""
    chain = []
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().parents():
            chain.append(process)
            files = command_of(process)[:1] if _is_emulator(process.exe()) else [process.exe()]
            if not any(_GO_BETWEEN.fullmatch(Path(f).name) for f in (process.name(), *files)):
                return chain
    return []
