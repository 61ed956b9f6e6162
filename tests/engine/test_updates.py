"""`k8s-guard up`, `k8s-guard path`, and the preview that the pack runs for an update."""

import contextlib
import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.e2e.support.cluster import wait_for
from tests.support import leaks
from tests.support.policy_pages import Example
from tools import demo
from tools.workspace import ROOT, STACK

from .test_gate import GROWTH, append
from .test_runs import objects

_PREVIEWING = "k8s-guard: previewing this update"


def remove_everything(workspace):
    (workspace.project / "__main__.py").write_text("")
    return objects(workspace)


def unpreviewed(workspace, *flags, config=None, **env):
    return workspace.pulumi("up", "--skip-preview", *flags, *workspace.pack_flags(config), env=env)


def test_up_deploys_a_harmless_edit_and_stops_at_a_loss(deployed):
    deployed.install_command()
    demo.lay_out(deployed, GROWTH)
    done = deployed.shell("k8s-guard up -- --yes")
    assert (done.returncode, _PREVIEWING in done.stdout) == (0, False), done.stdout
    before = remove_everything(deployed)
    assert "20Gi" in "".join(before.values())
    for flags in ("--yes", "--skip-preview"):
        done = deployed.shell(f"k8s-guard up -- {flags}")
        assert (bool(done.returncode), "no-delete" in done.stdout) == (True, True)
        assert done.stderr.splitlines()[-1].startswith("k8s-guard: refused by no-delete.")
    assert objects(deployed) == before
    leaks.assert_none(deployed)


@pytest.mark.parametrize(
    "line", ["k8s-guard up -- --yes", 'pulumi up --yes --policy-pack "$(k8s-guard path)"']
)
def test_no_update_runs_if_the_pack_cannot_be_written(deployed, line):
    deployed.install_command()
    before = remove_everything(deployed)
    done = deployed.shell(line, {"XDG_CACHE_HOME": str(deployed.project / "Pulumi.yaml")})
    assert (bool(done.returncode), "set XDG_CACHE_HOME" in done.stderr) == (True, True)
    assert objects(deployed) == before


def test_up_passes_one_interrupt_on_once(deployed):
    deployed.install_command()
    append(deployed, "import time\nopen('waiting', 'w').close()\ntime.sleep(3)")
    command = [deployed.root / "bin" / "k8s-guard", "up", "--", "--yes"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    where = {"cwd": deployed.project, "env": deployed.env, "start_new_session": True}
    with subprocess.Popen(command, text=True, **streams, **where) as process:
        wait_for((deployed.project / "waiting").exists, "the program")
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=50)[0]
    assert process.returncode
    assert "terminating" not in said.replace("terminating immediately", "")


def test_a_way_of_skipping_the_preview_that_the_pack_does_not_know(deployed):
    """The pack is made blind to the flag. It still finds no proof of a preview."""
    before = remove_everything(deployed)
    pack = deployed.pack_after("from policies.sources import flags\nflags._SHORT['f'] = 'other'")
    outcome = deployed.pulumi("up", "-f", *deployed.pack_flags(pack=pack))
    assert outcome.refused_by == ["no-delete"], outcome.output
    assert objects(deployed) == before


def test_a_program_that_ends_before_it_registers_anything(deployed):
    """Python stands in for Go, .NET and Java, whose programs can return before the SDK starts."""
    before = objects(deployed)
    prelude = "from policies.pack import startup\nstartup._ALWAYS_REGISTER_A_STACK = ()"
    flags = deployed.pack_flags(pack=deployed.pack_after(prelude))
    assert deployed.must("up", "--skip-preview", *flags).violations == ()
    (deployed.project / "__main__.py").write_text("import os\nos._exit(0)")
    outcome = deployed.pulumi("up", "--skip-preview", *flags)
    assert (bool(outcome.code), "no-delete: Namespace shop" in outcome.output) == (True, True)
    assert objects(deployed) == before


