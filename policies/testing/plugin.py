"""The pytest plugin: the `k8s_guard` fixture, and findings under a failed test."""

import pytest

from .harness import Harness


@pytest.fixture
def k8s_guard(request: pytest.FixtureRequest) -> Harness:
    """A stack in memory: `deploy` a program, then `propose` an edit of it."""

    def show(report: object) -> None:
        request.node.add_report_section("call", "k8s-guard findings", f"{report}")

    return Harness(on_report=show)
