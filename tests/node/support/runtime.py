"""The configuration of containerd and the kubelet, for a node without cgroups or a network."""

import json
import os
import shlex
import subprocess

from tools import toolbox

from . import images, sandbox

SOCKET = sandbox.FOLDER / "containerd.sock"
_CONTAINERD_CONFIG = """
version = 2
# This plugin would create /opt/containerd.
disabled_plugins = ["io.containerd.internal.v1.opt"]

[grpc]
address = "{socket}"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{sandbox_image}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{cni_plugins}"
conf_dir = "{folder}/cni"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "{folder}/registries"
"""
# containerd gives each pod a loopback device, and insists on an address as well. The `host-local`
# plugin only allocates one, and puts it on no device, so a pod can reach nothing but itself.
_POD_NETWORK = {
    "cniVersion": "1.0.0",
    "name": "pods",
    "plugins": [{"type": "host-local", "ipam": {"ranges": [[{"subnet": "10.244.0.0/16"}]]}}],
}
# No registry has the capability "pull", so a pull fails before it opens a connection.
_NO_PULLS = 'capabilities = ["push"]\n[host]\n'


def containerd():
    return toolbox.container_runtime() / "usr/bin/containerd"


def write_containerd_config(folder):
    """Writes containerd's files into `folder`, and returns the path of the main one."""
    _write(folder / "cni/pods.conflist", json.dumps(_POD_NETWORK))
    _write(folder / "registries/_default/hosts.toml", _NO_PULLS)
    config = _CONTAINERD_CONFIG.format(
        socket=SOCKET,
        sandbox_image=images.BUSYBOX,
        cni_plugins=toolbox.container_runtime() / "usr/lib/cni",
        folder=folder,
    )
    return _write(folder / "containerd.toml", config)


def containerd_environment(folder):
    """Returns the variables with which containerd finds its shim and a wrapper around runc."""
    runc = shlex.quote(str(toolbox.container_runtime() / "usr/sbin/runc"))
    # With this flag, runc goes on when it cannot create a cgroup.
    wrapper = _write(folder / "bin/runc", f'#!/bin/sh\nexec {runc} --rootless=true "$@"\n')
    wrapper.chmod(0o755)
    path = [str(wrapper.parent), str(containerd().parent), os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(path)}


def import_images():
    ctr = [containerd().with_name("ctr"), f"--address={SOCKET}", "--namespace=k8s.io"]
    command = [*ctr, "images", "import", "--snapshotter=native", "-"]
    for archive in images.archives():
        subprocess.run(command, input=archive, stdout=subprocess.DEVNULL, check=True)


def write_kubelet_config(folder, cert, key):
    """Writes the kubelet's configuration into `folder`, and returns its path."""
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{SOCKET}",
        # Nothing outside the sandbox can reach this server, which serves logs and `exec`.
        "address": sandbox.NODE_ADDRESS,
        "tlsCertFile": str(cert),
        "tlsPrivateKeyFile": str(key),
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "healthzPort": 0,
        # These keep the kubelet away from the machine's cgroups, iptables, DNS and /usr.
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "volumePluginDir": str(folder / "volume-plugins"),
        # No pod is evicted, and no image is removed, when the machine is short of space.
        "localStorageCapacityIsolation": False,
        "evictionHard": {},
        "imageGCHighThresholdPercent": 100,
    }
    return _write(folder / "kubelet.json", json.dumps(config))


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file
