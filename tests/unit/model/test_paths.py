"""Property paths."""

from hypothesis import given
from hypothesis import strategies as st

from policies.model import paths

keys = st.text(st.characters(exclude_characters="\\"), max_size=8)
property_paths = st.builds(
    lambda first, rest: (first, *rest), keys, st.lists(keys | st.integers(0, 99), max_size=5)
)


@given(property_paths)
def test_a_spelled_path_parses_back(path):
    assert paths.parse(paths.format_path(path)) == path


@given(property_paths, property_paths)
def test_a_path_covers_what_is_below_it(outer, rest):
    assert paths.covered(outer + rest, [paths.format_path(outer)])
    assert not paths.covered(outer, [paths.format_path(outer + rest)])


def test_wildcards_in_paths():
    assert paths.covered(("spec", "ports", 3, "name"), ["spec.ports[*].name"])
    assert paths.covered(("spec", "ports"), ["*"])
    assert not paths.covered(("spec", "ports"), ["", "metadata.*"])
