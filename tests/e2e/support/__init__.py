"""Support code for the end-to-end tests. `docs/development.md` follows one case through it."""
