"""A TypeScript project on the real clusters, which a test edits as its author would."""

import json
import shutil
import subprocess
from pathlib import Path

from tests.e2e.support.chart_server import NAME as CHART
from tests.e2e.support.stack import StackUnderTest
from tools import toolbox
from tools.workspace import STACK

_FILES = ("index.ts", "tsconfig.json", "automate.js")


class TypeScriptStack(StackUnderTest):
    """Its program is the `index.ts` beside this file, or `source`. It has no stages."""

    def __init__(self, folder, environment, source=None, config=None):
        super().__init__(folder, environment, None, config=config)
        project = self.workspace.project
        for file in project.iterdir():
            if file.name != "Pulumi.yaml":
                file.unlink()
        for name in _FILES:
            shutil.copy(Path(__file__).with_name(name), project)
        host, node = toolbox.node()
        (project / "node_modules").symlink_to(host / "node_modules")
        self.workspace.use([host, *toolbox.pulumi(toolbox.NEW_CLI), toolbox.provider(), node])
        settings = {
            "namespace": self.name,
            "chart": str(environment.charts.folder / "1.0.0" / CHART),
        }
        self.workspace.configure_project(runtime="nodejs", config=settings)
        self.index = project / "index.ts"
        if source is not None:
            self.index.write_text(source)

    def at(self, stage):
        return {}

    def edit(self, old, new):
        text = self.index.read_text()
        assert text.count(old) == 1, text
        self.index.write_text(text.replace(old, new))

    def paste(self, resource, option):
        """Among the options of "claim" or "chart". The compiler must accept it."""
        place = f"// The {resource}'s options"
        self.edit(place, f"{option},\n    {place}")
        done = self._start("node", "node_modules/typescript/bin/tsc")
        assert done.returncode == 0, done.stdout + done.stderr

    def preview(self, *flags):
        return self.run(None, "preview", *flags)

    def up(self, *flags):
        """Deploys with a preview and the pack, and asserts that the update succeeds."""
        return self.deploy(None, *flags)

    def automate(self, *commands, kind="local", **env_vars):
        """Runs `preview` or `up` by Node's Automation API, with the pack, in one process."""
        options = {"policyPacks": [str(self.pack)], "color": "never"}
        arguments = (STACK, kind, *map(json.dumps, (commands, options, env_vars)))
        return self._start("node", "automate.js", *arguments)

    def _start(self, *command, **env):
        return subprocess.run(
            command,
            cwd=self.workspace.project,
            env=self.workspace.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
