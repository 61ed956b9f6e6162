import pytest

from ..soak.batch import Batch
from ..soak.draws import draw
from ..soak.grading import WRONG, details, grade


@pytest.mark.ci
def test_a_sample_of_random_edits(world, tmp_path):
    records = Batch(tmp_path, world, [*map(draw, range(20))]).run()
    assert [details(r, grade(r)) for r in records if grade(r) in WRONG] == []
    assert {"refused, and loses data", "allowed, and harmless"} <= set(map(grade, records))
