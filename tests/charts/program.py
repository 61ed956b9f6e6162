"""A Release of the chart in a plan: as deployed, with one value changed, then at each version."""

import json
from pathlib import Path

from policies.model.values import merge


def release(s):
    file = Path(s.env("CHART_PLAN"))
    plan = json.loads(file.read_text())
    values = s.edit(plan["values"], merge(plan["values"], plan["change"]))
    archive = s.edit(plan["archives"][0], *plan["archives"])
    s.release(values, None, chart=str(file.parent / archive))
