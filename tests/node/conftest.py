import contextlib
import os
import secrets
import urllib.error
from unittest import mock

import pytest

from tests.e2e.support.environment import THRIFTY_GO
from tests.e2e.support.stack import StackUnderTest

from .support.environment import started
from .support.workloads import Namespace


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    with mock.patch.dict(os.environ, THRIFTY_GO), started(folder) as running:
        yield running


@pytest.fixture(scope="session")
def cluster(environment):
    return environment.clusters["a"]


@pytest.fixture
def namespace(cluster):
    """Yields a new namespace, and deletes it afterwards."""
    name = f"t{secrets.token_hex(4)}"
    cluster.create_namespace(name)
    yield Namespace(cluster, name)
    _delete_namespace(cluster, name)


@pytest.fixture
def begin(environment, cluster, tmp_path):
    """Yields a function that deploys stage 0 of a program without the pack.

    The stack's namespace is deleted afterwards, so that its pods do not slow the later tests.
    """
    stacks = []

    def deploy(program, **more):
        stack = StackUnderTest(tmp_path, environment, program, **more)
        stacks.append(stack)
        return stack.begin()

    yield deploy
    for stack in stacks:
        _delete_namespace(cluster, stack.name)


def _delete_namespace(cluster, name):
    # The test may have deleted it already.
    with contextlib.suppress(urllib.error.HTTPError):
        cluster.call("DELETE", f"/api/v1/namespaces/{name}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds the cluster's state to the report of a failed test, as it ends with the sandbox."""
    report = yield
    if call.when == "call" and report.failed and "environment" in item.funcargs:
        cluster = item.funcargs["environment"].clusters["a"]
        report.sections.append(("The cluster", cluster.diagnosis()))
    return report
