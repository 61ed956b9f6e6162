"""Measures `k8s-guard check` on plans that remove a whole large stack. It needs no cluster."""

import json
import subprocess
import sys

from tests.support import builders
from tools.workspace import ROOT

from .target import Target
from .usage import median_usage, usage_of

_RESOURCES_PER_TEAM = 21
_EXIT_REFUSED = 1
# This program runs the command, prints its exit code, and waits to be measured. The limit keeps a
# run whose memory is quadratic from taking the whole machine.
_CHECK = """
import contextlib, os, resource, runpy, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
try:
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        runpy.run_module("policies.cli", run_name="__main__")
except SystemExit as ended:
    print(ended.code, flush=True)
    sys.stdin.read()
"""


def many_removals(stacks, rounds):
    print("k8s-guard check on a plan that removes every resource")
    peak = {}
    for count in (4_200, 8_400, 42_000):
        arguments = _write_state_and_plan(stacks.folder, count)
        usage = median_usage([_check(arguments) for _ in range(rounds)])
        print(f"  {count:6,} resources: {usage}")
        peak[count] = usage.peak_megabytes
    return [
        Target("Memory for 8,400 removals", peak[8_400], 2 * peak[4_200], "MB"),
        Target("Memory for 42,000 removals", peak[42_000], 5 * peak[8_400], "MB"),
    ]


def _write_state_and_plan(folder, count):
    """Writes the two files for `count` removals, and returns the arguments that name them."""
    removed = []
    for team in range(count // _RESOURCES_PER_TEAM):
        removed += _entries_of_team(f"team-{team}")
    kept = [builders.ROOT, builders.K8S]
    steps = []
    for entry in kept:
        steps.append({"op": "same", "urn": entry["urn"], "oldState": entry, "newState": entry})
    for entry in reversed(removed):
        steps.append({"op": "delete", "urn": entry["urn"], "oldState": entry})
    plan = {"steps": steps, "changeSummary": {"same": len(kept), "delete": len(removed)}}

    state_file = folder / "state.json"
    plan_file = folder / "plan.json"
    state_file.write_text(json.dumps(builders.export(removed)))
    plan_file.write_text(json.dumps(plan))
    return ["--state", state_file, "--plan", plan_file]


def _entries_of_team(team):
    """Returns the entries of one Namespace of the shop: 2 mounted claims and 6 services."""
    namespace = builders.namespace(team, called=team)
    entries = [namespace]

    def add(api_version, kind, name, body, **more):
        more["dependencies"] = [namespace["urn"]]
        entries.append(builders.resource(api_version, kind, name, team, body, **more))

    for number in range(6):
        name = f"{team}-{number}"
        volume = {"emptyDir": {}}
        if number < 2:
            volume = {"persistentVolumeClaim": {"claimName": name}}
            bound = {"status": {"phase": "Bound"}}
            add("v1", "PersistentVolumeClaim", name, {"spec": builders.claim_spec()}, live=bound)
        add("apps/v1", "Deployment", name, {"spec": builders.deployment(volume)["inputs"]["spec"]})
        add("v1", "ConfigMap", name, {"data": {"key": "value"}})
        add("v1", "Service", name, {"spec": {"ports": [{"port": 80}]}})
    return entries


def _check(arguments):
    """Runs the command, which must refuse the plan, and returns what its process has used."""
    command = [sys.executable, "-c", _CHECK, "check", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        exit_code = process.stdout.readline().strip()
        assert exit_code == str(_EXIT_REFUSED), f"check has not refused the plan: {exit_code}"
        return usage_of(process.pid)
