"""The node's two images. They are made from Debian's packages, and no other can be pulled."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile

from tools import toolbox

# For workloads, every pod's sandbox, and the provisioner's helper pod.
BUSYBOX = "busybox:stable"
# A stand-in under the real image's name. `toolbox.debian_userland` lists what it has.
DEBIAN = "debian:12-slim"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def archives():
    """Returns each image as the bytes that `docker save` would write."""
    # A pod's sandbox runs the image's own command, which therefore must not end.
    busybox = _archive(BUSYBOX, _layer(_add_busybox), command=["sleep", "inf"])
    debian = _archive(DEBIAN, _layer(_add_debian), command=["bash"])
    return [busybox, debian]


def _add_busybox(layer):
    layer.add(toolbox.busybox(), "bin/busybox")
    applets = subprocess.check_output([toolbox.busybox(), "--list"], text=True).split()
    for applet in applets:
        if applet != "busybox":
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type = tarfile.SYMTYPE
            link.linkname = "busybox"
            layer.addfile(link)


def _add_debian(layer):
    def without_documentation(member):
        return None if member.name == "usr/share" else member

    for folder in sorted(toolbox.debian_userland().iterdir()):
        layer.add(folder, folder.name, filter=without_documentation)


def _layer(add_programs):
    """Returns a layer with the programs, a root user and a /tmp."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as layer:
        add_programs(layer)
        _add_file(layer, "etc/passwd", b"root:x:0:0:root:/root:/bin/sh\n")
        _add_file(layer, "etc/group", b"root:x:0:\n")
        tmp = tarfile.TarInfo("tmp")
        tmp.type = tarfile.DIRTYPE
        tmp.mode = 0o1777
        layer.addfile(tmp)
    return buffer.getvalue()


def _archive(name, layer, command):
    config = {
        "architecture": _ARCHITECTURES[platform.machine()],
        "os": "linux",
        "config": {"Cmd": command, "Env": [_PATH]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        _add_file(archive, "layer.tar", layer)
        _add_file(archive, "config.json", json.dumps(config).encode())
        _add_file(archive, "manifest.json", json.dumps(manifest).encode())
    return buffer.getvalue()


def _add_file(archive, name, content):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))
