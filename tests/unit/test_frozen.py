"""The cheaper `dataclass` behaves as the standard one does."""

import dataclasses
from dataclasses import field

import pytest

from policies.model import frozen


@pytest.fixture(params=[dataclasses.dataclass, frozen.dataclass], ids=["standard", "ours"])
def define(request):
    def define(**options):
        @request.param(frozen=True, **options)
        class Disk:
            name: str
            password: str = field(default="", repr=False)
            note: str = field(default="", compare=False)

        return Disk

    return define


def test_values_of_one_class_are_equal_by_their_compared_fields(define):
    disk, alike = define(), define()
    assert len({disk("a"), disk("a", note="b"), dataclasses.replace(disk("b"), name="a")}) == 1
    assert disk("a") not in (disk("b"), disk("a", "b"), alike("a"), "a", ("a", ""))


def test_without_eq_each_is_itself(define):
    disk = define(eq=False)
    assert len({disk("a"), disk("a")}) == 2


def test_what_is_kept_out_of_repr_stays_out(define):
    assert repr(define()("a", "hunter2")).endswith("Disk(name='a', note='')")
    assert "hunter2" not in repr(define(repr=False)("hunter2"))
