"""A CLI that is interrupted or killed while the pack is at work."""

import contextlib
import json
import re
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.support import leaks
from tools.toolbox import NEW_CLI, OLD_CLI

from .cases import claims
from .support.cluster import wait_for


@contextlib.contextmanager
def an_update(stack, *flags):
    workspace = stack.workspace
    process = subprocess.Popen(
        ["pulumi", "up", "--skip-preview", "--non-interactive", *flags],
        cwd=workspace.project,
        env=workspace.env | stack.at(1),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        # A killed CLI leaves its own language host and plugins running.
        for started in leaks.processes(workspace):
            with contextlib.suppress(psutil.Error):
                started.kill()


@pytest.mark.parametrize("cli", [NEW_CLI, OLD_CLI])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_pack_and_its_plugin_end_with_the_cli(begin, cli, how):
    stack = begin(claims.storage_class_changed, cli=cli)
    before, workspace = stack.objects(), stack.workspace
    started = workspace.root / "started"
    stack.use_plugin(f"touch {started}; exec sleep 600")
    with an_update(stack, *workspace.pack_flags(pack=stack.pack)) as process:
        wait_for(started.exists, "the pack's plugin")
        # An impatient user presses Ctrl-C until it ends.
        wait_for(lambda: process.send_signal(how) or process.poll() is not None, "the CLI to end")
        ours = ("wrapped-pack", "supervisor.py", "sleep 600")
        leaks.assert_none(
            workspace, lambda line: any(w in line for w in ours) and "pulumi-language" not in line
        )
    assert stack.lost(before) == []


def renamed_and_held_up(s):
    claim = s.claim(name=s.edit("data", "new"))
    if s.stage and s.env("HOLD"):
        claim.id.apply(lambda _: time.sleep(600))


def test_what_a_killed_update_left_pending_is_refused(begin):
    stack = begin(renamed_and_held_up)
    before, workspace = stack.objects(), stack.workspace
    workspace.env["HOLD"] = "1"
    with an_update(stack):
        pending = re.compile(r'"delete":\s*true')
        wait_for(lambda: pending.search(workspace.checkpoint.read_text()), "half a replacement")
    del workspace.env["HOLD"]
    workspace.must("cancel", "--yes")
    outcome = stack.run(1, "up", "--skip-preview")
    assert outcome.refused_by == ["no-replace"], outcome.output
    assert "stopped halfway" in stack.messages
    assert stack.lost(before) == []


def waits_before_its_last_resource(s):
    s.base()
    if s.stage:
        s.config_map("a").urn.apply(lambda _: (Path("waiting").touch(), time.sleep(60)))


def test_the_report_of_a_preview_that_is_interrupted_has_not_passed(begin):
    stack = begin(waits_before_its_last_resource)
    workspace, report = stack.workspace, stack.workspace.root / "report.json"
    env = workspace.env | stack.at(1) | {"K8S_GUARD_REPORT": str(report)}
    command = ["pulumi", "preview", *workspace.pack_flags()]
    with subprocess.Popen(command, cwd=workspace.project, env=env) as process:
        wait_for((workspace.project / "waiting").exists, "the program")
        process.send_signal(signal.SIGINT)
    assert json.loads(report.read_text())["verdict"] == "not-judged"
