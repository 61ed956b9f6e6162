import pytest

from tools.toolbox import NEW_CLI

from ..soak.batch import Batch
from ..soak.grading import FALSE_ALARM, MISS, details, grade


@pytest.mark.ci
def test_a_sample_of_random_edits(world, tmp_path):
    records = Batch(tmp_path, world, range(20), NEW_CLI).run()
    assert [details(r) for r in records if grade(r) in (MISS, FALSE_ALARM)] == []
    assert {"refused, and loses data", "allowed, and harmless"} <= set(map(grade, records))
