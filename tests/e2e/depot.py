"""Deploys a batch of cases in one stack, then gives each a stack with its own part of the state."""

import json
import shutil

import pytest

from tools.workspace import STACK

from .plans import plan
from .trial import Trial, new_name, prepared_workspace

_BATCH = 16


def in_batches(cases):
    """Parameters, grouped so that one process gets a whole batch."""
    for cli in sorted({case.cli for case in cases}):
        for number, case in enumerate(case for case in cases if case.cli == cli):
            group = pytest.mark.xdist_group(f"{cli}-{number // _BATCH}")
            yield pytest.param(case, id=case.id, marks=group)


class Depot:
    def __init__(self, world, selected, folders):
        self._world = world
        self._folders = folders
        self._batches = {
            item.callspec.params["case"].id: (item.callspec.params["case"], mark.args[0])
            for item in selected
            if "depot" in item.fixturenames and (mark := item.get_closest_marker("xdist_group"))
        }
        self._deployed = {}

    def take(self, case, folder):
        if case.alone:
            return Trial(folder, self._world, case.program, case.cli, case.config).begin()
        if case.id not in self._deployed:
            batch = self._batches[case.id][1]
            self._deploy([c for c, b in self._batches.values() if b == batch and not c.alone])
        name, source = self._deployed[case.id]
        trial = Trial(folder, self._world, case.program, case.cli, case.config, name)
        _copy_part(source, trial.workspace, name)
        trial.settle()
        return trial

    def _deploy(self, cases):
        workspace = prepared_workspace(self._folders.mktemp("batch"), self._world, cases[0].cli)
        names = {case.id: new_name() for case in cases}
        workspace.must("stack", "init", STACK)
        workspace.must("up", "--skip-preview", env=plan((names[c.id], c.program, 0) for c in cases))
        self._deployed |= {key: (name, workspace) for key, name in names.items()}


def _copy_part(source, target, name):
    document = json.loads(source.checkpoint.read_text())
    latest = document["checkpoint"]["latest"]
    needed = set()
    for entry in reversed(latest["resources"]):
        if name in entry["urn"] or entry["urn"] in needed:
            needed |= {
                entry["urn"],
                entry.get("parent"),
                entry.get("provider", "").rpartition("::")[0],
            }
    latest["resources"] = [entry for entry in latest["resources"] if entry["urn"] in needed]
    target.checkpoint.parent.mkdir(parents=True)
    target.checkpoint.write_text(json.dumps(document))
    shutil.copy(source.checkpoint.parents[2] / "meta.yaml", target.checkpoint.parents[2])
    shutil.copy(source.project / f"Pulumi.{STACK}.yaml", target.project)
    target.must("stack", "select", STACK)
