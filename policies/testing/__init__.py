"""Tests an edit against the pack, with no CLI, plugin or cluster."""

from ..messages.report import Report
from ..model.errors import GuardError
from ..model.findings import Finding
from .harness import Harness, UnseenWarning

__all__ = ["Finding", "GuardError", "Harness", "Report", "UnseenWarning"]
