"""`make bench`: what the pack adds to a preview. Exits 1 if a target is missed. Needs Linux."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from ..e2e.trial import Trial
from ..e2e.world import started
from . import programs
from .replay import RECORDER, replay

_EMPTY_PACK = """
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy
nothing = ResourceValidationPolicy("nothing", "Checks nothing.", lambda args, report: None)
PolicyPack("empty", [nothing], EnforcementLevel.MANDATORY)
"""


def seconds_added(trial, stage, packs, rounds):
    """To each pack, the median of what it adds to the preview without one in the same round."""
    times = {name: [] for name in packs}
    for number in range(rounds):
        order = [*packs][number % len(packs) :] + [*packs][: number % len(packs)]
        for name in order:
            trial.pack, began = packs[name], time.perf_counter()
            outcome = trial.run(stage, "preview", guarded=bool(packs[name]))
            times[name].append(time.perf_counter() - began)
            assert (outcome.code, outcome.violations) == (0, ()), outcome.output
    added = {}
    for name, taken in times.items():
        added[name] = statistics.median(a - b for a, b in zip(taken, times["no pack"], strict=True))
        spread = f"{min(taken):.1f} to {max(taken):.1f}"
        print(f"  {name:12} {statistics.median(taken):5.1f} s ({spread}), adds {added[name]:.1f} s")
    return added


def whole_runs(trial, rounds):
    print(f"Preview of 420 resources, median of {rounds} rounds")
    real = trial.pack
    empty = trial.workspace.root / "empty"
    empty.mkdir()
    runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
    (empty / "PulumiPolicy.yaml").write_text(json.dumps({"runtime": runtime}))
    (empty / "__main__.py").write_text(_EMPTY_PACK)
    added = seconds_added(
        trial, 0, {"no pack": None, "empty pack": empty, "k8s-guard": real}, rounds
    )
    return {"adds no more than an empty pack": added["k8s-guard"] <= added["empty pack"]}


def replays(trial, rounds):
    print(f"The pack's own process on the recorded requests, median of {rounds} rounds")
    folder = trial.workspace.root
    trial.pack = trial.workspace.pack_after(RECORDER)
    trial.workspace.env["RECORDING"] = str(folder / "recording")
    assert trial.run(0, "preview").code == 0
    costs = {}
    for count in (1, 10):
        runs = [replay(folder / "recording", folder, count) for _ in range(rounds)]
        cost = costs[count] = sorted(runs, key=lambda run: run.work_seconds)[rounds // 2]
        print(
            f"  {420 * count:5} resources, {cost.export_megabytes:.0f} MB of state: "
            f"{cost.work_seconds:.2f} s of CPU after {cost.start_seconds:.2f} s to start, "
            f"peak {cost.peak_megabytes:.0f} MB"
        )
    ratio = costs[10].work_seconds / costs[1].work_seconds
    return {
        f"ten times the size takes at most 12 times as long ({ratio:.1f})": ratio <= 12,
        "under 250 MB at 4,200 resources": costs[10].peak_megabytes < 250,
    }


def helm(trial, rounds):
    print(f"Preview of a changed Release of 120 objects, median of {rounds} rounds")
    added = seconds_added(trial, 1, {"no pack": None, "k8s-guard": trial.pack}, rounds)
    return {"a changed Release adds at most 2 s": added["k8s-guard"] <= 2}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    charts = {version: programs.big_chart(version) for version in ("1.0.0", "1.1.0")}
    with tempfile.TemporaryDirectory(prefix="k8s-guard-bench-") as scratch:
        folder = Path(scratch)
        with started(folder, charts) as world:
            targets = helm(Trial(folder / "helm", world, programs.big_release).begin(), rounds)
            shop = Trial(folder / "shop", world, programs.shop).begin()
            targets |= whole_runs(shop, rounds) | replays(shop, rounds)
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'}  {target}")
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
