"""Support code for the tests with a real node. `docs/development.md` describes it."""
