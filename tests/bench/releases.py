"""Measures the judge's own CPU time for many changed Releases. It needs no cluster."""

import statistics
import time

from policies.model.answers import Diff, Found, History, Render, Revision
from policies.model.kinds import RELEASE_TYPE
from policies.model.resources import Proposed
from tests.support import builders

from .target import Target

_FEW = 1_000
_MANY = 4 * _FEW
# Linear growth gives 4, and quadratic growth 16. The rest is room for noise.
_LARGEST_RATIO = 5


class _InstantCluster(builders.FakeCluster):
    """Answers in constant time. Each Release has one claim of its own name, and keeps it."""

    def diff(self, *_):
        return Found(Diff(changed=(("version",),)))

    def history(self, _provider_config, release):
        revision = Revision((_claim(release.name),), number=1, status="deployed")
        return Found(History(latest=revision, deployed=revision))

    def render(self, _provider_config, request):
        return Found(Render((_claim(request.release["name"]),)))

    def read(self, _provider_config, _api_version, ref):
        return Found(_claim(ref.name))


def many_releases(_stacks, rounds):
    print("The judge on upgraded Releases that each have a claim, without the time to render them")
    seconds = {}
    for count in (_FEW, _MANY):
        seconds[count] = statistics.median(_cpu_seconds(count) for _ in range(rounds))
        print(f"  {count:6,} Releases: {seconds[count]:.2f} s of CPU")
    limit = _LARGEST_RATIO * seconds[_FEW]
    return [Target(f"CPU for {_MANY:,} changed Releases", seconds[_MANY], limit, "s")]


def _cpu_seconds(count):
    program = [builders.ROOT, builders.K8S, *_releases(count, "1.1.0")]
    began = time.process_time()
    judge = builders.judge_of(_releases(count, "1.0.0"), cluster=_InstantCluster())
    findings = []
    for entry in program:
        findings += judge.resource(_proposed(entry, "inputs"))
    findings += judge.result([_proposed(entry, "outputs") for entry in program])
    seconds = time.process_time() - began
    assert findings == []
    return seconds


def _proposed(entry, side):
    """Returns an entry as the engine shows it. `builders.register` would take quadratic time."""
    provider = None
    if "provider" in entry:
        provider = _proposed(builders.K8S, "inputs")
    return Proposed(entry["urn"], entry["type"], lambda: entry.get(side, {}), provider)


def _releases(count, version):
    entries = []
    for number in range(count):
        name = f"app{number}"
        entry = builders.release(version, name=name, holds=(name,))
        entries.append({**entry, "urn": builders.urn(RELEASE_TYPE, name)})
    return entries


def _claim(name):
    return builders.claim(name=name)["outputs"]
