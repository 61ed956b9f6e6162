"""The pytest plugin: the `k8s_guard` fixture, which prints its findings under a failed test."""

import pytest

from .harness import Harness


@pytest.fixture
def k8s_guard(request: pytest.FixtureRequest) -> Harness:
    """Returns a stack in memory. `deploy` a program to it, and then `propose` an edit."""

    def show_if_test_fails(report: object) -> None:
        request.node.add_report_section("call", "k8s-guard findings", f"{report}")

    return Harness(on_report=show_if_test_fails)
