from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--unguarded",
        action="store_true",
        help="run the end-to-end cases without the pack, and check that each loss is real",
    )
    parser.addoption(
        "--update-snapshots", action="store_true", help="rewrite the message snapshots"
    )
