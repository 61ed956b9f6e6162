"""URNs, type tokens and property paths."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.model import kinds, paths, urn

names = st.text(min_size=1)
keys = st.text(st.characters(exclude_characters="\\"), max_size=8)
property_paths = st.builds(
    lambda first, rest: (first, *rest), keys, st.lists(keys | st.integers(0, 99), max_size=5)
)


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


@given(property_paths)
def test_a_spelled_path_parses_back(path):
    assert paths.parse(paths.spell(path)) == path


@given(property_paths, property_paths)
def test_a_path_covers_what_is_below_it(outer, rest):
    assert paths.covered(outer + rest, [paths.spell(outer)])
    assert not paths.covered(outer, [paths.spell(outer + rest)])


def test_wildcards_in_paths():
    assert paths.covered(("spec", "ports", 3, "name"), ["spec.ports[*].name"])
    assert paths.covered(("spec", "ports"), ["*"])
    assert not paths.covered(("spec", "ports"), ["", "metadata.*"])


@pytest.mark.parametrize(
    ("token", "kind"),
    [
        ("kubernetes:core/v1:Namespace", kinds.NAMESPACE),
        ("kubernetes:core/v1:PersistentVolumeClaimPatch", kinds.CLAIM),
        ("kubernetes:apps/v1beta2:StatefulSet", kinds.STATEFUL_SET),
        ("kubernetes:helm.sh/v3:Release", kinds.RELEASE),
        ("kubernetes:helm.sh/v4:Chart", None),
        ("kubernetes:yaml/v2:ConfigGroup", None),
        ("aws:servicediscovery/namespace:Namespace", None),
    ],
)
def test_kind_of_a_type(token, kind):
    assert kinds.object_kind(token, "", dict) == kind


@pytest.mark.parametrize(
    ("token", "provider", "kind"),
    [
        ("acme:db.io/v1:Store", kinds.PROVIDER_TYPE, kinds.Kind("db.io", "Store")),
        ("acme:db.io/v1:Store", f"a:b:Parent${kinds.PROVIDER_TYPE}", kinds.Kind("db.io", "Store")),
        ("acme:db.io/v1:Store", "pulumi:providers:acme", None),
        ("acme:index:Component", kinds.PROVIDER_TYPE, None),
    ],
)
def test_the_provider_says_whether_a_type_is_of_kubernetes(token, provider, kind):
    assert kinds.object_kind(token, made("k8s", provider), dict) == kind


def test_a_kind_whose_own_name_ends_in_patch():
    found = kinds.object_kind("kubernetes:a.io/v1:DiskPatch", "", lambda: {"kind": "DiskPatch"})
    assert found == kinds.Kind("a.io", "DiskPatch")


@given(st.text("ab:*", max_size=8), st.text("ab:\n", max_size=8))
def test_a_target_is_the_engines_regular_expression(pattern, text):
    spans = ("[^:]*".join(span.split("*")) for span in pattern.split("**"))
    assert urn.matches_target(pattern, text) == bool(re.fullmatch(".*".join(spans), text))


def test_a_target_that_would_backtrack_for_ever():
    assert not urn.matches_target("**a" * 60 + "b", "a" * 500)
    assert urn.matches_target("**a" * 60, "a" * 500)
