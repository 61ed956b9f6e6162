"""The incident that motivates the pack, in each of the three ways that a CLI starts a pack."""

import json

import pytest

from tools import demo
from tools.toolbox import NEW_CLI, OLD_CLI
from tools.workspace import STACK

from .support.cluster import kubeconfig
from .support.stack import StackUnderTest

# What a current language host does, which is not to be had for the tests.
_CURRENT_HOST = f"""
os.chdir(os.path.dirname(__file__))
os.environ.update(
    PULUMI_ORGANIZATION="organization", PULUMI_PROJECT="shop", PULUMI_STACK={STACK!r},
    PULUMI_DRY_RUN="false",
)
"""


def lay_out(stack, edit=None):
    demo.lay_out(stack.workspace, edit)
    file = stack.workspace.project / "database.py"
    file.write_text(file.read_text().replace('"shop"', repr(stack.name)).replace("gp2", "fast"))


def deploy_the_example(tmp_path, environment, cli):
    stack = StackUnderTest(tmp_path, environment, lay_out, cli)
    config = kubeconfig({"production": environment.clusters["a"].describe()}, "production")
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    stack.workspace.env["KUBECONFIG"] = str(tmp_path / "kubeconfig")
    lay_out(stack)
    stack.begin()
    lay_out(stack, demo.CIRCULAR_IMPORT)
    return stack


@pytest.mark.ci
@pytest.mark.parametrize(
    ("cli", "prelude"), [(OLD_CLI, ""), (NEW_CLI, ""), (NEW_CLI, _CURRENT_HOST)], ids=[1, 2, 3]
)
def test_a_circular_import_is_stopped(tmp_path, environment, cli, prelude):
    stack = deploy_the_example(tmp_path, environment, cli)
    before = stack.objects()
    if prelude:
        stack.pack = stack.workspace.pack_after(prelude)
    outcome = stack.run(1, "up", "--skip-preview")
    assert outcome.refused_by == ["no-default-provider"], outcome.output
    assert 'has lost its provider "production"' in stack.messages
    assert len(before) == 2
    assert stack.lost(before) == []


def test_without_the_pack_it_deletes_everything(tmp_path, environment):
    stack = deploy_the_example(tmp_path, environment, OLD_CLI)
    before = stack.objects()
    assert stack.run(1, "up", "--skip-preview", guarded=False).code == 0
    assert len(stack.lost(before)) == 2
