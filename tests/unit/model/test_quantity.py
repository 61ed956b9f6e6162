from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.model import quantity
from policies.model.values import UNKNOWN, mark_secret
from tests.support.builders import claim, judge

BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
amounts = st.integers(0, 10**12)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("10Gi", 10 * 2**30),
        ("10G", 10**10),
        ("1.5Gi", 3 * 2**29),
        (".5Ki", 512),
        ("5.", 5),
        ("+1k", 1000),
        ("1E", 10**18),
        ("1E9", 10**9),
        ("1e-3", Fraction(1, 1000)),
        ("0.1n", Fraction(1, 10**9)),
        (" 1Mi ", 2**20),
        (10737418240, 10 * 2**30),
        (1e21, 10**21),
        (mark_secret("2Ki"), 2048),
        (mark_secret(2048), 2048),
    ],
)
def test_amount(text, amount):
    assert quantity.parse(text) == amount


@pytest.mark.parametrize(
    "text",
    ["", "Gi", "10GB", "10gi", "1K", "1 Gi", "1e1.5", "1e99999", "\u0661Gi", True, None, UNKNOWN],
)
def test_no_quantity(text):
    assert quantity.parse(text) is None


@given(amounts, st.integers(1, 6))
def test_a_binary_suffix_is_1024_of_the_one_before(n, step):
    assert quantity.parse(f"{n}{BINARY[step]}") == quantity.parse(f"{n * 1024}{BINARY[step - 1]}")


@given(amounts, st.integers(0, 9))
def test_a_decimal_suffix_is_an_exponent(n, step):
    assert quantity.parse(f"{n}{DECIMAL[step]}") == quantity.parse(f"{n}e{3 * step - 9}")


@given(amounts, st.sampled_from(BINARY + DECIMAL))
def test_one_more_is_larger(n, suffix):
    assert quantity.parse(f"{n}{suffix}") < quantity.parse(f"{n + 1}{suffix}")


@given(st.text() | st.floats())
def test_nothing_raises(value):
    assert isinstance(quantity.parse(value), Fraction | None)


@pytest.mark.parametrize("size", ["10G", "10239Mi", "10737418239", "9.999Gi", 1e9])
def test_smaller_than_ten_gibibytes(size):
    assert judge(before=claim("10Gi"), after=claim(size)).policies == ["no-shrink"]


@pytest.mark.parametrize("size", ["10240Mi", "11G", "10737418240", "0.01Ti", "ten"])
def test_not_smaller_than_ten_gibibytes(size):
    assert judge(before=claim("10Gi"), after=claim(size)).findings == []
