"""A real control plane on loopback: etcd, kube-apiserver and the controller manager. No nodes."""

import contextlib
import json
import secrets
import socket
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.request

from policies.model.kinds import is_cluster_wide
from tools import toolbox

CONTROLLERS = (
    "namespace,garbagecollector,persistentvolume-binder,pvc-protection,pv-protection,statefulset"
)
# A request of this size or more is never met, as when a quota stops the expansion.
NEVER_MET = "500Gi"
# Users who have only what a test grants them.
_WEAK = ("nobody", "reader", "no-claims")
PROVISIONED = "provisioned-"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_SCALE = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def crd_version(schema=None, name="v1", storage=True):
    schema = {"openAPIV3Schema": schema or ANYTHING}
    return {"name": name, "served": True, "storage": storage, "schema": schema}


def crd_spec(group, kind, versions=None, scope="Namespaced"):
    names = {"plural": f"{kind.lower()}s", "kind": kind}
    return {"group": group, "scope": scope, "names": names, "versions": versions or [crd_version()]}


def reserved_port():
    """A port in TIME_WAIT. A server can bind it, but for a minute the system gives it to no one."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with socket.create_connection(address):
            server.accept()[0].close()
    return address[1]


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return found


def self_signed(folder):
    """A certificate for 127.0.0.1, and its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    subprocess.run(
        [
            *(toolbox.program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
            *("-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"),
            *("-days", "2", "-keyout", key, "-out", cert),
        ],
        check=True,
        capture_output=True,
    )
    return cert, key


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.cert, self.key = self_signed(folder)
        self.tokens = {name: secrets.token_hex(16) for name in ("admin", "rotated", *_WEAK)}
        self._ports = [reserved_port() for _ in range(3)]
        self.server = f"https://127.0.0.1:{self._ports[0]}"
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.cert)),
        )
        self._processes = {}
        self._stopping = threading.Event()

    def describe(self):
        return {"server": self.server, "ca": str(self.cert), "tokens": self.tokens}

    def start(self):
        """Starts the control plane, with a stand-in for a storage driver."""
        self._start_control_plane(
            api_server_flags=["--disable-admission-plugins=ServiceAccount"],
            manager_flags=[f"--controllers={CONTROLLERS}"],
        )
        for name in ("fast", "slow"):
            default = {"storageclass.kubernetes.io/is-default-class": str(name == "fast").lower()}
            body = {
                "metadata": {"name": name, "annotations": default},
                "provisioner": "example.com/tests",
                "allowVolumeExpansion": True,
            }
            self.call("POST", "/apis/storage.k8s.io/v1/storageclasses", body)
        threading.Thread(target=self._provision, daemon=True).start()

    def _start_control_plane(self, api_server_flags, manager_flags):
        """Starts etcd, the API server and the controller manager, and gives the users roles."""
        api, client, peer = self._ports
        etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        (self.folder / "tokens.csv").write_text(
            "".join(
                f"{token},{name},{name},{name if name in _WEAK else 'system:masters'}\n"
                for name, token in self.tokens.items()
            )
        )
        self.kubeconfig = self.folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(kubeconfig({"a": self.describe()})))
        self._spawn(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--secure-port={api}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.cert}",
            f"--tls-private-key-file={self.key}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={self.key}",
            f"--service-account-signing-key-file={self.key}",
            "--service-account-issuer=https://localhost",
            "--service-cluster-ip-range=10.96.0.0/16",
            *api_server_flags,
        )
        wait_for(self._is_ready, f"the API server; see {self.folder}")
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
            *manager_flags,
        )
        self._grant("reader", ["*"], ["*"])
        self._grant("no-claims", ["*"], ["things", "namespaces", "customresourcedefinitions"])

    def stop(self):
        self._stopping.set()
        for process in reversed(self._processes.values()):
            process.kill()
            process.wait()

    def _grant(self, user, groups, resources):
        """Lets the user read those resources."""
        rbac = "/apis/rbac.authorization.k8s.io/v1"
        rule = {"apiGroups": groups, "resources": resources, "verbs": ["get", "list"]}
        self.call("POST", f"{rbac}/clusterroles", {"metadata": {"name": user}, "rules": [rule]})
        binding = {
            "metadata": {"name": user},
            "roleRef": {"kind": "ClusterRole", "name": user},
            "subjects": [{"kind": "User", "name": user}],
        }
        self.call("POST", f"{rbac}/clusterrolebindings", binding)

    def _spawn(self, name, *arguments, program=None, env=None):
        """Starts a server that logs to `NAME.log`. By default, the toolbox finds its program."""
        with (self.folder / f"{name}.log").open("wb") as log:
            command = [program or toolbox.program(name), *arguments]
            self._processes[name] = subprocess.Popen(command, stdout=log, stderr=log, env=env)

    def _assert_servers_run(self):
        for name, process in self._processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-2000:]

    def _is_ready(self):
        self._assert_servers_run()
        try:
            # The controller manager waits only 10 s for that, and then exits.
            self.open("GET", "/healthz").close()
            return self.call("GET", "/api/v1/namespaces/default")
        except OSError:
            return False

    def open(self, method, path, body=None, accept="*/*"):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.tokens['admin']}", "Content-Type": kind}
        headers["Accept"] = accept
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.server + path, data, headers, method=method)
        return self._opener.open(request, timeout=120)

    def call(self, method, path, body=None):
        with self.open(method, path, body) as response:
            return json.load(response)

    def items(self, path):
        try:
            return self.call("GET", path)["items"]
        except urllib.error.HTTPError as error:
            if error.code != 404:
                raise
            return []

    def define(self, kinds):
        """A CRD that takes anything, for each kind whose operator does not run."""
        for kind, entry in kinds.items():
            scope = "Cluster" if is_cluster_wide(kind) else "Namespaced"
            spec = crd_spec(kind.group, kind.name, scope=scope)
            spec["names"]["plural"] = getattr(entry, "plural", spec["names"]["plural"])
            spec["versions"][0]["subresources"] = {"scale": _SCALE}
            metadata = {
                "name": f"{spec['names']['plural']}.{kind.group}",
                # A group under k8s.io needs this.
                "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
            }
            body = {"metadata": metadata, "spec": spec}
            self.call("POST", CRDS, body)

    def _provision(self):
        """Does a storage driver's work: a volume for each claim, and more capacity on request."""
        while not self._stopping.is_set():
            watch = "/api/v1/persistentvolumeclaims?watch=1&timeoutSeconds=60"
            with contextlib.suppress(Exception), self.open("GET", watch) as events:
                for event in map(json.loads, events):
                    if event["type"] in ("ADDED", "MODIFIED"):
                        with contextlib.suppress(urllib.error.HTTPError):
                            self._serve(event["object"])

    def _serve(self, claim):
        metadata = claim["metadata"]
        spec = claim["spec"]
        status = claim["status"]
        size = spec["resources"]["requests"]["storage"]
        path = (
            f"/api/v1/namespaces/{metadata['namespace']}/persistentvolumeclaims/{metadata['name']}"
        )
        if "volumeName" not in spec:
            volume = {
                "capacity": {"storage": size},
                "hostPath": {"path": "/nowhere"},
                "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
                **{
                    k: spec[k]
                    for k in ("accessModes", "storageClassName", "volumeMode")
                    if k in spec
                },
            }
            body = {"metadata": {"name": PROVISIONED + metadata["uid"]}, "spec": volume}
            self.call("POST", "/api/v1/persistentvolumes", body)
        elif status.get("phase") == "Bound" and size not in (
            status["capacity"]["storage"],
            NEVER_MET,
        ):
            self.call("PATCH", f"{path}/status", {"status": {"capacity": {"storage": size}}})


def kubeconfig(clusters, current="a", user="admin", **entry):
    """A context for each of `clusters`. `entry` is added to the current one's cluster."""
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": current,
        "clusters": [
            {
                "name": name,
                "cluster": {"server": c["server"], "certificate-authority": c["ca"]}
                | (entry if name == current else {}),
            }
            for name, c in clusters.items()
        ],
        "users": [
            {"name": name, "user": {"token": c["tokens"][user]}} for name, c in clusters.items()
        ],
        "contexts": [
            {"name": name, "context": {"cluster": name, "user": name}} for name in clusters
        ],
    }
