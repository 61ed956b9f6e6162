"""The node itself works: pods run, volumes keep their files, and Pulumi can deploy to it."""

import hashlib

import pulumi_kubernetes as k8s

from tests.e2e.support.cluster import wait_for

from .support.images import DEBIAN
from .support.workloads import deployment_spec


def test_a_file_outlives_its_pod_and_goes_with_its_claim(namespace):
    namespace.add_claim("data")
    namespace.add_deployment("writer", "head -c 1000000 /dev/urandom > /data/file", ["data"])
    folder = namespace.folder("data")
    checksum = hashlib.sha256((folder / "file").read_bytes()).hexdigest()

    namespace.kubectl("delete", "deployment", "writer", "--cascade=foreground")
    log = namespace.run_job("sha256sum /data/file", ["data"], image=DEBIAN)
    assert log == f"{checksum}  /data/file\n"

    namespace.kubectl("delete", "pvc", "data")
    wait_for(lambda: not folder.exists(), "the volume's folder to be deleted")


def claim_with_a_writer(s):
    s.claim()
    k8s.apps.v1.Deployment(
        s.named("writer"),
        metadata=s.metadata("writer"),
        spec=deployment_spec("writer", "echo hello > /data/file", ["data"]),
        opts=s.options(),
    )


def test_pulumi_deploys_a_claim_with_a_deployment_on_it(begin, cluster):
    stack = begin(claim_with_a_writer)
    assert (cluster.claim_folder(stack.name, "data") / "file").read_text() == "hello\n"
