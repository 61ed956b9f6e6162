"""No losing edit passes, whichever of the pack's requests to the API server fails, and however.

The engine previews each edit once, and its calls to the pack are recorded. They are then put to a
new judge for each fault, with the real provider plugin behind a gateway. A seeded sample of the
faults runs by default, and `--all-faults` runs every one.
"""

import json
import os
import pickle
import random
from types import SimpleNamespace

import pytest

from policies.assembly import build_judge
from policies.model.run import Run
from policies.pack import protocol
from policies.pack.calls import Calls
from policies.sources import state
from policies.sources.cli import PLUGIN_NAME
from policies.sources.live import Live
from policies.sources.project import ProjectFile
from policies.verdict import config
from tests.bench.replay import RECORDER
from tools import toolbox

from .support.case import load_all
from .support.gateway import RESET, Fault, in_front_of

pytestmark = pytest.mark.ci

CASES = {case.id: case for case in load_all()}
LOSING = [
    "claim_removed",
    "storage_class_changed",
    "namespace_with_a_claim_that_pulumi_does_not_know_renamed",
    "set_that_retains_still_owns_the_claims_of_a_scale_down",
    "unlisted_owner_of_the_owner_of_a_claim_removed",
    "claim_gets_an_owner_in_another_namespace",
    "crd_stops_preserving_unknown_fields",
    "released_volume_turned_to_delete",
    "volume_becomes_an_empty_dir",
    "release_persistence_turned_off",
    "release_removed_after_many_upgrades_with_helm",
    "mounted_claim_is_a_hook_of_every_upgrade",
]
ANSWERS = (404, 403, 429, 503, RESET)
_SAMPLE = 5


def prepared(begin, name):
    case = CASES[name]
    stack = begin(case.program)
    if case.prepare:
        case.prepare(stack)
    return stack


def recorded_calls(stack):
    """Returns the engine's calls to the pack in a preview of the edit, each as name and bytes."""
    file = stack.workspace.root / "recording"
    stack.pack = stack.workspace.pack_after(RECORDER)
    env = {"RECORDING": str(file), "PULUMI_DISABLE_PROVIDER_PREVIEW": "true"}
    assert stack.run(1, "preview", env=env).refused_by
    calls = []
    with file.open("rb") as log:
        while log.peek(1):
            calls.append(pickle.load(log))
    return calls


class Replay:
    """Judges one recorded preview again and again, as the preview of `pulumi up`."""

    def __init__(self, stack, gateway):
        self._gateway = gateway
        self._calls = recorded_calls(stack)
        exported = stack.workspace.must("stack", "export", "--show-secrets").output
        self._state = state.from_document(json.loads(exported, object_hook=state.unwrap))
        self._cli = SimpleNamespace(
            project=ProjectFile(stack.workspace.project, {}),
            provider_command=lambda _: [str(toolbox.provider() / PLUGIN_NAME)],
        )

    def refusals(self, fault):
        self._gateway.begin(fault)
        parsed = config.parse({})
        live = Live(self._cli, None, parsed.settings.guarded_kinds, reads=True)
        start, kubeconfig = live._start, json.dumps(self._gateway.kubeconfig)
        live._start = lambda settings: start(dict(settings, kubeconfig=kubeconfig))
        calls = Calls(build_judge(parsed, Run(os.environ, leads_to_update=True), live, self._state))
        findings = []
        try:
            for name, data in self._calls:
                if name == "Analyze":
                    findings += calls.analyze(protocol.AnalyzeRequest.FromString(data))
                elif name == "AnalyzeStack":
                    results = calls.results(protocol.AnalyzeStackRequest.FromString(data))
                    findings += calls.judge.result(results)
        finally:
            calls.close()
        return [finding for finding in findings if finding.mandatory]


@pytest.mark.parametrize("name", LOSING)
def test_no_fault_lets_the_loss_pass(name, begin, environment, request, monkeypatch):
    stack = prepared(begin, name)
    for variable in ("KUBECONFIG", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"):
        monkeypatch.setenv(variable, stack.workspace.env[variable])
    with in_front_of(environment.clusters["a"]) as gateway:
        replay = Replay(stack, gateway)
        assert {finding.policy for finding in replay.refusals(None)} == {
            *CASES[name].verdict.preview
        }
        faults = [Fault(each, answer) for each in gateway.requests for answer in ANSWERS]
        faults += [Fault(each, 404, lasts=True) for each in gateway.requests]
        if not request.config.getoption("--all-faults"):
            # A 404 for discovery looks most like an empty answer, so it is always tried.
            hardest = [f for f in faults if f == Fault(("/api/v1", 1), 404)]
            faults = [*hardest, *random.Random(name).sample(faults, _SAMPLE)]

        met, passed = 0, []
        for fault in faults:
            refusals = replay.refusals(fault)
            met += gateway.has_failed
            # `setup` would refuse too, but only because the pack has crashed.
            if not refusals or any(finding.policy == "setup" for finding in refusals):
                passed.append((fault, [finding.message for finding in refusals]))
    print(f"{name}: {len(faults)} faults, of which the pack met {met}")
    assert passed == []
    assert met > len(faults) / 2


@pytest.mark.parametrize("name", ["claim_removed", "release_persistence_turned_off"])
def test_an_update_is_refused_when_a_gateway_turns_to_404_halfway(name, begin, environment):
    stack = prepared(begin, name)
    before = stack.objects()
    with in_front_of(environment.clusters["a"]) as gateway:
        stack.read_through(gateway.kubeconfig)
        assert stack.run(1, "preview").refused_by == [*CASES[name].verdict.preview]
        first_read = next(each for each in gateway.requests if "persistentvolumeclaims" in each[0])
        gateway.begin(Fault(first_read, 404, lasts=True))
        assert stack.run(1, "up", "--yes").refused_by == [*CASES[name].verdict.preview]
        assert gateway.has_failed
    assert stack.lost(before) == []
