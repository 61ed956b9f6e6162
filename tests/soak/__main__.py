"""`make soak`: seeded random edits on the real engine, with and without the pack."""

import argparse
import collections
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tools.toolbox import NEW_CLI, OLD_CLI

from ..e2e.world import started
from .batch import Batch
from .grading import FALSE_ALARM, MISS, details, grade

_BATCH = 50


def run(cli, seeds):
    with tempfile.TemporaryDirectory(prefix="k8s-guard-soak-") as scratch:
        folder = Path(scratch)
        with started(folder, charts={}) as world:
            return Batch(folder, world, seeds, cli).run()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seeds", type=int, nargs="+", help="just these, each shown in full")
    parser.add_argument("--cli", choices=(NEW_CLI, OLD_CLI), default=NEW_CLI)
    given = parser.parse_args()
    seeds = given.seeds or range(given.first, given.first + given.count)
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]
    tally = collections.Counter()
    with ProcessPoolExecutor(2) as pool:
        for records in pool.map(partial(run, given.cli), batches):
            tally.update(map(grade, records))
            for record in records:
                if given.seeds or grade(record) in (MISS, FALSE_ALARM):
                    print(details(record))
            print(f"{tally.total()} of {len(seeds)}", flush=True)
    for outcome in sorted({MISS, FALSE_ALARM, *tally}):
        print(f"{tally[outcome]:6}  {outcome}")
    return bool(tally[MISS] or tally[FALSE_ALARM])


if __name__ == "__main__":
    sys.exit(main())
