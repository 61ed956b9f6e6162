"""The incident that motivates the pack, in each of the three ways that a CLI starts a pack."""

import json

import pytest

from tools import demo
from tools.toolbox import NEW_CLI, OLD_CLI
from tools.workspace import STACK

from .cluster import kubeconfig
from .trial import Trial

# What a current language host does, which is not to be had for the tests.
_CURRENT_HOST = f"""
os.chdir(os.path.dirname(__file__))
os.environ.update(
    PULUMI_ORGANIZATION="organization", PULUMI_PROJECT="shop", PULUMI_STACK={STACK!r},
    PULUMI_DRY_RUN="false",
)
"""


def lay_out(trial, edit=None):
    demo.lay_out(trial.workspace, edit)
    file = trial.workspace.project / "database.py"
    file.write_text(file.read_text().replace('"shop"', repr(trial.name)).replace("gp2", "fast"))


def deploy_the_example(tmp_path, world, cli):
    trial = Trial(tmp_path, world, lay_out, cli)
    config = kubeconfig({"production": world.clusters["a"].describe()}, "production")
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    trial.workspace.env["KUBECONFIG"] = str(tmp_path / "kubeconfig")
    lay_out(trial)
    trial.begin()
    lay_out(trial, demo.CIRCULAR_IMPORT)
    return trial


@pytest.mark.ci
@pytest.mark.parametrize(
    ("cli", "prelude"), [(OLD_CLI, ""), (NEW_CLI, ""), (NEW_CLI, _CURRENT_HOST)], ids=[1, 2, 3]
)
def test_a_circular_import_is_stopped(tmp_path, world, cli, prelude):
    trial = deploy_the_example(tmp_path, world, cli)
    before = trial.objects()
    if prelude:
        trial.pack = trial.workspace.pack_after(prelude)
    outcome = trial.run(1, "up", "--skip-preview")
    assert outcome.refused_by == ["no-default-provider"], outcome.output
    assert 'has lost its provider "production"' in trial.messages
    assert len(before) == 2
    assert trial.lost(before) == []


def test_without_the_pack_it_deletes_everything(tmp_path, world):
    trial = deploy_the_example(tmp_path, world, OLD_CLI)
    before = trial.objects()
    assert trial.run(1, "up", "--skip-preview", guarded=False).code == 0
    assert len(trial.lost(before)) == 2
