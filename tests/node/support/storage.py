"""The StorageClasses, and what local-path-provisioner needs in the cluster to serve them."""

import json

from . import images, sandbox

# The provisioner runs a helper pod in this namespace to create or delete a volume's folder.
NAMESPACE = "local-path-storage"
CLASSES = ("fast", "slow", "tiny")
DEFAULT_CLASS = "fast"
# A volume of the class `tiny` holds this much, whatever its claim asks for.
TINY_BYTES = 4 * 1024 * 1024
TINY_INODES = 200
_VOLUMES = sandbox.FOLDER / "volumes"
_SETUP = f"""
set -eu
mkdir -m 0777 -p "$VOL_DIR"
if [ "$(dirname "$VOL_DIR")" = {_VOLUMES / "tiny"} ]; then
    mount -t tmpfs -o size={TINY_BYTES},nr_inodes={TINY_INODES},mode=0777 tmpfs "$VOL_DIR"
fi
"""
_TEARDOWN = """
set -eu
if mountpoint -q "$VOL_DIR"; then
    umount "$VOL_DIR"
fi
rm -rf "$VOL_DIR"
"""


def storage_class(name):
    annotations = {
        "storageclass.kubernetes.io/is-default-class": str(name == DEFAULT_CLASS).lower(),
        # The kubelet applies `fsGroup` to a `local` volume, and not to a `hostPath` volume.
        "defaultVolumeType": "local",
    }
    return {
        "metadata": {"name": name, "annotations": annotations},
        "provisioner": "rancher.io/local-path",
        "parameters": {"nodePath": str(_VOLUMES / name)},
        "reclaimPolicy": "Delete",
        "volumeBindingMode": "WaitForFirstConsumer",
    }


def provisioner_config_map():
    paths = [str(_VOLUMES / name) for name in CLASSES]
    config = {"nodePathMap": [{"node": sandbox.NODE_NAME, "paths": paths}]}
    container = {
        "name": "helper-pod",
        "image": images.BUSYBOX,
        # With these, the helper can mount a tmpfs for a `tiny` volume, and the kubelet sees it.
        "securityContext": {"privileged": True},
        "volumeMounts": [{"name": "data", "mountPropagation": "Bidirectional"}],
    }
    helper_pod = {"metadata": {"name": "helper-pod"}, "spec": {"containers": [container]}}
    return {
        "metadata": {"name": "local-path-config"},
        "data": {
            "config.json": json.dumps(config),
            "helperPod.yaml": json.dumps(helper_pod),
            "setup": _SETUP,
            "teardown": _TEARDOWN,
        },
    }
