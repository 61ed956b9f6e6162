import json
from types import SimpleNamespace

import pytest

from policies.model.errors import GuardError
from policies.sources import cli, export, flags

from . import build

WHOLE = json.dumps(build.export(build.claim())).encode()


def read(*answers):
    starter = SimpleNamespace(call=lambda _, left=[*answers]: left.pop(0))
    return export.export(
        starter, export.StackName("acme", "shop", "prod"), frozenset(), secrets=False
    )


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(export, "_PAUSE", 0)


def test_an_export_that_is_cut_off_is_asked_for_again():
    assert len(read(WHOLE[:-9], WHOLE).resources) == 3


def test_one_that_stays_cut_off_is_no_empty_state():
    with pytest.raises(GuardError, match="cut off"):
        read(WHOLE[:-9], b"", WHOLE[:1])


def test_a_newer_format_is_named():
    with pytest.raises(GuardError, match="format version 5"):
        read(b'{"version": 5, "deployment": {}}')


@pytest.mark.parametrize(
    ("command", "stack", "runs"),
    [
        ("up", "prod", True),
        ("up", "", True),
        ("--new-flag value up", "prod", True),
        ("policy analyze", "prod", False),
        ("scan", "", False),
    ],
)
def test_which_starts_are_updates(command, stack, runs):
    starter = cli.Cli(None, "", None, flags.parse(command.split(), {}))
    assert starter.runs_update(stack) == runs
