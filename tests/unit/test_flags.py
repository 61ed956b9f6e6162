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
        ("up --refresh=false", False),
        ("up -r --refresh=0", False),
        ("up -m --refresh", False),
        ("up -- --refresh", False),
    ],
)
def test_spellings_of_a_switch(line, on):
    assert parse(line).switch("refresh") == on


def test_options_come_from_the_environment_too():
    given = parse("up --replace c", PULUMI_OPTION_REPLACE="a,b", PULUMI_OPTION_SKIP_PREVIEW="1")
    assert given.values("replace") == ("a", "b", "c")
    assert given.switch("skip-preview")


def test_a_flag_overrides_the_environment_and_the_project():
    given = parse("up --refresh=false", PULUMI_OPTION_REFRESH="true")
    assert not given.switch("refresh", default=True)
