import os
from unittest import mock

import pytest

from policies.forecast.objects.deployers import DEPLOYERS
from policies.forecast.objects.operators import OPERATORS
from policies.model.kinds import SNAPSHOT, SNAPSHOT_CONTENT, Kind

from .support import lock
from .support.batches import BatchRunner
from .support.environment import THRIFTY_GO, started
from .support.stack import StackUnderTest

_OTHER_KINDS = (SNAPSHOT, SNAPSHOT_CONTENT, Kind("source.toolkit.fluxcd.io", "HelmRepository"))


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    with mock.patch.dict(os.environ, THRIFTY_GO), started(folder) as running:
        running.clusters["a"].define({**OPERATORS, **DEPLOYERS, **dict.fromkeys(_OTHER_KINDS)})
        yield running


@pytest.fixture
def locked(environment):
    """Puts the lock on the first cluster for the length of a test."""
    lock.apply(environment.clusters["a"])
    yield environment.clusters["a"]
    lock.remove(environment.clusters["a"])


@pytest.fixture
def begin(environment, tmp_path):
    """Returns a function that deploys stage 0 of a program without the pack."""
    return lambda program, **more: StackUnderTest(tmp_path, environment, program, **more).begin()


@pytest.fixture(scope="session")
def batch_runner(environment, request, tmp_path_factory):
    option = request.config.getoption
    needs_own_runs = option("--unguarded") or option("--all-plans")
    is_locked = option("--locked")
    if is_locked:
        for cluster in environment.clusters.values():
            lock.apply(cluster)
    return BatchRunner(
        environment,
        request.session.items,
        tmp_path_factory,
        together=not needs_own_runs,
        locked=is_locked,
    )
