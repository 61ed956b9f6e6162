"""Which resources of other providers are guarded."""

import pytest

from policies.model.plan import EnginePlan
from policies.model.resources import PlannedStep
from tests.support.builders import judge, release, resource, urn
from tools.workspace import ROOT

EKS = "aws:eks/cluster:Cluster"
RDS = "aws:rds/instance:Instance"


def cloud(type_token, name="prod", resource_id="id-1", within="", **more):
    entry = {"urn": urn(f"{within}{type_token}", name), "type": type_token, "id": resource_id}
    return entry | {"custom": True, "inputs": {}, "outputs": {}, **more}


def volume(source, **more):
    return resource("v1", "PersistentVolume", "data", "", {"spec": source}, **more)


def guarding(*types):
    return {"setup": {"guardedTypes": list(types)}}


@pytest.mark.parametrize(
    ("type_token", "policies"),
    [
        (EKS, ["no-delete"]),
        ("google-native:container/v1beta1:Cluster", ["no-delete"]),
        ("azure-native:containerservice/v20240101:ManagedCluster", ["no-delete"]),
        ("aws:ecs/cluster:Cluster", []),
        ("aws:eks/nodeGroup:NodeGroup", []),
        ("gcp:container/attachedCluster:AttachedCluster", []),
    ],
)
def test_a_removed_cluster(type_token, policies):
    assert judge(cloud(type_token), []).policies == policies


@pytest.mark.parametrize("option", ["retainOnDelete", "external"])
def test_a_cluster_that_pulumi_does_not_delete(option):
    assert judge(cloud(EKS, **{option: True}), []).findings == []


def test_the_page_shows_the_refusal_of_a_replacement():
    cluster = cloud(EKS)
    plan = EnginePlan({cluster["urn"]: PlannedStep(replaces=True, fields=("roleArn",))})
    report = judge(cluster, cluster, plan=plan)
    page = (ROOT / "docs/cloud-resources.md").read_text()
    assert "".join(f"    {line}\n" for line in report.text.splitlines()) in page


def test_an_approval_serves_once():
    first, second = (cloud(EKS, created=date) for date in ("2026-01-01", "2026-02-01"))
    approvals = {judge(first, []).approval: "moved"}
    assert judge(first, [], None, approvals).policies == []
    assert judge(second, [], None, approvals).policies == ["no-delete"]


@pytest.mark.parametrize(
    ("disk_id", "source"),
    [
        ("vol-1", {"csi": {"volumeHandle": "vol-1"}}),
        ("vol-1", {"awsElasticBlockStore": {"volumeID": "aws://eu-west-1a/vol-1"}}),
        ("fs-1", {"csi": {"volumeHandle": "fs-1::fsap-2"}}),
        ("fs-1", {"nfs": {"server": "fs-1.efs.eu-west-1.amazonaws.com"}}),
        ("projects/p/zones/z/disks/orders", {"gcePersistentDisk": {"pdName": "orders"}}),
        (
            "/subscriptions/s/disks/Orders",
            {"csi": {"volumeHandle": "/subscriptions/s/disks/orders"}},
        ),
        ("1234", {"csi": {"volumeHandle": "1234-orders"}}),
    ],
)
def test_a_disk_that_a_volume_names_as_text(disk_id, source):
    stays = volume(source)
    named, other = (
        cloud("aws:ebs/volume:Volume", resource_id=each) for each in (disk_id, "vol-12")
    )
    assert judge([named, stays], stays).policies == ["no-delete"]
    assert judge([other, stays], stays).findings == []


def test_a_disk_that_only_shares_its_name_with_a_claim():
    stays = volume({"claimRef": {"name": "orders"}, "csi": {"volumeHandle": "vol-1"}})
    disk = cloud("gcp:compute/disk:Disk", resource_id="orders")
    assert judge([disk, stays], stays).findings == []


def test_a_file_system_behind_a_storage_class():
    body = {"parameters": {"fileSystemId": "fs-1"}}
    stays = resource("storage.k8s.io/v1", "StorageClass", "efs", "", body)
    report = judge([cloud("aws:efs/fileSystem:FileSystem", resource_id="fs-1"), stays], stays)
    assert (
        "EFS file system prod would be deleted, and with it the data of StorageClass" in report.text
    )


@pytest.mark.parametrize(
    ("kind", "policies"),
    [("StorageClass.storage.k8s.io/storage.k8s.io/v1", ["no-delete"]), ("ConfigMap/v1", [])],
)
def test_a_file_system_in_the_values_of_a_release(kind, policies):
    file_system = cloud("aws:efs/fileSystem:FileSystem")
    stays = release() | {"propertyDependencies": {"values": [file_system["urn"]]}}
    stays["outputs"]["resourceNames"] = {kind: ["efs"]}
    after = stays | {"propertyDependencies": {}}
    assert judge([file_system, stays], after).policies == policies


def test_guarded_types():
    assert judge(cloud(RDS), []).findings == []
    assert judge(cloud(RDS), [], guarding(RDS)).policies == ["no-delete"]
    inside = cloud(RDS, within="acme:index:Database$")
    assert judge(inside, [], guarding("acme:index:Database")).policies == ["no-delete"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("aws.rds.Instance", "An entry is a Pulumi type, as in aws:rds/instance:Instance"),
        ("kubernetes:core/v1:Secret", "belongs in guardedKinds"),
    ],
)
def test_a_wrong_guarded_type_is_named(given, words):
    report = judge([], [], guarding(given))
    assert report.policies == ["setup"]
    assert words in report.text
