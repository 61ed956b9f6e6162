"""Tells a Pulumi program, through its environment, which cases to declare and at which stage."""

import importlib
import json
import os

# The name of the provider that the cases of one stack share, since each provider is a process.
SHARED = "shared"


def plan(entries):
    """For entries of name, program and stage."""
    spelled = [(name, p.__module__, p.__name__, stage) for name, p, stage in entries]
    return {"PLAN": json.dumps(spelled)}


def declare(env=os.environ):
    from .site import Site

    world = json.loads(env["WORLD"])
    shared = Site(SHARED, 0, world)
    for name, module, function, stage in json.loads(env["PLAN"]):
        getattr(importlib.import_module(module), function)(Site(name, stage, world, shared))
