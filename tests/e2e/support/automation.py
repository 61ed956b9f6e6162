"""Runs a stack's program through Python's Automation API, in a process of its own."""

import json
import sys

_CALLER = """
import json, sys
from pulumi import automation
from tests.e2e.support.entry_point import declare

def by_import():
    import declares_on_import

def partly_by_import():
    declare()
    import new_settings

kind, stack_name, packs, *commands = sys.argv[1:]
if kind == "local":
    stack = automation.select_stack(stack_name, work_dir=".")
else:
    program = {"inline": declare, "import": by_import, "partly": partly_by_import}[kind]
    options = automation.LocalWorkspaceOptions(work_dir=".")
    stack = automation.select_stack(stack_name, "shop", program, opts=options)
try:
    for command in commands:
        print(getattr(stack, command)(policy_packs=json.loads(packs)).stdout)
except automation.CommandError as error:
    print(error)
    sys.exit(1)
"""


def automate(stack, stage, kind, *commands, stack_name="dev", with_pack=True):
    """Runs each command on one stack object. `kind` is `local`, `inline`, `import` or `partly`.

    The last two are inline programs that import a module for all their resources, or for a new one.
    """
    workspace = stack.workspace
    (workspace.project / "caller.py").write_text(_CALLER)
    program = (workspace.project / "__main__.py").read_text()
    (workspace.project / "declares_on_import.py").write_text(program)
    component = "import pulumi\npulumi.ComponentResource('tests:index:Settings', 'new')"
    (workspace.project / "new_settings.py").write_text(component)
    packs = json.dumps([str(stack.pack)] if with_pack else [])
    line = f"{sys.executable} caller.py {kind} {stack_name} '{packs}' {' '.join(commands)}"
    return workspace.shell(line, stack.at(stage))
