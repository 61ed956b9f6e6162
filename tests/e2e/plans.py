"""Tells a Pulumi program, through its environment, which cases to declare and at which stage."""

import importlib
import json
import os


def plan(entries):
    """For entries of name, program and stage."""
    spelled = [(name, p.__module__, p.__name__, stage) for name, p, stage in entries]
    return {"PLAN": json.dumps(spelled)}


def declare():
    from .site import Site

    world = json.loads(os.environ["WORLD"])
    for name, module, function, stage in json.loads(os.environ["PLAN"]):
        getattr(importlib.import_module(module), function)(Site(name, stage, world))
