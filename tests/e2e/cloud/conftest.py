import json

import pytest

from policies import __version__
from tests.e2e.support.stack import StackUnderTest
from tools import toolbox
from tools.workspace import ROOT, Workspace

from .service import ORGANIZATION, TOKEN, Service

PACK = f"{ORGANIZATION}/k8s-guard"
GROUP = "kubernetes"


def use_service(workspace, service):
    del workspace.env["PULUMI_CONFIG_PASSPHRASE"]
    workspace.env |= {"PULUMI_BACKEND_URL": service.url, "PULUMI_ACCESS_TOKEN": TOKEN}
    return workspace


class Organization:
    """An administrator, and developers who share one machine."""

    def __init__(self, folder, environment):
        self.service, self.environment, self.home = Service(), environment, folder / "developer"
        self.admin = use_service(Workspace(folder, toolbox.pulumi(toolbox.NEW_CLI)), self.service)

    def publish(self, folder):
        self.admin.must("policy", "publish", ORGANIZATION, "--cwd", str(folder))
        return self.service.archives[__version__]

    def config_file(self, config):
        if isinstance(config, str):
            return str(ROOT / "examples" / "rollout" / f"{config}.json")
        (self.admin.root / "config.json").write_text(json.dumps(config))
        return str(self.admin.root / "config.json")

    def enable(self, config):
        flags = ("--policy-group", GROUP, "--config", self.config_file(config))
        self.admin.must("policy", "enable", PACK, __version__, *flags)

    def deploy(self, folder, program):
        """With no pack enabled."""
        self.service.groups.clear()
        stack = StackUnderTest(folder, self.environment, program)
        use_service(stack.workspace, self.service).env["PULUMI_HOME"] = str(self.home)
        return stack.begin()


@pytest.fixture(scope="package")
def published(environment, tmp_path_factory):
    organization = Organization(tmp_path_factory.mktemp("organization"), environment)
    organization.publish(ROOT)
    yield organization
    organization.service.stop()


@pytest.fixture
def acme(published):
    service = published.service
    service.export_fault = None
    for record in (service.stacks, service.exceptions, service.violations, service.export_calls):
        record.clear()
    return published
