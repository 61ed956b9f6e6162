"""Measures what the pack adds to a run, and exits 1 if a target is missed. It needs Linux."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import releases, removals, replay, whole_runs
from .stacks import Stacks


@dataclass(frozen=True)
class Part:
    # This function takes the stacks and a number of rounds, and returns the part's targets.
    measure: Callable
    default_rounds: int


# The parts run in this order. Those that need no cluster come first, while the machine is idle.
PARTS = {
    "removals": Part(removals.many_removals, default_rounds=1),
    "releases": Part(releases.many_releases, default_rounds=3),
    "big-release": Part(whole_runs.big_release, default_rounds=3),
    "distant": Part(whole_runs.distant, default_rounds=3),
    # This target compares two small differences, so it needs the most rounds.
    "unchanged": Part(whole_runs.unchanged, default_rounds=9),
    "large-stack": Part(replay.large_stack, default_rounds=3),
    "unpreviewed": Part(whole_runs.unpreviewed, default_rounds=3),
    "busy": Part(whole_runs.busy, default_rounds=3),
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=list(PARTS), help="the default is all of them"
    )
    parser.add_argument("--rounds", type=int, help="the default depends on the part")
    arguments = parser.parse_args()
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main():
    arguments = parse_arguments()
    targets = []
    scratch = tempfile.TemporaryDirectory(prefix="k8s-guard-bench-")
    with scratch as folder, Stacks(Path(folder)) as stacks:
        for name, part in PARTS.items():
            if name not in arguments.parts:
                continue
            rounds = arguments.rounds or part.default_rounds
            print(f"== {name} (rounds: {rounds})")
            began = time.monotonic()
            targets += part.measure(stacks, rounds)
            print(f"This part took {time.monotonic() - began:.0f} s.\n", flush=True)
    for target in targets:
        print(target)
    return 0 if all(target.is_met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
