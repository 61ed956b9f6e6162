"""Specs of pods that really run, and a namespace in which a test creates them without Pulumi."""

import json

from tests.e2e.support.cluster import wait_for

from .images import BUSYBOX

# A container's first process ignores SIGTERM unless it traps it, and then takes 30 s to stop.
_UNTIL_STOPPED = "trap 'exit 0' TERM\n{script}\ntouch /tmp/ready\nsleep inf &\nwait"


def pod_spec(script, claims=(), image=BUSYBOX, **fields):
    """Returns the spec of a pod that runs `sh -e` on a script, with each claim at `/CLAIM`."""
    container = {
        "name": "main",
        "image": image,
        "command": ["sh", "-ec", script],
        "volumeMounts": [{"name": claim, "mountPath": f"/{claim}"} for claim in claims],
    }
    volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    return {"containers": [container], "volumes": volumes, **fields}


def deployment_spec(name, script, claims=(), **pod_options):
    """Returns the spec of a Deployment whose pod runs a script, is then ready, and stays."""
    pod = pod_spec(_UNTIL_STOPPED.format(script=script), claims, **pod_options)
    probe = {"exec": {"command": ["test", "-e", "/tmp/ready"]}, "periodSeconds": 1}
    pod["containers"][0]["readinessProbe"] = probe
    labels = {"app": name}
    return {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }


class Namespace:
    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name

    def kubectl(self, *arguments):
        return self.cluster.kubectl("--namespace", self.name, *arguments)

    def get(self, kind, name):
        return json.loads(self.kubectl("get", kind, name, "--output=json"))

    def add_claim(self, name, storage_class="fast", size="1Gi"):
        """Creates a claim. It gets its volume when the first pod mounts it."""
        spec = {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": storage_class,
            "resources": {"requests": {"storage": size}},
        }
        path = f"/api/v1/namespaces/{self.name}/persistentvolumeclaims"
        self.cluster.call("POST", path, {"metadata": {"name": name}, "spec": spec})

    def folder(self, claim):
        return self.cluster.claim_folder(self.name, claim)

    def add_deployment(self, name, script, claims=(), **pod_options):
        """Creates a Deployment, and waits until its pod has run the script."""
        path = f"/apis/apps/v1/namespaces/{self.name}/deployments"
        spec = deployment_spec(name, script, claims, **pod_options)
        self.cluster.call("POST", path, {"metadata": {"name": name}, "spec": spec})
        wait_for(lambda: self._status(path, name).get("readyReplicas"), f"Deployment {name}")

    def run_job(self, script, claims=(), **pod_options):
        """Runs a script that must succeed in a Job, deletes the Job, and returns its log."""
        path = f"/apis/batch/v1/namespaces/{self.name}/jobs"
        pod = pod_spec(script, claims, restartPolicy="Never", **pod_options)
        spec = {"backoffLimit": 0, "template": {"spec": pod}}
        job = self.cluster.call("POST", path, {"metadata": {"generateName": "job-"}, "spec": spec})
        name = job["metadata"]["name"]
        wait_for(lambda: self._status(path, name).keys() & {"succeeded", "failed"}, f"Job {name}")
        log = self.kubectl("logs", f"job/{name}")
        assert self._status(path, name).get("succeeded"), log
        # Even a finished pod keeps its claims from being deleted.
        self.kubectl("delete", "job", name, "--cascade=foreground")
        return log

    def _status(self, path, name):
        return self.cluster.call("GET", f"{path}/{name}")["status"]
