"""The policies. `catalog.py` lists them all, and the other modules have the checks of some."""
