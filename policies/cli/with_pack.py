"""Runs `pulumi preview` or `pulumi up` with this installation's pack."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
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


@dataclass(frozen=True)
class Exit:
    code: int
    # True if the user or the CI job told the command to stop.
    stopped: bool


def preview(config: Value | None, flags: Sequence[str]) -> tuple[str, Report]:
    """Runs the preview. Returns the stack's name, if the run got so far, and the pack's report."""
    with tempfile.TemporaryDirectory(prefix="k8s-guard-") as folder:
        file = Path(folder, "report.json")
        env = {**os.environ, report_file.VARIABLE: str(file)}
        ended = _run("preview", config, flags, env, output=sys.stderr.fileno())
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
    return _run("up", config, flags, os.environ, output=None).code


def _run(
    verb: str,
    config: Value | None,
    flags: Sequence[str],
    env: Mapping[str, str],
    output: int | None,
) -> Exit:
    """Runs `pulumi VERB`, and again if only the dry run of a replacement has failed its preview."""
    env = dict(env)
    with tempfile.TemporaryDirectory(prefix="k8s-guard-") as folder:
        events = Path(folder, "events.json")
        # The CLI offers `--event-log` only with this variable, which Automation API sets too.
        env["PULUMI_DEBUG_COMMANDS"] = "true"
        own_flags = [*_pack_flags(config, env, Path(folder)), "--event-log", str(events)]
        command = ["pulumi", verb, *own_flags, *flags]
        ended = _run_pulumi(command, env, output)
        if ended.code and not ended.stopped and event_log.only_replacements_failed(events):
            print(_AGAIN, file=sys.stderr, flush=True)
            ended = _run_pulumi(command, env | {NO_DRY_RUNS: "true"}, output)
    return ended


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


def _run_pulumi(command: Sequence[str], env: Mapping[str, str], output: int | None) -> Exit:
    """Runs Pulumi, and sees to it that it gets each interrupt exactly once.

    Pulumi winds down on the first. A second ends it at once, and can leave a step half done.
    """
    # A terminal sends Ctrl-C to Pulumi itself. Elsewhere Pulumi is kept out of our process group.
    is_on_a_terminal = os.isatty(0)
    try:
        process = subprocess.Popen(
            command, env=env, stdout=output, start_new_session=not is_on_a_terminal
        )
    except FileNotFoundError:
        raise GuardError("the Pulumi CLI is not on PATH.") from None
    received = []

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        if not (is_on_a_terminal and number != signal.SIGTERM):
            process.send_signal(signal.SIGINT)

    before = {stop: signal.signal(stop, pass_on) for stop in _STOP_SIGNALS}
    try:
        code = process.wait()
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
    return Exit(code, stopped=bool(received))
