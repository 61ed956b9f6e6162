"""The pack finds the state by itself, however the CLI is run."""

import shutil
from pathlib import Path

import pytest

from tools import demo, toolbox
from tools.workspace import STACK, Workspace

RENAME = demo.EDITS[1]


def objects(workspace):
    return {file.name: file.read_text() for file in (workspace.root / "objects").iterdir()}


def refuses_the_rename(workspace, *flags):
    demo.lay_out(workspace, RENAME)
    before = objects(workspace)
    outcome = workspace.pulumi("up", "--skip-preview", *flags, *workspace.pack_flags())
    assert outcome.refused_by == ["no-replace"], outcome.output
    assert objects(workspace) == before


def test_the_demo_gets_its_verdicts(tmp_path, capsys):
    workspace = Workspace(tmp_path, toolbox.pulumi())
    workspace.use_standin()
    assert demo.demonstrate(workspace) == []
    assert "stand-in" in capsys.readouterr().out


def test_a_first_deploy_is_silent(workspace):
    workspace.must("stack", "init", STACK)
    assert workspace.must("up", "--yes", *workspace.pack_flags()).violations == ()
    assert len(objects(workspace)) == 2


def test_a_stack_that_is_not_the_selected_one(deployed):
    deployed.must("stack", "init", "other")
    refuses_the_rename(deployed, "--stack", STACK)


def test_a_backend_that_only_the_project_names(deployed):
    deployed.configure_project(backend={"url": deployed.env.pop("PULUMI_BACKEND_URL")})
    project, deployed.project = deployed.project, deployed.root
    (project / "database.py").write_text(
        (project / "database.py").read_text().replace(RENAME.before, RENAME.after)
    )
    outcome = deployed.pulumi("preview", "--cwd", "project", *deployed.pack_flags())
    assert outcome.refused_by == ["no-replace"], outcome.output


@pytest.mark.parametrize("variable", ["LEGACY_LAYOUT", "GZIP"])
def test_other_layouts_of_a_diy_backend(workspace, variable):
    workspace.env[f"PULUMI_DIY_BACKEND_{variable}"] = "true"
    workspace.must("stack", "init", STACK)
    workspace.must("up", "--skip-preview")
    assert not workspace.checkpoint.exists()
    refuses_the_rename(workspace)


def test_a_cli_of_another_name(deployed):
    real = shutil.which("pulumi", path=deployed.env["PATH"])
    renamed = shutil.copy(real, deployed.root / "bin" / "deploy-tool")
    deployed.script("pulumi", f'exec {renamed} "$@"')
    refuses_the_rename(deployed)


def test_a_stack_without_kubernetes_passes_whatever_is_wrong(workspace):
    (workspace.project / "__main__.py").write_text("")
    workspace.must("stack", "init", STACK)
    pack = workspace.pack_after("os.environ['PULUMI_BACKEND_URL'] = 'file:///nowhere'")
    flags = workspace.pack_flags({"setup": {"misspelled": True}}, pack)
    assert workspace.must("up", "--yes", *flags).refused_by == []


def test_a_misspelled_setting_reaches_the_pack(deployed):
    outcome = deployed.pulumi("preview", *deployed.pack_flags({"setup": {"exempts": []}}))
    assert outcome.refused_by == ["setup"]
    assert 'Did you mean "exempt"?' in outcome.output


@pytest.mark.parametrize(
    ("level", "refused", "advised"),
    [
        ("disabled", [], []),
        ("advisory", [], ["no-replace"]),
        ("mandatory", ["no-replace"], []),
        ("remediate", ["no-replace"], []),
    ],
)
def test_levels_under_all(deployed, level, refused, advised):
    demo.lay_out(deployed, RENAME)
    outcome = deployed.pulumi("up", "--skip-preview", *deployed.pack_flags({"all": level}))
    assert (outcome.refused_by, outcome.advised_by) == (refused, advised), outcome.output
    assert bool(outcome.code) == bool(refused)


def test_the_pack_never_starts_for_a_destroy(deployed):
    """The docs list this as something that the pack cannot stop."""
    outcome = deployed.pulumi("destroy", "--yes", *deployed.pack_flags())
    assert "unknown flag: --policy-pack" in outcome.output


def test_a_cli_that_shows_as_another_program(deployed):
    """The system's loader stands in for an emulator, which shows in the same way."""
    real, loader = (
        shutil.which("pulumi", path=deployed.env["PATH"]),
        [*Path("/").glob("lib*/ld-*.so*")],
    )
    deployed.script("pulumi", f'exec {loader[0]} {real} "$@"')
    refuses_the_rename(deployed)


_PACKAGED = """
import copy, os
from cluster import provider
packaged = copy.copy(provider)
packaged.package = "acme"
metadata = {"name": os.environ.get("NAME", "pg"), "namespace": "shop"}
body = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": metadata}
options = pulumi.ResourceOptions(provider=packaged)
pulumi.CustomResource("acme:postgresql.cnpg.io/v1:Cluster", "pg", body, options)
"""


def test_a_custom_resource_of_another_package(workspace):
    """The provider that the end-to-end tests build is too old to take such a type."""
    with (workspace.project / "__main__.py").open("a") as program:
        program.write(_PACKAGED)
    workspace.must("stack", "init", STACK)
    workspace.must("up", "--skip-preview")
    assert workspace.must("preview", *workspace.pack_flags()).violations == ()
    renamed = workspace.pulumi("preview", *workspace.pack_flags(), env={"NAME": "other"})
    assert renamed.refused_by == ["no-replace"], renamed.output


def test_the_plugin_answers_in_an_update_that_asked_for_it_before_the_engine_had_one(deployed):
    demo.lay_out(deployed, RENAME)
    outcome = deployed.pulumi("up", "--skip-preview", *deployed.pack_flags())
    assert 'metadata.name changes from "shop" to "store"' in outcome.output


@pytest.mark.parametrize("by_name", [True, False])
def test_a_policy_that_only_advises_blocks_if_the_file_names_it(deployed, by_name):
    deployed.must("config", "set", "k8s-guard:approve-0123abcd", "done")
    config = {"all": "mandatory"} | ({"unused-approval": "mandatory"} if by_name else {})
    (finding,) = deployed.pulumi("preview", *deployed.pack_flags(config)).violations
    assert (finding.policy, finding.mandatory) == ("unused-approval", by_name)
