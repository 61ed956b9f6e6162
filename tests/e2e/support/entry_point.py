"""The entry point of every end-to-end Pulumi program.

The `__main__.py` of a test project only calls `declare`. The test says through an environment
variable which cases to declare, and at which stage, so that an edit needs no change to a file.
"""

import importlib
import json
import os

# The name of the provider that the cases of one stack share, since each provider is a process.
SHARED = "shared"


def program_variables(programs):
    """Returns the variables that make `declare` run each `(name, function, stage)`."""
    described = [
        (name, function.__module__, function.__name__, stage) for name, function, stage in programs
    ]
    return {"TEST_PROGRAMS": json.dumps(described)}


def declare(env=os.environ):
    """Declares the resources of the cases that `program_variables` named."""
    from .program import ProgramBuilder

    environment = json.loads(env["TEST_ENVIRONMENT"])
    shared = ProgramBuilder(SHARED, 0, environment)
    for name, module, function, stage in json.loads(env["TEST_PROGRAMS"]):
        program = getattr(importlib.import_module(module), function)
        program(ProgramBuilder(name, stage, environment, shared))
