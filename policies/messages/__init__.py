"""Everything that the user reads.

`findings.py` writes one message, and is the place to start. `explain.py` leads from a cause to its
sentence and its route. `formats.py` writes the report on a whole run.
"""
