"""Kubernetes quantities, compared exactly."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from .values import ENCRYPTED, HIDDEN, Secret, SecretText, Value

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
    """Returns the amount of a quantity, or None. As the API server does, it rounds up to a nano."""
    match = _QUANTITY.fullmatch(_as_text(value).strip())
    if not match:
        return None
    number, exponent, suffix = match.groups()
    scale = Fraction(10) ** int(exponent) if exponent else _SCALES[suffix]
    amount = Fraction(number) * scale
    rounded = Fraction(math.ceil(abs(amount) * _NANO), _NANO)
    return rounded if amount >= 0 else -rounded


def _as_text(value: Value) -> str:
    """Returns a string or a number as text, also a secret one. Any other value gives ""."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    return ""


def are_same_quantity(a: Value, b: Value) -> bool:
    """True if the server writes both the same way: 10240Mi is 10Gi, but 10737418240 is not."""
    return parse(a) is not None and parse(a) == parse(b) and _is_binary(a) == _is_binary(b)


def _is_binary(value: Value) -> bool:
    return isinstance(value, str) and value.strip().endswith("i")


def total(sizes: Sequence[Value]) -> str:
    """Returns the sum, rounded to two places in the largest binary unit that it fills."""
    amount = sum(parse(size) or 0 for size in sizes)
    unit = next((name for name, scale in reversed(_BINARY.items()) if amount >= scale), "")
    text = f"{float(amount / _SCALES[unit]):.2f}".rstrip("0").removesuffix(".") + unit
    if any(isinstance(size, Secret) for size in sizes):
        return SecretText(text)
    return text


def format_size(size: Value) -> str:
    """Returns a size as a message shows it."""
    if size is ENCRYPTED:
        return HIDDEN
    if isinstance(size, int | float):
        return f"{size:.0f}"
    return f"{size}"
