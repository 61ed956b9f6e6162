"""Files of every kind for a workload to write, and the checksum by which it reads them back."""

import os
import re

from tests.e2e.support.cluster import wait_for

SPARSE_BYTES = 64 * 1024 * 1024
# A pod writes the files only to a disk that has none, and then logs a checksum of what it sees.
WRITE_ONCE_AND_READ = f"""
cd /data
if [ ! -e random ]; then
    head -c 300000 /dev/urandom > random
    mkdir -p 'a folder/empty'
    echo private > 'a folder/.hidden'
    chown -R 999:998 'a folder'
    chmod 2750 'a folder'
    chmod 400 'a folder/.hidden'
    ln random hard-link
    ln -s 'a folder/.hidden' link
    ln -s /nowhere broken-link
    mkfifo pipe
    truncate -s {SPARSE_BYTES} sparse
fi
{{
    find . -mindepth 1 -type d -exec stat -c '%n %a %u %g' {{}} + | sort
    find . ! -type d -exec stat -c '%N %F %a %u %g %h %s %Y' {{}} + | sort
    sha256sum random 'a folder/.hidden'
}} | sha256sum
"""


def checksums(cluster, namespace, count):
    """Waits until `count` pods are ready, and returns what each has logged, in order of name."""

    def ready_pods():
        names = []
        for pod in cluster.items(f"/api/v1/namespaces/{namespace}/pods"):
            is_ready = any(each["ready"] for each in pod["status"].get("containerStatuses", []))
            if is_ready and "deletionTimestamp" not in pod["metadata"]:
                names.append(pod["metadata"]["name"])
        return sorted(names)

    wait_for(lambda: len(ready_pods()) == count, f"{count} ready pods in {namespace}")
    logs = [cluster.kubectl("logs", "--namespace", namespace, name) for name in ready_pods()]
    assert all(re.fullmatch(r"[0-9a-f]{64}  -\n", log) for log in logs), logs
    return logs


def is_sparse(file):
    return os.stat(file).st_blocks * 512 < SPARSE_BYTES / 10
