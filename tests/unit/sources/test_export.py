import json
from types import SimpleNamespace

import pytest

from policies.model.errors import GuardError
from policies.sources import cli, export, flags
from tests.support import builders

WHOLE = json.dumps(builders.export(builders.claim())).encode()


def read(*answers):
    remaining = list(answers)
    fake_cli = SimpleNamespace(call=lambda _: remaining.pop(0))
    name = export.StackName("acme", "shop", "prod")
    return export.export(fake_cli, name, frozenset(), secrets=False)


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
    pulumi = cli.Cli(None, "", None, flags.parse(command.split(), {}))
    assert pulumi.runs_update(stack) == runs


def test_only_a_diy_backend_is_asked_again_with_the_bare_stack_name():
    def call(arguments):
        if arguments[-1] != "prod":
            raise cli.CallError("no such stack")
        return WHOLE

    def export_from(organization):
        name = export.StackName(organization, "shop", "prod")
        return export.export(SimpleNamespace(call=call), name, frozenset(), secrets=False)

    assert len(export_from("organization").resources) == 3
    with pytest.raises(cli.CallError, match="no such stack"):
        export_from("acme")
