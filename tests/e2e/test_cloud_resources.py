"""Clusters, disks and `guardedTypes` on the real engine, with a stand-in for the cloud's plugin."""

import re
import textwrap

import pytest

from tests.support import cloud_plugin
from tools import toolbox
from tools.workspace import STACK, Workspace

_PRELUDE = """
import os
import pulumi
import pulumi_kubernetes as k8s

def edit(before, after):
    return after if os.environ.get("EDITED") else before

def cloud(type_token, label, opts=None, **inputs):
    return pulumi.CustomResource(type_token, label, inputs | {"arn": None}, opts)

def eks(label="prod", opts=None, **inputs):
    return cloud("aws:eks/cluster:Cluster", label, opts, **inputs)

def on_a_cluster(**provider):
    return pulumi.ResourceOptions(provider=k8s.Provider("k8s", context="main", **provider))

def volume(label, handle, opts):
    csi = {"driver": "ebs.csi.aws.com", "volumeHandle": handle}
    k8s.core.v1.PersistentVolume(label, metadata={"name": label}, spec={"csi": csi}, opts=opts)
"""
_SECOND_PREVIEW = "k8s-guard: previewing"
RDS = {"setup": {"guardedTypes": ["aws:rds/instance:Instance"]}}


class Stack:
    """A deployed program. Each later run is of the edited program, with the pack."""

    def __init__(self, folder, cli, program):
        self.workspace = Workspace(folder, toolbox.pulumi(cli))
        self.workspace.use_standin()
        self._cloud = cloud_plugin.install(self.workspace)
        (self.workspace.project / "__main__.py").write_text(_PRELUDE + textwrap.dedent(program))
        (self.workspace.project / "pip.py").write_text("print('[]')")
        self.workspace.must("stack", "init", STACK)
        self.workspace.must("up", "--skip-preview")
        self.deployed = self.resources()

    def resources(self):
        return {file.read_text() for file in self._cloud.iterdir()}

    def run(self, *command, config=None, edited="yes"):
        flags = self.workspace.pack_flags(config)
        return self.workspace.pulumi(*command, *flags, env={"EDITED": edited})


@pytest.fixture(params=[toolbox.NEW_CLI, toolbox.OLD_CLI])
def deploy(request, tmp_path):
    return lambda program: Stack(tmp_path, request.param, program)


def first_lines(outcome):
    return sorted((v.policy, v.message.splitlines()[0]) for v in outcome.violations if v.mandatory)


@pytest.mark.ci
def test_a_cluster_in_a_stack_of_its_own_is_replaced_only_once_that_is_approved(deploy):
    stack = deploy("""
        component = pulumi.ComponentResource("eks:index:Cluster", "prod")
        eks("prod-eksCluster", pulumi.ResourceOptions(parent=component), roleArn=edit("a", "b"))
    """)
    for command in (("up", "--yes"), ("up", "--skip-preview")):
        refused = stack.run(*command)
        assert refused.refused_by == ["no-replace"], refused.output
        assert stack.resources() == stack.deployed
    (violation,) = refused.violations
    assert violation.message.startswith(
        "EKS cluster prod-eksCluster would be deleted, and with it every claim in it, also those "
        "of other stacks.\nCause: the plan replaces it, for a change to roleArn."
    )

    stack.workspace.must("config", "set", re.search(r"k8s-guard:\S+", violation.message)[0], "why")
    approved = stack.run("up", "--yes")
    assert (approved.code, "unused-approval" in approved.advised_by) == (0, False), approved.output
    assert stack.resources().isdisjoint(stack.deployed)


