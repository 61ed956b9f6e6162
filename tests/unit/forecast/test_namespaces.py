"""A Namespace that leaves the program, and what the cluster shows to be in it."""

import pytest

from policies.model import lock
from policies.model.values import merge
from tests.support.builders import FakeCluster, config_map, judge, namespace, resource


def live(kind, body=None, api_version="v1"):
    return resource(api_version, kind, "theirs", "shop", body or {})["outputs"]


def remove(cluster, config=None, entry=None):
    return judge([entry or namespace(), config_map()], [], config, cluster=cluster)


@pytest.mark.parametrize(
    "found",
    [
        live(
            "ConfigMap",
            {"data": {"ca.crt": "-----BEGIN CERTIFICATE----- -----END CERTIFICATE-----"}},
        ),
        live("Secret", {"type": "kubernetes.io/service-account-token"}),
        live("Pod", {"metadata": {"ownerReferences": [{"kind": "ReplicaSet"}]}}),
        live("Job", {"metadata": {"annotations": {"helm.sh/hook": "post-install"}}}, "batch/v1"),
    ],
    ids=lambda found: found["kind"],
)
def test_what_is_made_again_by_itself_does_not_count(found):
    assert remove(FakeCluster(live={"theirs": found})).findings == []


@pytest.mark.parametrize(
    "found",
    [
        live("ConfigMap", {"data": {"a": "b"}}),
        live("Secret", {"type": "helm.sh/release.v1", "metadata": {"labels": {"name": "app"}}}),
        live("Deployment", api_version="apps/v1"),
        live("Thing", api_version="example.com/v1"),
    ],
    ids=lambda found: found["kind"],
)
def test_an_object_of_someone_else_is_named(found):
    report = remove(FakeCluster(live={"theirs": found}))
    assert report.policies == ["no-delete"]
    assert f"Namespace shop (has {found['kind']} theirs) would be deleted" in report.text


@pytest.mark.parametrize(
    "cluster", [FakeCluster(forbidden=("Secret",)), FakeCluster(down="liveCluster is off")]
)
def test_without_a_list_nothing_is_proved(cluster):
    assert remove(cluster).policies == ["no-delete"]


def test_the_user_can_say_that_it_matters():
    labelled = namespace(live={"metadata": {"labels": {lock.LABEL_KEY: "true"}}})
    assert remove(FakeCluster(), entry=labelled).policies == ["no-delete"]
    config = {"setup": {"guardedKinds": ["core/Namespace"]}}
    assert remove(FakeCluster(), config).policies == ["no-delete"]


def test_the_ephemeral_volume_of_a_pod_does_not_count():
    owner = {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "theirs"}]}
    scratch = merge(live("PersistentVolumeClaim"), {"metadata": owner | {"name": "theirs-tmp"}})
    assert remove(FakeCluster(live={"theirs-tmp": scratch})).findings == []
