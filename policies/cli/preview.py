"""`k8s-guard preview`: the real preview with the pack, and the pack's own report of it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from ..messages import formats
from ..messages.report import Report, of_a_run
from ..model.errors import GuardError
from ..model.values import Value
from ..rules.catalog import POLICIES
from ..sources.report_file import VARIABLE
from . import folders

_PACK, _CONFIG = "PULUMI_OPTION_POLICY_PACK", "PULUMI_OPTION_POLICY_PACK_CONFIG"


def run(config: Value | None, flags: Sequence[str]) -> tuple[str, Report]:
    """The stack's name, if the run got so far, and the report."""
    pack, env = folders.installed_pack(), dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="k8s-guard-") as folder:
        file, copy = Path(folder, "report.json"), Path(folder, "config.json")
        # Where the environment turns this pack on already, a flag would run it twice.
        is_on = env.get(_PACK) == str(pack)
        given = [] if is_on else ["--policy-pack", str(pack)]
        if config is not None:
            # The CLI reads only plain UTF-8, and from the folder that --cwd names.
            copy.write_text(json.dumps(config))
            given += ["--policy-pack-config", str(copy)]
            env = {name: value for name, value in env.items() if name != _CONFIG or not is_on}
        code, stopped = _to_its_end(
            ["pulumi", "preview", *given, *flags], env | {VARIABLE: str(file)}
        )
        stack, findings, finished = (
            formats.from_json(file.read_text()) if file.exists() else ("", [], False)
        )
    # An engine that is stopped shows the pack a result without the resources that it did not reach.
    findings = [f for f in findings if not (stopped and POLICIES[f.policy].on_stack)]
    # A refusal fails the preview, so only without one does a failure say anything more.
    is_refused = any(finding.mandatory for finding in findings)
    return stack, of_a_run(findings, finished=finished and not stopped and (is_refused or not code))


def _to_its_end(command: Sequence[str], env: dict[str, str]) -> tuple[int, bool]:
    """Its exit code, and whether it was told to stop."""
    try:
        process = subprocess.Popen(command, env=env, stdout=sys.stderr.fileno())
    except FileNotFoundError:
        raise GuardError("the Pulumi CLI is not on PATH.") from None
    # Pulumi winds down on an interrupt, and the report then says that it was cut short.
    stops = (signal.SIGINT, signal.SIGTERM)
    stopped = threading.Event()

    def pass_on(*_: object) -> None:
        stopped.set()
        process.send_signal(signal.SIGINT)

    before = [signal.signal(stop, pass_on) for stop in stops]
    try:
        return process.wait(), stopped.is_set()
    finally:
        for stop, handler in zip(stops, before, strict=True):
            signal.signal(stop, handler)
