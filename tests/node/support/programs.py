"""Programs whose workloads really run, and the steps that a user takes with them."""

import json
import re

import pulumi_kubernetes as k8s

from tests.e2e.support import chart_templates
from tools import toolbox

from .files import WRITE_ONCE_AND_READ, checksums
from .workloads import deployment_spec

VOLUMES = "/api/v1/persistentvolumes"


def app_spec(claim_name="data"):
    spec = deployment_spec("app", WRITE_ONCE_AND_READ, ["data"])
    spec["template"]["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] = claim_name
    return spec


def app(s, claim_name="data", replicas=1):
    spec = app_spec(claim_name) | {"replicas": replicas}
    k8s.apps.v1.Deployment(s.named("app"), metadata=s.metadata("app"), spec=spec, opts=s.options())


def database_spec(claim_spec, replicas, **more):
    spec = deployment_spec("db", WRITE_ONCE_AND_READ, ["data"])
    del spec["template"]["spec"]["volumes"]
    return spec | {
        "replicas": replicas,
        "serviceName": "db",
        "podManagementPolicy": "Parallel",
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec}],
        **more,
    }


def database(s, claim_spec, replicas=1, name="db", **more):
    spec = database_spec(claim_spec, replicas, **more)
    k8s.apps.v1.StatefulSet(s.named("db"), metadata=s.metadata(name), spec=spec, opts=s.options())


def chart_templates_with(s, storage_class):
    """Returns a chart with a claim under a Deployment, and with a StatefulSet."""

    def manifest(kind, name, spec):
        metadata = {"name": name}
        return json.dumps(
            {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec}
        )

    claim_spec = s.claim_spec(storage_class=storage_class)
    return {
        "claim.yaml": chart_templates.claim(storage_class=storage_class),
        "app.yaml": manifest("Deployment", "app", app_spec()),
        "db.yaml": manifest("StatefulSet", "db", database_spec(claim_spec, 1)),
    }


class User:
    """Runs the commands that the pack prints, as they stand."""

    def __init__(self, stack):
        self.stack = stack
        self.cluster = stack.environment.clusters["a"]
        self.use_kubectl(f'exec {toolbox.program("kubectl")} "$@"')
        stack.workspace.env["KUBECACHEDIR"] = str(stack.workspace.root / "kubectl")

    def use_kubectl(self, script):
        self.stack.workspace.script("kubectl", script)

    def checksums(self, count=1, namespace=None):
        return checksums(self.cluster, namespace or self.stack.name, count)

    def volumes(self):
        return {volume["metadata"]["name"] for volume in self.cluster.items(VOLUMES)}

    def printed_commands(self, verb="move", stage=1):
        """Previews the edit, and returns the arguments of each such command in the findings."""
        preview = self.stack.run(stage, "preview")
        said = "\n".join(violation.message for violation in preview.violations)
        commands = re.findall(rf"^  k8s-guard ({verb} .*)", said, re.MULTILINE)
        assert commands, preview.output
        return list(dict.fromkeys(commands))

    def run(self, arguments):
        """Runs a command that must succeed and delete no volume. Returns its output."""
        before = self.volumes()
        done = self.stack.guard(1, f"{arguments} --yes")
        assert done.returncode == 0, done.stdout + done.stderr
        assert self.volumes() >= before
        return done.stdout

    def deploy_quietly(self, stage=1):
        outcome = self.stack.run(stage, "up", "--yes")
        assert (outcome.code, outcome.violations) == (0, ()), outcome.output
        return outcome

    def follow_the_route(self):
        """Runs the printed moves, and deploys the same edit. Returns the last move's output."""
        outputs = [self.run(command) for command in self.printed_commands()]
        self.deploy_quietly()
        return outputs[-1]
