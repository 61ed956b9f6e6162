"""What commit e051e8c offered, through public names alone. Add to this, and change nothing.

`released/` has a real export and plan, a pack config, and that commit's answers to them. The plan
carries the stack's approvals.
"""

import dataclasses
import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s
import pytest

from policies import testing
from policies.cli.main import main

STORED = Path(__file__).parent / "released"
STATE, PLAN, CONFIG = (f"--{name}={STORED / name}.json" for name in ("state", "plan", "config"))
NAMES = {
    "policies": "__version__",
    "policies.cli.main": "main",
    "policies.pack.server": "serve",
    "policies.testing": "Finding GuardError Harness Report UnseenWarning",
    "policies.testing.plugin": "k8s_guard",
}
SIGNATURES = {
    "__init__": "config=None, *, project='project', stack='stack', on_report=None",
    "configure": "config",
    "set_config": "key, value, *, secret=False",
    "approve": "approval_id, reason",
    "deploy": "source",
    "propose": "program, command='up', *, config=None",
}
POLICIES = """no-ambient-cluster no-default-provider no-delete no-helm-data-loss no-replace
    no-shrink setup undecided-change unpreviewed-update unused-approval"""


@pytest.mark.parametrize("module", NAMES)
def test_importable_names(module):
    assert set(NAMES[module].split()) <= set(dir(importlib.import_module(module)))


@pytest.mark.parametrize("method", SIGNATURES)
def test_the_harness_takes_the_same_arguments(method):
    signature = inspect.signature(getattr(testing.Harness(), method))
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    assert str(inspect.Signature(bare)).startswith(f"({SIGNATURES[method]}")
    assert all(p.default is not p.empty for p in bare[SIGNATURES[method].count(",") + 1 :])


def test_the_members_of_the_harness_a_report_and_a_finding():
    assert {"project", "stack", "cli_version", "mocks"} <= set(dir(testing.Harness()))
    members = {"blocked", "passed", "policies", "advisories", "findings", "approval_ids", "unseen"}
    assert members <= set(dir(testing.Report(())))
    finding = testing.Finding("no-delete", True, "urn", "text", "0123abcd", False)
    fields = ["policy", "mandatory", "urn", "message", "approval_id", "approved"]
    assert [field.name for field in dataclasses.fields(finding)][:6] == fields
    assert finding.level == "mandatory"
    assert issubclass(testing.UnseenWarning, UserWarning)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        *((["check", STATE, PLAN, f"--format={name}"], 1) for name in ("text", "json", "markdown")),
        *((["audit", STATE, f"--format={name}"], 0) for name in ("text", "json", "markdown")),
        *((["explain", name], 0) for name in POLICIES.split()),
        # CHANGELOG.md has this one change: "Partly checked" exits 0 only with the flag.
        (["check", STATE, PLAN, CONFIG], 2),
        (["check", STATE, PLAN, CONFIG, "--allow-undecided"], 0),
        (["check", STATE, f"--plan={STORED / 'state.json'}"], 2),
        (["audit", "--state=missing.json"], 2),
        (["explain", "nothing"], 2),
        (["path"], 0),
        (["bundle", "folder"], 0),
    ],
)
def test_commands_flags_and_exit_codes(arguments, code, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == code


@pytest.mark.parametrize(("arguments", "code"), [(["--version"], 0), ([], 2), (["--no"], 2)])
def test_the_command_as_a_module(arguments, code):
    command = [sys.executable, "-m", "policies.cli", *arguments]
    assert subprocess.run(command, cwd=STORED.parents[2], capture_output=True).returncode == code


def within(recorded, now):
    """`now`, less the keys that later releases added. Wording may change too."""
    if isinstance(recorded, dict):
        return {key: within(recorded[key], now[key]) for key in recorded}
    if isinstance(recorded, list):
        return [within(*pair) for pair in zip(recorded, now, strict=True)]
    return "TEXT" if recorded == "TEXT" and isinstance(now, str) else now


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("check", ["check", STATE, PLAN]),
        ("check-with-config", ["check", STATE, PLAN, CONFIG]),
        ("audit", ["audit", STATE, CONFIG]),
    ],
)
def test_stored_files_get_the_same_verdicts_and_ids(name, arguments, capsys):
    main([*arguments, "--format=json"])
    recorded = json.loads((STORED / f"{name}.json").read_text())
    assert within(recorded, json.loads(capsys.readouterr().out)) == recorded


def test_the_harness_opens_the_stored_state_config_and_approvals():
    def shrunk():
        k8s.core.v1.PersistentVolumeClaim(
            "shop-renamed",
            metadata={"name": "old", "namespace": "shop"},
            spec={
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": "fast",
                "resources": {"requests": {"storage": "5Gi"}},
            },
            opts=pulumi.ResourceOptions(provider=k8s.Provider("shop-k8s", context="a")),
        )

    harness, command = testing.Harness(STORED / "config.json"), "preview -t **::shop-renamed"
    harness.deploy(STORED / "state.json")
    assert harness.propose(shrunk, command, config={}).approval_ids == ["cf4018f3"]
    harness.approve("cf4018f3", "on purpose")
    with pytest.warns(testing.UnseenWarning):
        assert [f.approved for f in harness.propose(shrunk, command).findings] == [True]
