"""Runs `k8s-guard check` on a case's real export and plan, and compares it with the pack."""

import contextlib
import io
import json
import re

from policies.cli.main import main
from policies.verdict import config


def save(stack, flags):
    """The command's arguments, and whether the preview failed."""
    root = stack.workspace.root
    plan = stack.run(1, "preview", "--json", "--show-sames", *flags, guarded=False)
    (root / "plan.json").write_text(
        plan.output[plan.output.index("{\n") : plan.output.rindex("\n}") + 2]
    )
    (root / "state.json").write_text(json.dumps(stack.state()))
    (root / "config.json").write_text(json.dumps(stack.config or {}))
    files = (f"--{name}={root / name}.json" for name in ("state", "plan", "config"))
    return [*files], bool(plan.code)


def check_the_plan(stack, flags):
    """None where there is no plan to judge."""
    arguments, failed = save(stack, flags)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        code = main(["check", *arguments, "--format=json", "--allow-undecided"])
    if failed or config.parse(stack.config or {}).problems:
        assert code == 2
        return None
    report = json.loads(output.getvalue())
    assert code == report["blocked"]
    return report


def compare(case, report, preview):
    """The command may differ from the pack only over what it says that it could not see."""
    unseen = "\n".join(report["unseen"])
    if case.verdict.preview and not report["blocked"]:
        assert "was not rendered" in unseen or (case.real_only and "was not read" in unseen), report
        return
    if report["blocked"] and not case.verdict.preview:
        # The state has neither what kubectl did, nor more of a Release's objects than their names.
        blind = "live state of Release" in unseen or (case.prepare and "was not read" in unseen)
        assert case.real_only or blind, report
        return
    ours = {f["approvalId"] for f in report["findings"] if f["level"] == "mandatory"} - {None}
    said = "\n".join(v.message for v in preview.violations if v.mandatory)
    assert ours == set(re.findall(r"approve-(\w+)", said)), report
