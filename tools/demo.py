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
    """A replacement of text in one file of the example, and the policies that should refuse it."""

    title: str
    file: str
    before: str
    after: str
    refused_by: list[str]


CIRCULAR_IMPORT = Edit(
    title="A circular import leaves provider=None",
    file="cluster.py",
    before="import pulumi_kubernetes as k8s\n",
    after="import pulumi_kubernetes as k8s\nimport database\n",
    refused_by=["no-default-provider"],
)
EDITS = (
    CIRCULAR_IMPORT,
    Edit(
        title="The Namespace is renamed",
        file="database.py",
        before='{"name": "shop"}',
        after='{"name": "store"}',
        refused_by=["no-replace"],
    ),
    Edit(
        title="The claim shrinks: 10G is less than 10Gi",
        file="database.py",
        before='"10Gi"',
        after='"10G"',
        refused_by=["no-shrink"],
    ),
    Edit(
        title="The claim grows, which is harmless",
        file="database.py",
        before='"10Gi"',
        after='"20Gi"',
        refused_by=[],
    ),
)


def lay_out(workspace: Workspace, edit: Edit | None = None) -> None:
    """Copies the example into the workspace's project, with the edit if one is given."""
    # Python's bytecode cache compares only a file's size and its modification time in seconds.
    # An edit can leave both the same.
    shutil.rmtree(workspace.project / "__pycache__", ignore_errors=True)
    for file in _EXAMPLE.glob("*.py"):
        text = file.read_text()
        if edit and edit.file == file.name:
            text = text.replace(edit.before, edit.after)
        (workspace.project / file.name).write_text(text)


def _print_heading(text: str) -> None:
    print(f"\n{'=' * 100}\n{text}\n{'=' * 100}", flush=True)


def demonstrate(workspace: Workspace) -> list[str]:
    """Deploys the example and previews each edit. Returns the titles of those judged wrongly."""
    version = workspace.must("version").output.strip()
    print(f"This is the real Pulumi CLI ({version}) and the real pack, in a temporary folder.")
    print("There is no cluster: a small stand-in takes the place of the Kubernetes plugin.")
    lay_out(workspace)
    workspace.must("stack", "init", STACK)
    _print_heading("Deploy examples/database\n$ pulumi up --skip-preview --policy-pack .")
    deployment = workspace.must("up", "--skip-preview", _QUIET, *workspace.pack_flags())
    print(deployment.output)

    misjudged = []
    for number, edit in enumerate(EDITS, 1):
        lay_out(workspace, edit)
        _print_heading(
            f"Edit {number} of {len(EDITS)}: {edit.title}\n$ pulumi preview --policy-pack ."
        )
        outcome = workspace.pulumi("preview", _QUIET, *workspace.pack_flags())
        print(outcome.output)
        has_failed = outcome.code != 0
        should_fail = bool(edit.refused_by)
        if outcome.refused_by != edit.refused_by or has_failed != should_fail:
            misjudged.append(edit.title)
    return misjudged


def main() -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="k8s-guard-demo-") as folder:
            workspace = Workspace(Path(folder), toolbox.pulumi())
            workspace.use_standin()
            misjudged = demonstrate(workspace)
    except (toolbox.MissingToolError, RuntimeError) as error:
        sys.exit(str(error))
    if misjudged:
        sys.exit(f"Not the expected verdict: {'; '.join(misjudged)}")
    print("As expected: three edits refused, and the harmless one allowed.")


if __name__ == "__main__":
    main()
