import os
from unittest import mock

import pytest

from policies.forecast.objects.deployers import DEPLOYERS
from policies.forecast.objects.operators import OPERATORS

from . import lock
from .depot import Depot
from .trial import Trial
from .world import THRIFTY_GO, started


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    with mock.patch.dict(os.environ, THRIFTY_GO), started(folder) as running:
        running.clusters["a"].define({**OPERATORS, **DEPLOYERS})
        yield running


@pytest.fixture
def locked(world):
    """The lock is in force on the first cluster."""
    lock.apply(world.clusters["a"])
    yield world.clusters["a"]
    lock.remove(world.clusters["a"])


@pytest.fixture
def begin(world, tmp_path):
    """Deploys a program's first stage, with no pack."""
    return lambda program, **more: Trial(tmp_path, world, program, **more).begin()


@pytest.fixture(scope="session")
def depot(world, request, tmp_path_factory):
    options = map(request.config.getoption, ("--unguarded", "--all-plans"))
    if is_locked := request.config.getoption("--locked"):
        for cluster in world.clusters.values():
            lock.apply(cluster)
    return Depot(
        world, request.session.items, tmp_path_factory, together=not any(options), locked=is_locked
    )
