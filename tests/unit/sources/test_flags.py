import shlex

import pytest

from policies.sources import flags


def parse(line, **env):
    return flags.parse(shlex.split(line), env)


@pytest.mark.parametrize(
    "line", ["up --target a -t b", "up --target=a -tb", "up -yt a -t=b", "-C up up -t a --target b"]
)
def test_spellings_of_a_value(line):
    assert parse(line).command == "up"
    assert parse(line).values("target") == ("a", "b")


@pytest.mark.parametrize(
    ("line", "on"),
    [
        ("up -r", True),
        ("up -yfr", True),
        ("up --refresh", True),
        ("up --refresh=T", True),
        ("up --refresh=false", False),
        ("up -r --refresh=0", False),
        ("up -m --refresh", False),
        ("up -- --refresh", False),
    ],
)
def test_spellings_of_a_switch(line, on):
    assert parse(line).describe({}).refresh == on


def test_options_come_from_the_environment_too():
    given = parse("up --replace c", PULUMI_OPTION_REPLACE="a,b", PULUMI_OPTION_SKIP_PREVIEW="1")
    assert given.values("replace") == ("a", "b", "c")
    assert given.switch("skip-preview")


@pytest.mark.parametrize(
    ("text", "on"),
    [("true", True), ("TRUE", True), ("1", True), ("t", False), ("yes", False), ("no", False)],
)
def test_a_switch_in_the_environment_has_fewer_spellings(text, on):
    given = parse("up", PULUMI_OPTION_EXCLUDE_DEPENDENTS=text)
    assert given.describe({}).exclude_dependents == on


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("", ()),
        ('"a,b",c', ("a,b", "c")),
        ('"a""b"', ('a"b',)),
        ("a\nb", ("a",)),
        # No CSV, so the CLI takes it whole.
        ('a"b,c', ('a"b,c',)),
        ('"a,b', ('"a,b',)),
    ],
)
def test_a_list_in_the_environment(text, values):
    assert parse("up", PULUMI_OPTION_TARGET=text).values("target") == values


@pytest.mark.parametrize(
    ("line", "variable", "on"),
    [
        ("up --refresh=false", "true", False),
        ("up", "f", False),
        ("up", "", True),
        ("up", "t", True),
    ],
)
def test_a_flag_overrides_the_environment_and_that_the_project(line, variable, on):
    given = parse(line, PULUMI_OPTION_REFRESH=variable)
    assert given.describe({}, refresh_by_default=True).refresh == on


def test_a_snippet_can_target_anything():
    assert not parse("up -t a --target-snippet b").describe({}).is_partial
