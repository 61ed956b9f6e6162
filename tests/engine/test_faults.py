"""Whatever goes wrong, nothing is lost, the message names the cause, and nothing is left behind."""

import contextlib
import json
import os
import select
import shutil
import subprocess

import pytest

from tests.support import leaks
from tools import demo
from tools.workspace import STACK

from .test_runs import RENAME, objects

PROMPT = b"to remember):"


def refused_with(workspace, prelude, words):
    demo.lay_out(workspace, RENAME)
    before = objects(workspace)
    flags = workspace.pack_flags(pack=workspace.pack_after(prelude))
    outcome = workspace.pulumi("up", "--skip-preview", *flags)
    assert outcome.refused_by == ["setup"], outcome.output
    assert words in outcome.output
    assert "Traceback" not in outcome.output
    assert objects(workspace) == before
    leaks.assert_none(workspace)
    return outcome


def cut_off(file):
    file.write_text(file.read_text()[:900])


def never_answer(file):
    file.unlink()
    os.mkfifo(file)


def make_newer(file):
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 99}))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (os.remove, "no stack named"),
        (cut_off, "unexpected end of JSON"),
        (make_newer, "version 99"),
        (never_answer, "did not finish in 5 s"),
    ],
)
def test_the_export_goes_wrong(deployed, spoil, words):
    """Only the pack sees the spoiled copy of the backend."""
    copy = shutil.copytree(deployed.root / "state", deployed.root / "spoiled")
    file = copy / deployed.checkpoint.relative_to(deployed.root / "state")
    file.with_suffix(".json.attrs").unlink(missing_ok=True)
    spoil(file)
    deployed.env |= {"K8S_GUARD_TIMEOUT": "5"} if spoil is never_answer else {}
    refused_with(deployed, f"os.environ['PULUMI_BACKEND_URL'] = {copy.as_uri()!r}", words)


def test_an_exception_in_the_pack(deployed):
    prelude = "from policies.forecast import forecast\nforecast.decide = lambda *_: {}['canary']"
    outcome = refused_with(deployed, prelude, "the pack itself failed with KeyError")
    assert "canary" not in outcome.output


def test_an_exception_while_the_approvals_are_read(deployed):
    prelude = "from policies.pack import startup\nstartup.from_stack_config = lambda *_: {}[0]"
    refused_with(deployed, prelude, "the pack itself failed with KeyError")


def test_an_exception_past_every_handler_fails_the_update(deployed):
    demo.lay_out(deployed, RENAME)
    before = objects(deployed)
    pack = deployed.pack_after("from policies.pack import startup\nstartup.build_judge = None")
    assert deployed.pulumi("up", "--skip-preview", *deployed.pack_flags(pack=pack)).code
    assert objects(deployed) == before


def test_a_wrong_timeout(deployed):
    refused_with(deployed, "os.environ['K8S_GUARD_TIMEOUT'] = '2m'", "whole number of seconds")


def type_the_passphrase(workspace, *arguments):
    passphrase = workspace.env["PULUMI_CONFIG_PASSPHRASE"]
    env = {k: v for k, v in workspace.env.items() if k not in ("PULUMI_CONFIG_PASSPHRASE", "CI")}
    ours, terminal = os.openpty()
    with subprocess.Popen(
        ["pulumi", "--color=never", *arguments, "--diff"],
        cwd=workspace.project,
        env=env | {"PULUMI_DISABLE_CI_DETECTION": "true", "TERM": "xterm"},
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):
            while select.select([ours], [], [], 60)[0] and (chunk := os.read(ours, 4096)):
                if PROMPT not in output and PROMPT in output + chunk:
                    os.write(ours, f"{passphrase}\r".encode())
                output += chunk
                # Newer prompts ask the terminal where its cursor is.
                os.write(ours, b"\x1b[40;120R" * chunk.count(b"\x1b[6n"))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
    os.close(ours)
    return process.returncode, " ".join(output.decode().split())


@pytest.mark.parametrize("secret", [True, False])
def test_a_typed_passphrase_matters_only_where_a_secret_does(workspace, secret):
    kubeconfig = "pulumi.Output.secret('{}')" if secret else "'{}'"
    (workspace.project / "cluster.py").write_text(
        "import pulumi, pulumi_kubernetes as k8s\n"
        "pulumi.export('unrelated', pulumi.Output.secret('x'))\n"
        f"provider = k8s.Provider('production', kubeconfig={kubeconfig})"
    )
    workspace.must("stack", "init", STACK)
    workspace.must("up", "--skip-preview")
    code, output = type_the_passphrase(workspace, "preview", *workspace.pack_flags())
    assert "Enter your passphrase" in output
    assert bool(code) == secret, output
    assert ("If you typed the passphrase, set PULUMI_CONFIG_PASSPHRASE" in output) == secret


def test_odd_resources_of_other_providers_are_no_obstacle(deployed):
    with (deployed.project / "__main__.py").open("a") as program:
        program.write("""
deep = "bottom"
for _ in range(25):
    deep = {"a": deep}
pulumi.ComponentResource("odd:index:Thing", "a::b \\"c\\" \\n é", {
    "asset": pulumi.StringAsset("x"),
    "archive": pulumi.AssetArchive({"a": pulumi.FileAsset("cluster.py")}),
    "reference": database.claim,
    "huge": "x" * 6_000_000,
    "deep": deep,
}).register_outputs({"asset": pulumi.StringAsset("x"), "reference": database.claim, "deep": deep})
""")
    assert deployed.must("up", "--yes", *deployed.pack_flags()).violations == ()
    assert deployed.must("preview", *deployed.pack_flags()).violations == ()
