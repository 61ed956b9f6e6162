"""`make demo`: the real Pulumi CLI and the pack, on `examples/database` and four edits to it."""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import toolbox
from .workspace import ROOT, STACK, Workspace

_EXAMPLE = ROOT / "examples" / "database"
_QUIET = "--suppress-progress"


@dataclass(frozen=True)
class Edit:
    title: str
    file: str
    before: str
    after: str
    refused_by: list[str]


CIRCULAR_IMPORT = Edit(
    "A circular import leaves provider=None",
    "cluster.py",
    "import pulumi_kubernetes as k8s\n",
    "import pulumi_kubernetes as k8s\nimport database\n",
    ["no-default-provider"],
)
EDITS = (
    CIRCULAR_IMPORT,
    Edit(
        "The Namespace is renamed",
        "database.py",
        '{"name": "shop"}',
        '{"name": "store"}',
        ["no-replace"],
    ),
    Edit(
        "The claim shrinks: 10G is less than 10Gi", "database.py", '"10Gi"', '"10G"', ["no-shrink"]
    ),
    Edit("The claim grows, which is harmless", "database.py", '"10Gi"', '"20Gi"', []),
)


def lay_out(workspace: Workspace, edit: Edit | None = None) -> None:
    # An edit can keep a file's size and second, which is all that Python's cache looks at.
    shutil.rmtree(workspace.project / "__pycache__", ignore_errors=True)
    for file in _EXAMPLE.glob("*.py"):
        text = file.read_text()
        if edit and edit.file == file.name:
            text = text.replace(edit.before, edit.after)
        (workspace.project / file.name).write_text(text)


def _heading(text: str) -> None:
    print(f"\n{'=' * 100}\n{text}\n{'=' * 100}", flush=True)


def demonstrate(workspace: Workspace) -> list[str]:
    """The titles of the edits whose verdict was not the expected one."""
    version = workspace.must("version").output.strip()
    print(f"This is the real Pulumi CLI ({version}) and the real pack, in a temporary folder.")
    print("There is no cluster: a small stand-in takes the place of the Kubernetes plugin.")
    lay_out(workspace)
    workspace.must("stack", "init", STACK)
    _heading("Deploy examples/database\n$ pulumi up --skip-preview --policy-pack .")
    print(workspace.must("up", "--skip-preview", _QUIET, *workspace.pack_flags()).output)
    wrong = []
    for number, edit in enumerate(EDITS, 1):
        lay_out(workspace, edit)
        _heading(f"Edit {number} of {len(EDITS)}: {edit.title}\n$ pulumi preview --policy-pack .")
        outcome = workspace.pulumi("preview", _QUIET, *workspace.pack_flags())
        print(outcome.output)
        if outcome.refused_by != edit.refused_by or bool(outcome.code) != bool(edit.refused_by):
            wrong.append(edit.title)
    return wrong


def main() -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="k8s-guard-demo-") as folder:
            workspace = Workspace(Path(folder), toolbox.pulumi())
            workspace.use_standin()
            wrong = demonstrate(workspace)
    except (toolbox.MissingToolError, RuntimeError) as error:
        sys.exit(str(error))
    if wrong:
        sys.exit(f"Not the expected verdict: {'; '.join(wrong)}")
    print("As expected: three edits refused, and the harmless one allowed.")


if __name__ == "__main__":
    main()
