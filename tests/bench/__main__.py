"""`make bench`: what the pack adds to a run. Exits 1 if a target is missed. Needs Linux."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tools.workspace import ROOT

from ..e2e.registry import chart_files
from ..e2e.trial import Trial
from ..e2e.world import started
from . import programs
from .replay import DECODES_NOTHING, EMPTY_PACK, PLAYER, RECORDER, prepared, replay


def seconds_added(trial, stage, packs, rounds, command=("preview",)):
    """The median of what each pack adds to the packless run of its round, and of that."""
    times = {name: [] for name in packs}
    for number in range(rounds):
        order = [*packs][number % len(packs) :] + [*packs][: number % len(packs)]
        for name in order:
            trial.pack, began = packs[name], time.perf_counter()
            outcome = trial.run(stage, *command, guarded=bool(packs[name]))
            times[name].append(time.perf_counter() - began)
            assert (outcome.code, outcome.violations) == (0, ()), outcome.output
    added = {}
    for name, taken in times.items():
        added[name] = statistics.median(a - b for a, b in zip(taken, times["no pack"], strict=True))
        spread = f"{min(taken):.1f} to {max(taken):.1f}"
        print(f"  {name:12} {statistics.median(taken):5.1f} s ({spread}), adds {added[name]:.1f} s")
    return added, statistics.median(times["no pack"])


def whole_runs(trial, rounds):
    print(f"Preview of 420 resources, median of {rounds} rounds")
    real = trial.pack
    empty = trial.workspace.root / "empty"
    empty.mkdir()
    runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
    (empty / "PulumiPolicy.yaml").write_text(json.dumps({"runtime": runtime}))
    (empty / "__main__.py").write_text(EMPTY_PACK)
    added, preview = seconds_added(
        trial, 0, {"no pack": None, "empty pack": empty, "k8s-guard": real}, rounds
    )
    targets = {"adds no more than an empty pack": added["k8s-guard"] <= added["empty pack"]}
    return targets | unpreviewed(trial, real, preview, added["k8s-guard"], rounds)


def unpreviewed(trial, pack, preview, usual, rounds):
    """`preview` is the time of a packless one, and `usual` what the pack adds to that."""
    packs, update = {"no pack": None, "k8s-guard": pack}, ("up", "--skip-preview")
    print(f"Update of 420 resources with no preview, median of {rounds} rounds")
    exposed = seconds_added(trial, 0, packs, rounds, update)[0]["k8s-guard"]
    print("The same, with protect on all that holds data")
    trial.program = programs.protected_shop
    trial.workspace.must(*update, env=trial.at(0))
    protected = seconds_added(trial, 0, packs, rounds, update)[0]["k8s-guard"]
    trial.program = programs.shop
    trial.workspace.must(*update, env=trial.at(0))
    # The pack judges the update and its preview, as it does in a plain `pulumi up`.
    limit = preview + 2 * usual
    return {
        f"with no preview, adds at most one ({exposed:.1f} s of {limit:.1f})": exposed <= limit,
        f"with protect, adds none ({protected:.1f} s)": protected < preview / 2,
    }


def replays(trial, rounds):
    print(f"The pack's own process on the recorded requests, median of {rounds} rounds")
    folder = trial.workspace.root
    trial.pack = trial.workspace.pack_after(RECORDER)
    trial.workspace.env["RECORDING"] = str(folder / "recording")
    assert trial.run(0, "preview").code == 0
    packs = {"k8s-guard": PLAYER, "empty pack": EMPTY_PACK, "no decoding": DECODES_NOTHING}
    small = _costs(packs, folder, 1, rounds)
    ours, large = small["k8s-guard"], _costs({"k8s-guard": PLAYER}, folder, 10, rounds)["k8s-guard"]
    to_floor, to_small = ours.seconds / small["no decoding"].seconds, large.seconds / ours.seconds
    return {
        "less CPU than the empty pack": ours.seconds < small["empty pack"].seconds,
        f"at most 1.5 times that of no decoding ({to_floor:.2f})": to_floor <= 1.5,
        f"ten times the size takes at most 11 times as much ({to_small:.1f})": to_small <= 11,
        "under 200 MB at 4,200 resources": large.peak_megabytes < 200,
    }


def _costs(packs, folder, count, rounds):
    requests = prepared(folder / "recording", folder, count)
    runs = [{name: replay(packs[name], requests, folder) for name in packs} for _ in range(rounds)]
    costs = {n: sorted((r[n] for r in runs), key=lambda c: c.seconds)[rounds // 2] for n in packs}
    for name, cost in costs.items():
        print(
            f"  {name:12} {420 * count:5} resources, {cost.export_megabytes:.0f} MB of state: "
            f"{cost.seconds:.2f} s of CPU, {cost.start_seconds:.2f} s of that to start, "
            f"peak {cost.peak_megabytes:.0f} MB"
        )
    return costs


def busy(trial, rounds):
    print(f"Preview of 40 grown claims, 10 upgrades and 20 removals, median of {rounds} rounds")
    added, alone = seconds_added(trial, 1, {"no pack": None, "k8s-guard": trial.pack}, rounds)
    share = added["k8s-guard"] / alone
    return {f"a busy change adds at most half ({share:.2f})": share <= 0.5}


def helm(trial, rounds):
    print(f"Preview of a changed Release of 120 objects, median of {rounds} rounds")
    added, _ = seconds_added(trial, 1, {"no pack": None, "k8s-guard": trial.pack}, rounds)
    return {"a changed Release adds at most 2 s": added["k8s-guard"] <= 2}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    charts = {version: programs.big_chart(version) for version in ("1.0.0", "1.1.0")}
    charts |= {version: chart_files(version) for version in ("2.0.0", "2.1.0")}
    with tempfile.TemporaryDirectory(prefix="k8s-guard-bench-") as scratch:
        folder = Path(scratch)
        with started(folder, charts) as world:
            targets = helm(Trial(folder / "helm", world, programs.big_release).begin(), rounds)
            shop = Trial(folder / "shop", world, programs.shop).begin()
            targets |= whole_runs(shop, rounds) | replays(shop, 4 * rounds + 1)
            shop.pack, shop.program = ROOT, programs.busy_shop
            shop.workspace.must("up", "--skip-preview", env=shop.at(0))
            targets |= busy(shop, rounds)
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'}  {target}")
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
