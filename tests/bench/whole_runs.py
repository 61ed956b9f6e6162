"""Times whole runs of the Pulumi CLI against a real API server, with and without the pack."""

import json
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tools.workspace import ROOT

from . import programs, slow_gateway
from .target import Target

_DISTANT_SECONDS = 0.2
_EMPTY_PACK = """
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy
nothing = ResourceValidationPolicy("nothing", "Checks nothing.", lambda args, report: None)
PolicyPack("empty", [nothing], EnforcementLevel.MANDATORY)
"""


@dataclass(frozen=True)
class Timing:
    # This is the median time of the run with no pack.
    packless: float
    # For each pack, this has the median of what it adds to the packless run of the same round.
    added: dict[Path, float]


def unchanged(stacks, rounds):
    print("A preview of 420 unchanged resources")
    stack = stacks.shop()
    empty_pack = _write_empty_pack(stacks.folder / "empty-pack")
    timing = _time_packs(stack, rounds, packs=[empty_pack, ROOT])
    limit = 1.25 * timing.added[empty_pack]
    return [Target("Added to 420 unchanged resources", timing.added[ROOT], limit, "s")]


def unpreviewed(stacks, rounds):
    update = ("up", "--skip-preview")
    print("A preview of 420 unchanged resources, to compare the updates with")
    preview = _time_packs(stacks.shop(), rounds)
    print("An update of 420 resources that skips its preview")
    exposed = _time_packs(stacks.shop(), rounds, command=update)
    print("The same, with protect on all that holds data")
    protected = _time_packs(stacks.shop(programs.protected_shop), rounds, command=update)
    # The pack runs one preview. It judges that and the update, as it does in a plain `pulumi up`.
    one_preview = preview.packless + 2 * preview.added[ROOT]
    return [
        Target("Added to an update with no preview", exposed.added[ROOT], one_preview, "s"),
        Target("The same, with protect", protected.added[ROOT], preview.packless / 2, "s"),
    ]


def busy(stacks, rounds):
    print("A preview of 40 grown claims, 10 upgraded Releases and 20 removed custom resources")
    timing = _time_packs(stacks.shop(programs.busy_shop), rounds, stage=1)
    return [Target("Added to a busy change", timing.added[ROOT], timing.packless / 2, "s")]


def big_release(stacks, rounds):
    print("A preview of a changed Release of 120 objects")
    timing = _time_packs(stacks.new(programs.big_release).begin(), rounds, stage=1)
    return [Target("Added to a changed Release", timing.added[ROOT], 2, "s")]


def distant(stacks, rounds):
    """Previews two edits through a gateway that delays the engine's requests and the pack's."""
    with slow_gateway.in_front_of(stacks.environment.clusters["a"]) as gateway:
        stack = stacks.new(programs.distant_claims)
        stack.workspace.env[programs.GATEWAY_VARIABLE] = json.dumps(gateway.kubeconfig)
        stack.begin()
        gateway.delay_seconds = _DISTANT_SECONDS
        print("A preview of 50 relabelled claims, at 200 ms a request")
        relabel = _time_packs(stack, rounds, stage=1)
        print("A preview of 50 removed claims, at 200 ms a request")
        refusals = ["no-delete" for _ in range(programs.DISTANT_CLAIMS)]
        remove = _time_packs(stack, rounds, stage=2, findings=refusals)
    return [
        Target("Added to 50 relabelled claims", relabel.added[ROOT], relabel.packless / 2, "s"),
        Target("Added to 50 removed claims", remove.added[ROOT], 3, "s"),
    ]


def _time_packs(stack, rounds, *, packs=(ROOT,), stage=0, command=("preview",), findings=()):
    """Runs a command with no pack and with each pack in each round, and prints the times.

    `findings` has the policy of each finding that a run with a pack must give.
    """
    order = [None, *packs]
    seconds = {pack: [] for pack in order}
    for _ in range(rounds):
        for pack in order:
            stack.pack = pack
            began = time.perf_counter()
            outcome = stack.run(stage, *command, guarded=pack is not None)
            seconds[pack].append(time.perf_counter() - began)
            _check(outcome, findings if pack else ())
        # The order rotates, so that no pack always runs first.
        order = [*order[1:], order[0]]

    print(f"  {'no pack':12}{_format_times(seconds[None])}")
    added = {}
    for pack in packs:
        pairs = zip(seconds[pack], seconds[None], strict=True)
        added[pack] = statistics.median(with_pack - without for with_pack, without in pairs)
        name = "k8s-guard" if pack == ROOT else pack.name
        print(f"  {name:12}{_format_times(seconds[pack])}, adds {added[pack]:.2f} s")
    return Timing(packless=statistics.median(seconds[None]), added=added)


def _check(outcome, findings):
    assert [violation.policy for violation in outcome.violations] == list(findings), outcome.output
    if not findings:
        assert outcome.code == 0, outcome.output


def _format_times(seconds):
    return f"{statistics.median(seconds):5.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def _write_empty_pack(folder):
    folder.mkdir()
    runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
    (folder / "PulumiPolicy.yaml").write_text(json.dumps({"runtime": runtime}))
    (folder / "__main__.py").write_text(_EMPTY_PACK)
    return folder
