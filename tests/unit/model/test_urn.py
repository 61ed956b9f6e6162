"""URNs, and the `--target` patterns that match them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.model import urn

names = st.text(min_size=1)


def made(name, type_token="a:b:Parent$kubernetes:core/v1:Namespace"):
    return f"urn:pulumi:prod::shop::{type_token}::{name}"


@given(names)
def test_any_name_comes_back(name):
    assert urn.name_of(made(name)) == name
    assert urn.stack_of(made(name)) == "shop/prod"
    assert urn.provider_urn(f"{made(name)}::0a-1b") == made(name)


@given(names)
def test_a_urn_targets_itself_and_two_stars_target_all(name):
    assert urn.matches_target(made(name), made(name))
    assert urn.matches_target("urn:pulumi:prod::**", made(name)) == ("\n" not in name)


def test_one_star_stops_at_a_colon():
    assert urn.matches_target("**:Namespace::sh*", made("shop"))
    assert not urn.matches_target("*::shop", made("shop"))
    assert not urn.matches_target("**::s.o*", made("shop"))


@pytest.mark.parametrize(
    ("name", "default"),
    [
        ("default", True),
        ("default_4_25_0", True),
        ("default_4_25_0_alpha_1", True),
        ("default_github_/api.github.com/org", True),
        ("default-cluster", False),
        ("defaults", False),
    ],
)
def test_default_providers(name, default):
    assert urn.is_default_provider(made(name)) == default


@given(st.text("ab:*", max_size=8), st.text("ab:\n", max_size=8))
def test_a_target_is_the_engines_regular_expression(pattern, text):
    spans = ("[^:]*".join(span.split("*")) for span in pattern.split("**"))
    assert urn.matches_target(pattern, text) == bool(re.fullmatch(".*".join(spans), text))


def test_a_target_that_would_backtrack_for_ever():
    assert not urn.matches_target("**a" * 60 + "b", "a" * 500)
    assert urn.matches_target("**a" * 60, "a" * 500)
