"""No policy and no setting ships without its page and its cases."""

import re
import subprocess
import sys
from typing import get_args

import pytest

from policies.forecast.objects.operators import OPERATORS
from policies.model.causes import Cause
from policies.rules.catalog import POLICIES
from policies.verdict import settings
from tools import operators_page
from tools.toolbox import NEW_CLI, OLD_CLI
from tools.workspace import ROOT

from ..e2e import selection
from ..e2e.case import load_all
from ..e2e.cases import operators

PARTS = ["What it refuses", "Why", "The safe route", "What it leaves alone"]
CASES = load_all()


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_has_a_page(name):
    page = (ROOT / "docs" / "policies" / f"{name}.md").read_text()
    assert page.startswith(f"# {name}\n")
    assert re.findall(r"^## (.*)", page, re.MULTILINE) == PARTS
    assert f"docs/policies/{name}.md" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_has_a_case_that_it_reports(name):
    verdicts = [case.verdict for case in CASES]
    assert any(name in (*v.preview, *v.update, *v.advisory) for v in verdicts)


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_has_a_near_miss_that_it_leaves_alone(name):
    verdicts = [case.verdict for case in CASES if case.spares == name]
    assert verdicts
    assert not any(v.preview or v.update or name in v.advisory for v in verdicts)


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    assert [word for word in settings.SCHEMA if f"`{word}`" not in page] == []


def test_every_operator_has_its_two_cases_and_its_part_of_the_page():
    assert set(operators.ENTRIES) == {f"{kind.group}/{kind.name}" for kind in OPERATORS}
    assert operators_page.PAGE.read_text() == operators_page.text()


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_ci_runs_every_cause_every_policy_and_both_clis_on_the_real_engine():
    assert set(selection.CAUSES) == set(get_args(Cause))
    assert {case.id for case in CASES} >= selection.NAMED
    selected = [*filter(selection.includes, CASES)]
    verdicts = [case.verdict for case in selected]
    reported = {name for v in verdicts for name in (*v.preview, *v.update, *v.advisory)}
    assert reported == set(POLICIES)
    assert {case.cli for case in selected} == {NEW_CLI, OLD_CLI}


def test_mypy_fails_a_cause_without_a_sentence_and_a_route(tmp_path):
    causes, grown = ROOT / "policies/model/causes.py", tmp_path / "causes.py"
    grown.write_text(causes.read_text().replace("\nCause = ", "\nclass New: ...\nCause = New | "))
    modules = [f"policies/messages/{name}.py" for name in ("routes", "sentences")]
    shadow = ["--shadow-file", causes, grown, "--cache-dir", tmp_path]
    said = subprocess.run(
        [sys.executable, "-m", "mypy", *shadow, *modules], cwd=ROOT, capture_output=True, text=True
    ).stdout
    assert sorted(re.findall(r'^(\S+?):.*unhandled case.*"New"', said, re.MULTILINE)) == modules
