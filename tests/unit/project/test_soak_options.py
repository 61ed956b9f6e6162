"""The soak draws each option that the SDKs have, or says why not."""

import inspect

import pulumi
import pulumi_kubernetes as k8s
import pytest

from tests.soak import options
from tests.soak.draws import draw, simpler


@pytest.mark.parametrize(
    ("arguments", "drawn"),
    [
        (pulumi.ResourceOptions, options.RESOURCE),
        (k8s.ProviderArgs, options.PROVIDER),
        (k8s.helm.v3.ReleaseArgs, options.RELEASE),
    ],
)
def test_every_option_is_drawn_or_has_a_reason(arguments, drawn):
    _, *names = inspect.signature(arguments.__init__).parameters
    known = {*drawn, *" ".join((options.CHOSEN, *options.LEFT_OUT.values())).split()}
    assert set(names) - known == set()
    assert set(drawn) <= set(names)


def test_a_seed_is_one_draw_and_shrinking_ends():
    found = draw(5)
    assert found == draw(5) != draw(9)
    for _ in range(100):
        found = next(iter(simpler(found)), found)
    assert simpler(found) == []
