"""No policy and no setting ships without its page and its cases."""

import re

import pytest

from policies.forecast.objects.table import KINDS
from policies.model.kinds import CRD
from policies.rules.catalog import POLICIES
from policies.verdict import settings
from tools.workspace import ROOT

from ..e2e.case import load_all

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
    assert any(name in (*v.preview, *(v.update or ()), *v.advisory) for v in verdicts)


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_has_a_near_miss_that_it_leaves_alone(name):
    verdicts = [case.verdict for case in CASES if case.spares == name]
    assert verdicts
    assert not any(v.preview or v.update or name in v.advisory for v in verdicts)


def test_every_setting_and_operator_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    operators = [kind for kind in KINDS if "." in kind.group and kind != CRD]
    words = [*settings.SCHEMA, *(word for kind in operators for word in (kind.group, kind.name))]
    assert [word for word in words if f"`{word}`" not in page] == []


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
