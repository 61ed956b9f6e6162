"""The real CLI and the real pack, with the stand-in for the Kubernetes plugin."""

import pytest

from tools import demo, toolbox
from tools.workspace import STACK, Workspace


@pytest.fixture
def workspace(tmp_path):
    made = Workspace(tmp_path, toolbox.pulumi())
    made.use_standin()
    demo.lay_out(made)
    (made.project / "pip.py").write_text("print('[]')")
    return made


@pytest.fixture
def deployed(workspace):
    workspace.must("stack", "init", STACK)
    workspace.must("up", "--skip-preview")
    return workspace
