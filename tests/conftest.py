import os

from hypothesis import settings

from tests.support.commit import COMMIT_VARIABLE, current_commit

pytest_plugins = ["policies.testing.plugin", "pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """Pins the commit before xdist starts its workers, which must all collect the same tests."""
    os.environ[COMMIT_VARIABLE] = current_commit()


def pytest_addoption(parser):
    parser.addoption(
        "--unguarded",
        action="store_true",
        help="run the end-to-end cases without the pack, and check that each loss is real",
    )
    parser.addoption(
        "--locked",
        action="store_true",
        help="run the end-to-end cases with the lock and without the pack",
    )
    parser.addoption(
        "--update-snapshots", action="store_true", help="rewrite the message snapshots"
    )
    parser.addoption(
        "--all-plans",
        action="store_true",
        help="put every end-to-end case to `k8s-guard check`, and not only a sample",
    )
    parser.addoption(
        "--all-faults",
        action="store_true",
        help="fail every request of the fault suite in every way, and not only a sample",
    )
