"""The end-to-end cases, through the harness. It gives the real verdict, or says it cannot."""

import json
from types import SimpleNamespace

import pytest

from tests.e2e.support.case import load_all
from tests.e2e.support.cluster import kubeconfig
from tests.e2e.support.program import ProgramBuilder

pytestmark = pytest.mark.filterwarnings("ignore::policies.testing.UnseenWarning")
NAME = "case"
CLUSTERS = {
    name: {
        "server": f"https://{name}.example",
        "ca": "ca",
        "tokens": {"admin": "1", "rotated": "2"},
    }
    for name in "ab"
}
# Those with `prepare` do something to a real cluster or state first.
CASES = [case for case in load_all() if not (case.prepare or case.has_no_preview)]


@pytest.fixture
def propose(case, k8s_guard, tmp_path, monkeypatch):
    file = tmp_path / "kubeconfig"
    file.write_text(json.dumps(kubeconfig(CLUSTERS)))
    charts = {"url": "http://charts.example", "oci": "oci://charts.example", "folder": "charts"}
    environment = {"clusters": CLUSTERS, "charts": charts, "scratch": tmp_path}

    def program(stage):
        monkeypatch.setenv("KUBECONFIG", str(file))
        case.program(ProgramBuilder(NAME, stage, environment))

    k8s_guard.project, k8s_guard.stack, k8s_guard.cli_version = "shop", "dev", case.cli
    k8s_guard.deploy(lambda: program(0))
    stack = SimpleNamespace(urn=lambda word: f"**::{NAME}-{word}")
    flags = " ".join(case.flags(stack)) if case.flags else ""
    return lambda command: k8s_guard.propose(
        lambda: program(1), f"{command} {flags}", config=case.config
    )


@pytest.mark.parametrize("case", [c for c in CASES if c.replays], ids=lambda c: c.id)
def test_the_verdict_is_the_real_one(case, propose):
    verdict, preview = case.verdict, propose("preview")
    assert preview.policies == [*verdict.preview], preview
    if not verdict.preview and "liveCluster is off" not in verdict.says:
        assert preview.advisories == [*verdict.advisory], preview
    assert propose("up --skip-preview").policies == [*verdict.update]


@pytest.mark.parametrize("case", [c for c in CASES if not c.replays], ids=lambda c: c.id)
def test_what_it_cannot_see_is_neither_passed_nor_wrongly_refused(case, propose):
    report = propose("up")
    if case.verdict.preview or case.verdict.update:
        assert not report.passed
    else:
        assert report.blocked == case.harness_refuses, report
