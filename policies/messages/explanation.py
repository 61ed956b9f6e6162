"""What a message says about one cause. `explain.py` builds it, and `routes.py` prints its route."""

from collections.abc import Sequence
from dataclasses import dataclass

KEEP_THE_DATA = "Keep the data:"


@dataclass(frozen=True)
class Route:
    """How users get what they wanted, and keep the data. It has advice or a procedure, not both."""

    # A route that fits on one line. It is printed after "Keep the data:".
    advice: str = ""
    # The lines of a route of several steps, from `procedures.py`.
    procedure: Sequence[str] = ()
    # Further lines, which are printed last and as they are.
    hints: Sequence[str] = ()


NO_ROUTE = Route()


@dataclass(frozen=True)
class Explanation:
    # Printed after "Cause:". It has no capital and no full stop, so that another can quote it.
    sentence: str
    route: Route
