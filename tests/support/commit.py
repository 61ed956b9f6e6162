"""Finds the commit under test, which chooses CI's share of the end-to-end cases."""

import os
import subprocess

from tools.workspace import ROOT

COMMIT_VARIABLE = "E2E_COMMIT"


def current_commit():
    """Returns `$E2E_COMMIT`, or else the hash of HEAD, or "0" outside a Git checkout."""
    if os.environ.get(COMMIT_VARIABLE):
        return os.environ[COMMIT_VARIABLE]
    try:
        git = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=ROOT, check=True, capture_output=True, text=True
        )
    except (OSError, subprocess.CalledProcessError):
        return "0"
    return git.stdout.strip()
