"""Kubernetes quantities, compared exactly."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from .values import HIDDEN, SEALED, Secret, SecretText, Value

_BINARY = {f"{letter}i": Fraction(1024) ** (n + 1) for n, letter in enumerate("KMGTPE")}
_DECIMAL = {
    suffix: Fraction(1000) ** (n - 3)
    for n, suffix in enumerate(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])
}
_SCALES = _BINARY | _DECIMAL
_NANO = 10**9
# The bounds on digits keep a hostile size from costing time; no real size comes near them.
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,60}\.?\d{0,60}|\.\d{1,60}))(?:[eE]([+-]?\d{1,3})|([KMGTPE]i|[numkMGTPE]?))",
    re.ASCII,
)


def parse(value: Value) -> Fraction | None:
    """The amount, rounded up to a nano as the API server does. None if it is no quantity."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value) if isinstance(value, int) else float.__repr__(value)
    match = _QUANTITY.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        return None
    number, exponent, suffix = match.groups()
    amount = Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SCALES[suffix])
    rounded = Fraction(math.ceil(abs(amount) * _NANO), _NANO)
    return rounded if amount >= 0 else -rounded


def spelled_alike(a: Value, b: Value) -> bool:
    """Whether the server writes both the same way: 10240Mi is 10Gi, but 10737418240 is not."""

    def binary(value: Value) -> bool:
        return isinstance(value, str) and value.strip().endswith("i")

    return parse(a) is not None and parse(a) == parse(b) and binary(a) == binary(b)


def total(sizes: Sequence[Value]) -> str:
    """Their sum, rounded to two places in the largest binary unit that it fills."""
    amount = sum(parse(size) or 0 for size in sizes)
    unit = next((name for name, scale in reversed(_BINARY.items()) if amount >= scale), "")
    text = f"{float(amount / _SCALES[unit]):.2f}".rstrip("0").removesuffix(".") + unit
    return SecretText(text) if any(isinstance(size, Secret) for size in sizes) else text


def spell(size: Value) -> str:
    return (
        HIDDEN if size is SEALED else f"{size:.0f}" if isinstance(size, int | float) else f"{size}"
    )
