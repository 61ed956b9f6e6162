"""The processes around the pack: the CLI above it, and what a process is really running."""

import contextlib
import re
import shutil
from pathlib import Path

import psutil

from ..model.errors import GuardError

# These programs can stand between the CLI and the pack: language hosts, shells and Python's tools.
_LAUNCHER = re.compile(
    r"(pulumi-(language|analyzer).*|(ba|da|a|z|k|fi)?sh|busybox|cmd|pwsh|powershell"
    r"|py(thon[\d.]*w?)?|uv|poetry)(\.exe|\.cmd)?",
    re.IGNORECASE,
)
# The system shows one of these emulators as the executable of each process that it runs.
_EMULATOR = re.compile(r"(buildkit-)?qemu.*|.*-binfmt-P|rosetta.*|box64|FEX.*|ld(-.*)?\.so[.\d]*")


def ancestors_up_to_cli() -> list[psutil.Process]:
    """Returns the pack's ancestors, ending with the CLI. The list is empty if there is no CLI.

    The CLI's binary may have any name, so it is taken to be the first ancestor that is no launcher.
    """
    ancestors = []
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().parents():
            ancestors.append(process)
            if not _is_launcher(process):
                return ancestors
    return []


def command_of(process: psutil.Process) -> list[str]:
    """Returns the command line of a process, without the emulator that may run it."""
    words = process.cmdline()
    if not words or not _is_emulator(words[0]):
        return words
    if len(words) == 1:
        return [""]
    file = words[1]
    arguments = words[2:]
    # After the program's file, some emulators give the name that it was started under.
    if arguments and Path(arguments[0]).name == Path(file).name:
        arguments = arguments[1:]
    return [file, *arguments]


def program_of(process: psutil.Process) -> str:
    """Returns the path of the CLI's binary. Under an emulator, the command line has to name it."""
    executable = process.exe()
    if not _is_emulator(executable):
        return executable
    file = _first_word(process)
    has_folder = Path(file).name != file
    if has_folder:
        file = str(Path(process.cwd(), file))
    found = shutil.which(file, path=process.environ().get("PATH"))
    if found is None:
        raise GuardError(
            f"the Pulumi CLI runs under the emulator {Path(executable).name}, which hides its "
            "file.\n"
            "Fix: start the CLI by its full path, or use an image for this machine's own processor."
        )
    return found


def _is_launcher(process: psutil.Process) -> bool:
    file = process.exe()
    if _is_emulator(file):
        file = _first_word(process)
    return any(_LAUNCHER.fullmatch(Path(name).name) for name in (process.name(), file))


def _is_emulator(file: str) -> bool:
    return _EMULATOR.fullmatch(Path(file).name) is not None


def _first_word(process: psutil.Process) -> str:
    words = command_of(process)
    return words[0] if words else ""