def test_each_loss_is_refused_in_the_preview(deploy):
    stack = deploy("""
        size = edit("small", "large")
        pool = cloud("digitalocean:index/kubernetesCluster:KubernetesCluster", "do", nodeSize=size)
        opts = on_a_cluster(cluster=pool.arn)
        template = {"metadata": {"name": "data"}, "spec": {}}
        spec = {"selector": {}, "template": {}, "volumeClaimTemplates": [template]}
        k8s.apps.v1.StatefulSet("db", metadata={"name": "db"}, spec=spec, opts=opts)

        role = cloud("aws:iam/role:Role", "role", name="role", zone=edit("a", "b"))
        eks("behind-a-role", roleArn=role.arn)
        eks(edit("renamed", "new-name"))
        cloud("aws:rds/instance:Instance", "orders", engine=edit("postgres", "mysql"))
    """)
    refused = stack.run("up", "--yes", config=RDS)
    with_claims = "would be deleted, and with it every claim in it, also those of other stacks."
    assert first_lines(refused) == [
        ("no-delete", f"EKS cluster renamed {with_claims}"),
        ("no-replace", f"DigitalOcean cluster do {with_claims}"),
        ("no-replace", f"EKS cluster behind-a-role {with_claims}"),
        ("no-replace", "aws:rds/instance:Instance orders would be deleted, and with it its data."),
    ], refused.output
    assert stack.resources() == stack.deployed


def test_a_disk_is_guarded_while_a_volume_refers_to_it(deploy):
    stack = deploy("""
        opts = on_a_cluster()
        by_id = cloud("aws:ebs/volume:Volume", "by-id", name="vol-1", zone=edit("a", "b"))
        volume("first", by_id.id, opts)
        volume("second", "projects/p/zones/z/disks/vol-2", opts)
        cloud("aws:ebs/volume:Volume", "scratch", zone=edit("a", "b"))
        if edit(True, False):
            cloud("aws:ebs/volume:Volume", "by-name", name="vol-2")
            cloud("aws:ebs/volume:Volume", "unused", name="vol-3")
    """)
    refused = stack.run("up", "--skip-preview")
    deleted = "would be deleted, and with it the data of PersistentVolume"
    assert first_lines(refused) == [
        ("no-delete", f"EBS volume by-name {deleted} second."),
        ("no-replace", f"EBS volume by-id {deleted} first."),
    ], refused.output
    assert stack.resources() == stack.deployed


@pytest.mark.ci
def test_harmless_edits_are_quiet(deploy):
    stack = deploy("""
        prod = eks(version=edit("1.33", "1.34"), token=pulumi.Output.secret("t"))
        cloud("aws:eks/nodeGroup:NodeGroup", edit("small", "large"), cluster=prod.id)
        retained = pulumi.ResourceOptions(retain_on_delete=True)
        eks("kept", retained, roleArn=edit("a", "b"))
        if edit(True, False):
            eks("handed-over", retained)
        alias = pulumi.ResourceOptions(aliases=[pulumi.Alias(name="old")])
        eks(edit("old", "new"), edit(None, alias))
        cloud("aws:rds/instance:Instance", "not-listed", engine=edit("postgres", "mysql"))
    """)
    unchanged = stack.run("preview", edited="")
    assert (unchanged.violations, _SECOND_PREVIEW in unchanged.output) == ((), False)
    done = stack.run("up", "--yes")
    assert (done.code, done.violations) == (0, ()), done.output
    assert _SECOND_PREVIEW in done.output
    assert all("eks/cluster" not in lost for lost in stack.deployed - stack.resources())


@pytest.mark.parametrize(("role", "refused_by"), [("a", []), ("b", ["no-replace"])])
def test_the_update_decides_on_an_unknown_input(deploy, role, refused_by):
    stack = deploy(f"""
        source = cloud("aws:iam/role:Role", edit("role", "new-role"))
        eks(roleArn=source.arn.apply(lambda _: edit("a", "{role}")))
    """)
    assert stack.run("preview").advised_by == ["undecided-change"]
    done = stack.run("up", "--yes")
    assert done.refused_by == refused_by, done.output
    clusters = [resource for resource in stack.resources() if "eks/cluster" in resource]
    assert len(clusters) == 1
    assert clusters[0] in stack.deployed


def test_a_stack_with_nothing_to_guard_is_not_previewed(deploy):
    stack = deploy('cloud("aws:ebs/volume:Volume", edit("a", "b"))')
    done = stack.run("up", "--skip-preview")
    assert (done.code, done.violations, _SECOND_PREVIEW in done.output) == (0, (), False)
