"""Puts the lock on a test cluster, and its label on a stack's objects."""

import contextlib
import io
import json
import subprocess
import urllib.error

from policies.cli.main import main
from tools import toolbox

from .cluster import CRDS, wait_for

LABEL = {"k8s-guard/lock": "true"}
_NAMESPACES, _PROBE = "/api/v1/namespaces", "lock-probe"

# The cases that lose data with the lock alone. In each, the garbage collector deletes the claim.
STILL_LOST = """
    both_owners_in_the_state_removed owner_of_the_owner_of_a_claim_removed
    both_owners_removed claim_gets_an_owner_in_another_namespace
    cluster_wide_owner_of_a_namespace_removed orphaned_set_is_recreated_with_fewer_replicas
    owner_of_a_claim_is_replaced owner_that_a_patch_has_added_is_removed
    release_with_an_unlisted_owner_removed resource_of_an_unlisted_owner_renamed
    set_that_retains_still_owns_the_claims_of_a_scale_down unlisted_owner_of_a_claim_removed
    unlisted_owner_of_a_claim_renamed unlisted_owner_of_the_owner_of_a_claim_removed
    upgrade_drops_an_unlisted_owner
"""


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(["lock", *arguments]) == 0
    return output.getvalue()


def kubectl(cluster, *arguments, given=None):
    command = [toolbox.program("kubectl"), f"--kubeconfig={cluster.kubeconfig}"]
    command += [f"--cache-dir={cluster.folder / 'kubectl'}", *arguments]
    return subprocess.run(command, input=given, capture_output=True, text=True)


def denial(cluster, method, path, body=None):
    """The lock's words, or nothing if the request goes through."""
    try:
        cluster.call(method, path, body)
    except urllib.error.HTTPError as error:
        said = json.load(error)["message"]
        assert "denied request: k8s-guard: " in said, said
        return said.partition("denied request: ")[2]
    return ""


def _denies(cluster):
    with contextlib.suppress(urllib.error.HTTPError):
        cluster.call("POST", _NAMESPACES, {"metadata": {"name": _PROBE, "labels": LABEL}})
    return bool(denial(cluster, "DELETE", f"{_NAMESPACES}/{_PROBE}?dryRun=All"))


def apply(cluster, *arguments, text=None):
    done = kubectl(cluster, "apply", "-f", "-", given=text or printed(*arguments))
    assert done.returncode == 0, done.stderr
    wait_for(lambda: _denies(cluster) == (text is None), "the lock")


def remove(cluster):
    kubectl(cluster, "delete", "-f", "-", given=printed())
    wait_for(lambda: not _denies(cluster), "the lock to go")


def label(stack):
    """Under a field manager that Pulumi does not take over."""
    for cluster in stack.environment.clusters.values():
        for path in (_NAMESPACES, CRDS, "/api/v1/persistentvolumes"):
            for name in (item["metadata"]["name"] for item in cluster.items(path)):
                if stack.name in name:
                    cluster.call("PATCH", f"{path}/{name}", {"metadata": {"labels": LABEL}})
