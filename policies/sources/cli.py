"""The Pulumi CLI that started the pack: its binary, its folder, and what it was asked to do."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import psutil

from ..model.errors import GuardError
from ..model.frozen import dataclass
from ..model.run import Run, is_before, is_legacy
from . import commands, flags, processes, project

_UPDATES = frozenset({"up", "update", "preview", "pre", "watch"})
# These load a pack with no update to judge.
_PASSIVE_COMMANDS = frozenset({"policy", "import", "refresh", "destroy", "down", "dn"})
PLUGIN_NAME = "pulumi-resource-kubernetes"
# The first minor version that takes flags from the environment.
_READS_OPTIONS = 208


@dataclass(frozen=True)
class Cli:
    process: psutil.Process
    binary: str
    cwd: Path
    flags: flags.Flags

    def runs_update(self, stack: str) -> bool:
        """An audit scan starts the pack from a program of its own, and names no stack."""
        command = self.flags.command
        return command in _UPDATES or (bool(stack) and command not in _PASSIVE_COMMANDS)

    @property
    def is_inline(self) -> bool:
        """True if the program runs inside the process that has called Automation API."""
        return bool(self.flags.text("client"))

    @cached_property
    def project(self) -> project.ProjectFile:
        return project.find(self.cwd)

    def describe(self, *, preview: bool, is_recent: bool) -> Run:
        """`is_recent` spares asking for the version, where the CLI has shown that it is new."""
        run = self.flags.describe(os.environ, refresh_by_default=self.project.always_refreshes)
        legacy = not is_recent and is_legacy(self.version)
        return replace(run, preview=preview, legacy_engine=legacy, runtime=self.project.runtime)

    @cached_property
    def version(self) -> str:
        return self.call(["version"]).decode()

    def call(self, arguments: Sequence[str]) -> bytes:
        env = {k: v for k, v in os.environ.items() if not k.startswith(flags.OPTION_PREFIX)}
        env["PULUMI_SKIP_UPDATE_CHECK"] = "true"
        command = [self.binary, *arguments, "--non-interactive", "--color=never"]
        if self.flags.switch("disable-integrity-checking"):
            command.append("--disable-integrity-checking")
        title, done = f"`pulumi {' '.join(arguments[:2])}`", commands.run(command, self.cwd, env)
        if done is None:
            raise GuardError(
                f"{title} did not finish in {commands.deadline():.0f} s.\n"
                f"Fix: check that the backend answers, or raise {commands.DEADLINE_VARIABLE}."
            )
        if done.code:
            raise CallError(f"{title} failed: {why_failed(done)}")
        return done.output

    def provider_command(self, version: str) -> list[str] | None:
        """How the CLI started its own Kubernetes plugin: that of `version`, if it runs several."""
        found = []
        for child in self.process.children():
            with contextlib.suppress(psutil.Error, ValueError):
                words = processes.command_of(child)
                found.append(words[: [Path(word).stem for word in words].index(PLUGIN_NAME) + 1])
        folder = f"resource-kubernetes-v{version}"
        running = min(found, key=lambda words: Path(words[-1]).parent.name != folder, default=None)
        return running or self._installed(folder)

    def _installed(self, folder: str) -> list[str] | None:
        """Where the CLI will look. It starts no plugin until the program has named a provider."""
        cache = Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi", "plugins")
        others = sorted(cache.glob("resource-kubernetes-v*"), reverse=True)
        places = (*self.project.plugin_folders, *os.get_exec_path(), cache / folder, *others)
        file = shutil.which(PLUGIN_NAME, path=os.pathsep.join(map(str, places)))
        return [file] if file else None


class CallError(GuardError):
    """The CLI ran, and failed."""


def why_failed(done: commands.Finished) -> str:
    """Returns the CLI's own error, on one line."""
    said = done.errors.decode(errors="replace")
    reason = " ".join(said[max(said.find("error: "), 0) :].split())[:400]
    return reason or f"exit code {done.code}"


@cache
def find() -> Cli:
    """Returns the CLI as it was when first asked for. An old one later changes its folder."""
    try:
        process = processes.starting_chain()[-1]
        # Its own environment: the pack's also has what the stack's config adds.
        options = {k: v for k, v in process.environ().items() if k.startswith(flags.OPTION_PREFIX)}
        given = flags.parse(processes.command_of(process)[1:], options)
        starter = Cli(process, processes.program_of(process), Path(process.cwd()), given)
    except (IndexError, psutil.Error):
        raise GuardError(
            "the Pulumi CLI is not among the processes that the pack can see."
        ) from None
    ignores_options = options and is_before(starter.version, _READS_OPTIONS)
    return replace(starter, flags=replace(given, env={})) if ignores_options else starter
