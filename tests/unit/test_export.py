import json
from types import SimpleNamespace

import pytest

from policies.forecast.engine.secrets import needs_secrets
from policies.forecast.objects.table import take_stock
from policies.model.errors import GuardError
from policies.sources import cli, export, flags, wire

from . import build

WHOLE = json.dumps(build.export(build.claim())).encode()


def read(*answers, **options):
    starter = SimpleNamespace(call=lambda _, left=[*answers]: left.pop(0))
    return export.export(
        starter, export.StackName("acme", "shop", "prod"), frozenset(), secrets=False, **options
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


def test_a_large_export_is_read_only_as_far_as_is_enough():
    filler = build.config_map("x" * 100_000)
    text = json.dumps(build.export([build.claim(), *[filler] * 9])).encode()
    whole = read(text).resources
    first = read(text, enough=lambda _: True).resources
    assert [r.urn for r in first] == [r.urn for r in whole[: len(first)]]
    assert any(r.ref.name == "orders" for r in first)
    assert len(first) < len(whole) == len(read(text, enough=lambda _: False).resources)


def test_the_first_entries_need_no_secret_that_the_whole_does_not():
    sealed = {wire.SIGNATURE: wire.SECRET, "ciphertext": "abc"}
    release = build.release()
    release["outputs"]["__inputs"] = sealed

    def is_needed(*entries):
        first = read(json.dumps(build.export([*entries])).encode(), enough=lambda _: True)
        return needs_secrets(take_stock(first, frozenset()))

    assert not is_needed(release)
    assert is_needed(build.provider(kubeconfig=sealed), release)
