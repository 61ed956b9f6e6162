"""Every cause has a sentence and a route."""

import re
import subprocess
import sys

from tools.workspace import ROOT


def test_mypy_fails_a_cause_without_a_sentence_and_a_route(tmp_path):
    causes, grown = ROOT / "policies/model/causes.py", tmp_path / "causes.py"
    grown.write_text(causes.read_text().replace("\nCause = ", "\nclass New: ...\nCause = New | "))
    module = "policies/messages/explain.py"
    shadow = ["--shadow-file", causes, grown, "--cache-dir", tmp_path]
    said = subprocess.run(
        [sys.executable, "-m", "mypy", *shadow, module], cwd=ROOT, capture_output=True, text=True
    ).stdout
    assert re.findall(r'^(\S+?):.*unhandled case.*"New"', said, re.MULTILINE) == [module]
