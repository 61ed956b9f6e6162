from hypothesis import settings

pytest_plugins = ["policies.testing.plugin", "pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
