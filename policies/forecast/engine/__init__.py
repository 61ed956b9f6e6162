"""What Pulumi will do to the cluster's objects: edit them, remove them, or run Helm.

`decide.py` answers for one resource while the program runs. `result.py` adds what shows only once
the whole program has run. In this folder `old` is an entry of the state, and `new` is the resource
of the program that continues it.
"""
