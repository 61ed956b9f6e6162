import pytest

from tools import toolbox


def test_a_tool_that_cannot_be_had_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(
        toolbox.MissingToolError, match=r"Install the Pulumi CLI .* or install micromamba"
    ):
        toolbox.pulumi()
    with pytest.raises(toolbox.MissingToolError, match="needs Go"):
        toolbox.provider()
