"""Imports point one way."""

import ast

import pytest

from tools.workspace import ROOT

_CORE = {"model", "forecast", "rules", "sources"}
MAY_IMPORT = {
    "model": set(),
    "forecast": {"model"},
    "rules": {"model", "forecast"},
    "sources": {"model"},
    "pack": _CORE | {"__version__", "pulumi_policy"},
    "cli": _CORE | {"__version__"},
    "testing": _CORE | {"pytest"},
}
WATCHED = {
    *MAY_IMPORT,
    "policies",
    "pulumi_policy",
    "pulumi_kubernetes",
    "pytest",
    "tools",
    "tests",
}
DOES_IO = {"subprocess", "socket", "grpc", "psutil", "shutil", "tempfile"}


def imported(layer):
    """The layers and the outside packages that a layer's modules name."""
    for file in (ROOT / "policies" / layer).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from (name.partition(".")[0] for name in names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_what_it_may(layer):
    watched = WATCHED | (DOES_IO if layer in ("model", "forecast", "rules") else set())
    assert set(imported(layer)) & watched <= MAY_IMPORT[layer]


def test_every_layer_has_a_rule():
    assert {f.parent.name for f in ROOT.glob("policies/*/__init__.py")} == set(MAY_IMPORT)
