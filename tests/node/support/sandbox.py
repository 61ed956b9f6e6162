"""Runs a command in private namespaces, in which a kubelet can leave the machine as it is.

`run` starts this module as PID 1 of new mount, PID, net, UTS and IPC namespaces. When that process
ends, for whatever reason, the kernel kills every other process in them and drops their mounts.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil

from tools import toolbox

NODE_NAME = "node"
# The kubelet rejects 127.0.0.1 as a node's address, so the loopback device gets this one too.
NODE_ADDRESS = "192.0.2.1"
# This folder exists only in the sandbox, and is in memory.
FOLDER = Path("/run/k8s-guard")
# The kubelet, containerd and the CNI library have fixed paths in these folders.
_REPLACED_FOLDERS = ("/run", "/var/lib", "/var/log")
# The kubelet writes each of these that has another value. See `setupKernelTunables` in Kubernetes.
_KUBELET_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def run(command):
    """Runs a command in a new sandbox, and returns its exit code."""
    _leave_ctrl_c_to_the_command()
    # If this process is killed, then so is `unshare`, and with it PID 1.
    die_with_parent = ["setpriv", "--pdeathsig=KILL"]
    namespaces = ["--mount", "--pid", "--net", "--uts", "--ipc"]
    unshare = ["unshare", *namespaces, "--propagation=private", "--mount-proc", "--kill-child"]
    init = [sys.executable, "-m", __name__]
    return subprocess.run([*die_with_parent, *unshare, *init, *command]).returncode


def is_inside():
    return FOLDER.is_dir()


def _leave_ctrl_c_to_the_command():
    # The command would inherit `SIG_IGN`, but it does not inherit a handler.
    signal.signal(signal.SIGINT, lambda *_: None)


def _mount(*arguments):
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)


def _replace_folders():
    for folder in _REPLACED_FOLDERS:
        _mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", folder)
    # A mount that a pod makes under /run must reach the kubelet. It goes no further.
    _mount("--make-shared", "/run")
    (FOLDER / "tmp").mkdir(parents=True)


def _protect_sysctls():
    """Makes the sysctls read-only, and shows the kubelet plain files with the values it wants."""
    _mount("--bind", "-o", "ro", "/proc/sys", "/proc/sys")
    for name, value in _KUBELET_SYSCTLS.items():
        file = FOLDER / "sysctls" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{value}\n")
        _mount("--bind", file, f"/proc/sys/{name}")


def _protect_cgroups():
    """Makes the cgroups read-only. With `bind`, that applies to this namespace's mounts alone."""
    for mount in psutil.disk_partitions(all=True):
        if mount.mountpoint.startswith("/sys/fs/cgroup"):
            _mount("-o", "remount,bind,ro", mount.mountpoint)


def _set_up_network():
    busybox = toolbox.busybox()
    subprocess.run([busybox, "ip", "link", "set", "lo", "up"], check=True)
    subprocess.run([busybox, "ip", "address", "add", f"{NODE_ADDRESS}/32", "dev", "lo"], check=True)


def _run_and_reap(command):
    """Returns the command's exit code. Until then it reaps orphans, such as containerd's shims."""
    process = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(FOLDER / "tmp")})
    while True:
        pid, status = os.wait()
        if pid == process.pid:
            return os.waitstatus_to_exitcode(status)


def _init():
    if os.getpid() != 1:
        sys.exit("This module changes mounts, so only `sandbox.run` may start it.")
    _leave_ctrl_c_to_the_command()
    _replace_folders()
    _protect_sysctls()
    _protect_cgroups()
    _set_up_network()
    sys.exit(_run_and_reap(sys.argv[1:]))


if __name__ == "__main__":
    _init()
