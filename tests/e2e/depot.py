"""Deploys a batch of cases in one stack, then gives each a stack with its own part of the state."""

import pytest

from tools.workspace import STACK

from .plans import plan
from .stacks import copy_part
from .trial import Trial, new_name, prepared_workspace
from .vault import SECRETS_PROVIDER

_BATCH = 16


def in_batches(cases):
    """Parameters, grouped so that one process gets a whole batch."""
    for cli in sorted({case.cli for case in cases}):
        for number, case in enumerate(case for case in cases if case.cli == cli):
            group = pytest.mark.xdist_group(f"{cli}-{number // _BATCH}")
            yield pytest.param(case, id=case.id, marks=group)


class Depot:
    def __init__(self, world, selected, folders, vault):
        self._vault = vault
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
        trial.workspace.env |= self._vault
        copy_part(source, trial.workspace, [name])
        trial.settle()
        return trial

    def _deploy(self, cases):
        workspace = prepared_workspace(self._folders.mktemp("batch"), self._world, cases[0].cli)
        names = {case.id: new_name() for case in cases}
        workspace.env |= self._vault
        workspace.must("stack", "init", STACK, "--secrets-provider", SECRETS_PROVIDER)
        workspace.must("up", "--skip-preview", env=plan((names[c.id], c.program, 0) for c in cases))
        self._deployed |= {key: (name, workspace) for key, name in names.items()}
