"""Pulumi.yaml is read as Pulumi reads it."""

import json

import pytest

from policies.model.errors import GuardError
from policies.sources import project

PROJECT = "name: shop\nruntime: nodejs\noptions:\n  refresh: always\n"
AS_JSON = {"name": "shop", "runtime": "nodejs", "options": {"refresh": "always"}, "a": "\U0001f600"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Pulumi.yaml", PROJECT.replace("nodejs", "nodejs\t# the default")),
        ("Pulumi.yaml", f"# main: src\n\t# an old note\n{PROJECT}"),
        ("Pulumi.yaml", f"---\n{PROJECT}---\n"),
        ("Pulumi.yaml", "\ufeff" + PROJECT.replace("\n", "\r\n")),
        ("Pulumi.yaml", f"{PROJECT}description: 2024-13-45\nauthor: !team data\nlicense: =\n"),
        ("Pulumi.yml", "base: &base {runtime: nodejs, options: {refresh: always}}\n<<: *base\n"),
        ("Pulumi.json", json.dumps(AS_JSON, indent="\t")),
    ],
)
def test_a_project_file(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    found = project.find(tmp_path)
    assert (found.runtime, found.always_refreshes) == ("nodejs", True)


@pytest.mark.parametrize(("name", "language"), [("Pulumi.yaml", "YAML"), ("Pulumi.json", "JSON")])
def test_a_malformed_project_file_is_named(tmp_path, name, language):
    (tmp_path / name).write_text("{name: [")
    with pytest.raises(GuardError, match=f"{name} is not valid {language}"):
        project.find(tmp_path)