def test_the_preview_has_the_updates_folder_config_and_flags(deployed):
    append(deployed, "assert pulumi.Config().require('a') + os.environ['B'] == 'onetwo'")
    program = deployed.project / "__main__.py"
    (deployed.project / "src").mkdir()
    program.write_text(f"import os\n{program.read_text()}")
    for file in deployed.project.glob("*.py"):
        file.rename(deployed.project / "src" / file.name)
    deployed.configure_project(main="src/")
    (deployed.project / "Pulumi.dev.yaml").rename(deployed.project / "other.yaml")
    deployed.project = deployed.root
    pack = os.path.relpath(ROOT, deployed.root / "project")
    flags = ("-C", "project", "-s", "dev", "--config-file=other.yaml", "-c", "a=one", "--diff")
    outcome = deployed.pulumi("up", "-f", *flags, "--policy-pack", pack, env={"B": "two"})
    assert (outcome.code, outcome.violations) == (0, ()), outcome.output


def test_a_slow_preview_is_not_cut_off_and_says_that_it_runs(deployed):
    append(deployed, "import time\ntime.sleep(7 * pulumi.runtime.is_dry_run())")
    outcome = unpreviewed(deployed, K8S_GUARD_TIMEOUT="5")
    assert (outcome.code, outcome.violations) == (0, ()), outcome.output
    assert _PREVIEWING in outcome.output


@pytest.mark.parametrize(
    ("config", "refused_by", "verdict"),
    [
        ({}, ["unpreviewed-update"], "refused"),
        ({"unpreviewed-update": "advisory"}, [], "partly-checked"),
        ({"unpreviewed-update": "disabled"}, [], "partly-checked"),
        ({"setup": {"exempt": ["unpreviewed-update *"]}}, [], "passed"),
    ],
)
def test_a_preview_that_fails_shows_its_error_on_the_terminal_alone(
    deployed, config, refused_by, verdict
):
    append(deployed, "assert not pulumi.runtime.is_dry_run(), 'canary'")
    outcome = unpreviewed(deployed, config=config, K8S_GUARD_REPORT="report.json")
    report = (deployed.project / "report.json").read_text()
    assert (outcome.refused_by, json.loads(report)["verdict"]) == (refused_by, verdict)
    assert "canary" in outcome.output
    assert "canary" not in report


def test_observe_mode_says_before_the_first_step_what_would_have_been_refused(deployed):
    remove_everything(deployed)
    outcome = unpreviewed(deployed, config={"all": "advisory"}, K8S_GUARD_REPORT="report.json")
    findings = json.loads((deployed.project / "report.json").read_text())["findings"]
    assert outcome.code == 0
    expected = [("no-delete", True)]
    assert sorted((f["policy"], f["wouldRefuse"]) for f in findings) == expected


def test_a_stack_with_nothing_to_lose_is_not_previewed(workspace):
    workspace.must("stack", "init", STACK)
    outcome = unpreviewed(workspace)
    assert (outcome.code, _PREVIEWING in outcome.output) == (0, False)


def test_a_killed_update_leaves_nothing_of_its_preview(deployed):
    sleep = "open('waiting', 'w').close(), time.sleep(600)"
    append(deployed, f"import time\npulumi.runtime.is_dry_run() and ({sleep})")
    command = ["pulumi", "up", "--skip-preview", *deployed.pack_flags()]
    where = {"cwd": deployed.project, "env": deployed.env, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, **where) as process:
        wait_for((deployed.project / "waiting").exists, "the pack's preview")
        everything = psutil.Process(process.pid).children(recursive=True)
        (preview,) = (each for each in everything if each.cmdline()[1:2] == ["preview"])
        of_the_preview = [preview, *preview.children(recursive=True)]
        process.kill()
    try:
        wait_for(lambda: not {*of_the_preview} & {*leaks.processes(deployed)}, "its end", 30)
    finally:
        # A killed CLI leaves its own language host and plugins running.
        for each in everything:
            with contextlib.suppress(psutil.Error):
                each.kill()


def test_the_example_on_the_page_of_unpreviewed_update(workspace, request):
    example = Example("unpreviewed-update")

    def write(stage):
        lines = (line[1:] for line in example.block("diff").splitlines() if line[0] != "+-"[stage])
        opening = "import pulumi, pulumi_kubernetes as k8s\nfrom cluster import provider\n"
        opening += "opts = pulumi.ResourceOptions(provider=provider)\n"
        (workspace.project / "__main__.py").write_text(opening + "\n".join(lines))

    write(0)
    workspace.must("stack", "init", STACK)
    workspace.must("up", "--skip-preview")
    write(1)
    (found,) = unpreviewed(workspace).violations
    said = f"[mandatory] {found.policy}\n{found.message}"
    example.check(said, update=request.config.getoption("--update-snapshots"))
