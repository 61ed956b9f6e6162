"""Runs `pulumi preview` or `pulumi up` with this installation's pack."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..messages import formats
from ..messages.report import Report, of_a_run
from ..model.errors import GuardError
from ..model.run import NO_DRY_RUNS
from ..model.values import Value
from ..rules.catalog import POLICIES
from ..sources import event_log, report_file
from ..sources.flags import variable_for
from . import folders

_PACK_VARIABLE = variable_for("policy-pack")
_CONFIG_VARIABLE = variable_for("policy-pack-config")
_STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_AGAIN = (
    "k8s-guard: the provider cannot preview a replacement that keeps its name. "
    "Previewing again, without its dry runs."
)
# Pulumi interrupts the program on a refusal, and a Python program then ends in tracebacks.
_REFUSED = 'k8s-guard: refused by {}. The findings are above, under "Policies:".'


@dataclass(frozen=True, repr=False)
class _Command:
    words: list[str]
    env: dict[str, str]
    # The file that the CLI logs its events to.
    events: Path


@dataclass(frozen=True)
class Exit:
    code: int
    # True if the user or the CI job told the command to stop.
    stopped: bool


def preview(config: Value | None, flags: Sequence[str]) -> tuple[str, Report]:
    """Runs the preview. Returns the stack's name, if the run got so far, and the pack's report."""
    with _command("preview", config, flags) as command:
        file = command.events.with_name("report.json")
        command.env[report_file.VARIABLE] = str(file)
        ended = _run_pulumi(command, output=sys.stderr.fileno())
        if _has_failed_on_a_dry_run(command, ended):
            ended = _run_without_dry_runs(command, output=sys.stderr.fileno())
        if not file.exists():
            return "", of_a_run([], finished=False)
        stack, report = formats.from_json(file.read_text("utf-8"))
    if ended.stopped:
        # A stopped engine shows the pack a result without the resources that it did not reach.
        findings = [f for f in report.findings if not POLICIES[f.policy].on_stack]
        return stack, of_a_run(findings, finished=False)
    # A refusal fails the preview, so only without one does a failure say anything more.
    if ended.code and not report.blocked:
        return stack, of_a_run(report.findings, finished=False)
    return stack, report


def up(config: Value | None, flags: Sequence[str]) -> int:
    """Runs the update, and returns Pulumi's exit code."""
    with _command("up", config, flags) as command:
        ended = _run_pulumi(command, output=None)
        if not ended.code:
            return 0
        refusing = event_log.refusing_policies(command.events)
        if not refusing and _has_failed_on_a_dry_run(command, ended):
            ended = _run_without_dry_runs(command, output=None)
            refusing = event_log.refusing_policies(command.events)
    if refusing:
        print(_REFUSED.format(", ".join(refusing)), file=sys.stderr)
    return ended.code


@contextmanager
def _command(verb: str, config: Value | None, flags: Sequence[str]) -> Iterator[_Command]:
    """Yields `pulumi VERB` with the pack. Its temporary files last until the block ends."""
    env = dict(os.environ)
    # The CLI offers `--event-log` only with this variable, which Automation API sets too.
    env["PULUMI_DEBUG_COMMANDS"] = "true"
    with tempfile.TemporaryDirectory(prefix="k8s-guard-") as folder:
        events = Path(folder, "events.json")
        own_flags = [*_pack_flags(config, env, Path(folder)), "--event-log", str(events)]
        yield _Command(["pulumi", verb, *own_flags, *flags], env, events)


def _has_failed_on_a_dry_run(command: _Command, ended: Exit) -> bool:
    if ended.stopped or not ended.code:
        return False
    return event_log.only_replacements_failed(command.events)


def _run_without_dry_runs(command: _Command, output: int | None) -> Exit:
    print(_AGAIN, file=sys.stderr, flush=True)
    command.env[NO_DRY_RUNS] = "true"
    return _run_pulumi(command, output)


def _pack_flags(config: Value | None, env: dict[str, str], folder: Path) -> list[str]:
    """Returns the flags that turn the pack on. Variables that do the same are taken out of `env`.

    With both a flag and a variable, a new CLI runs the pack twice. An old one ignores variables.
    """
    pack = str(folders.installed_pack())
    config_file = ""
    if env.get(_PACK_VARIABLE, "") in (pack, ""):
        env.pop(_PACK_VARIABLE, None)
        config_file = env.pop(_CONFIG_VARIABLE, "")
    if config is not None:
        # The CLI reads only plain UTF-8, and from the folder that --cwd names.
        config_file = str(folder / "config.json")
        Path(config_file).write_text(json.dumps(config))
    if config_file:
        return ["--policy-pack", pack, "--policy-pack-config", config_file]
    return ["--policy-pack", pack]


def _run_pulumi(command: _Command, output: int | None) -> Exit:
    """Runs Pulumi, and sees to it that it gets each interrupt exactly once.

    Pulumi winds down on the first. A second ends it at once, and can leave a step half done.
    """
    # A terminal sends Ctrl-C to Pulumi itself. Elsewhere Pulumi is kept out of our process group.
    is_on_a_terminal = os.isatty(0)
    try:
        process = subprocess.Popen(
            command.words, env=command.env, stdout=output, start_new_session=not is_on_a_terminal
        )
    except FileNotFoundError:
        raise GuardError("the Pulumi CLI is not on PATH.") from None
    received = []

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        # A terminal sends its own signals to Pulumi too. SIGTERM reaches only this process.
        if number == signal.SIGTERM or not is_on_a_terminal:
            process.send_signal(signal.SIGINT)

    before = {stop: signal.signal(stop, pass_on) for stop in _STOP_SIGNALS}
    try:
        code = process.wait()
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
    return Exit(code, stopped=bool(received))
