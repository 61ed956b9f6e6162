import io
import tarfile

import pytest

from policies import __version__
from policies.cli import folders
from policies.rules.catalog import POLICIES
from policies.verdict import settings
from tests.e2e.cases import claims
from tests.e2e.test_package import call
from tools import toolbox
from tools.workspace import ROOT

from .conftest import PACK, Organization

pytestmark = pytest.mark.xdist_group("cloud")


def names_in(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        return [member.name.removeprefix("package/") for member in opened if member.isfile()]


def test_the_repository_publishes_no_virtualenv_cache_or_tool(acme):
    archive = acme.service.archives[__version__]
    names = names_in(archive)
    assert {"PulumiPolicy.yaml", "__main__.py", "requirements.txt"} <= set(names)
    assert [n for n in names if "venv" in n or "cache" in n or n.startswith(".git/")] == []
    assert len(archive) < 1_000_000


def test_the_console_gets_what_it_shows(acme):
    published = acme.service.packs[__version__]["policies"]
    assert {policy["name"] for policy in published} == set(POLICIES)
    for policy in published:
        assert all(policy[key] for key in ("description", "severity", "remediationSteps"))
        own = set(settings.SCHEMA) if policy["name"] == "setup" else set()
        assert set(policy["configSchema"]["properties"]) == {"enforcementLevel", *own}


def test_a_bundle_is_published_and_refuses_on_a_new_machine(tmp_path, environment):
    other, bundle = Organization(tmp_path / "admin", environment), tmp_path / "bundle"
    try:
        folders.write_bundle(bundle)
        written = {f.relative_to(bundle).as_posix() for f in bundle.rglob("*") if f.is_file()}
        other.admin.must("install", "--cwd", str(bundle))
        assert set(names_in(other.publish(bundle))) == written
        stack = other.deploy(tmp_path / "stack", claims.storage_class_changed)
        other.enable({})
        assert stack.run(1, "up", "--yes", guarded=False).refused_by == ["no-replace"]
    finally:
        other.service.stop()


@pytest.mark.parametrize(
    ("config", "valid"),
    [("observe", True), ("enforce", True), ("strict", True), ({"setup": {"exempt": "*"}}, False)],
)
def test_validate_config(acme, config, valid):
    flags = ("--config", acme.config_file(config))
    outcome = acme.admin.pulumi("policy", "validate-config", PACK, __version__, *flags)
    assert (outcome.code == 0) == valid, outcome.output


@pytest.mark.ci
def test_the_workflow_passes_actionlint():
    assert call(toolbox.program("actionlint"), ROOT / "examples/rollout/github-actions.yml") == ""
