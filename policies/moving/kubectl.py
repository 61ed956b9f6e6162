"""Runs kubectl on the cluster of one provider."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..model.errors import GuardError
from ..model.kinds import ObjectRef
from ..model.run import provider_env
from ..model.values import Props, Value, list_at, map_at, plain_text, text_at
from ..sources.kubeconfig import file_named

FIELD_MANAGER = "k8s-guard"
_SECONDS_FOR_A_CALL = 120
_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 600


class KubectlError(GuardError):
    """kubectl has failed. The text has its own error."""


@dataclass(frozen=True, repr=False)
class Kubectl:
    provider_config: Props
    # A relative path in the provider's config starts in this folder.
    folder: Path

    def get(self, ref: ObjectRef) -> Props | None:
        """Returns an object, or None if the cluster does not have it."""
        flags = ["--ignore-not-found", "--show-managed-fields", "--output=json"]
        output = self._run(["get", *_selecting(ref), *flags])
        return map_at(json.loads(output)) if output.strip() else None

    def items(self, kinds: str, namespace: str = "") -> list[Props]:
        """Returns the objects of some kinds, such as `deployments.apps,pods`."""
        flags = [f"--namespace={namespace}"] if namespace else []
        output = self._run(["get", kinds, *flags, "--show-managed-fields", "--output=json"])
        return list_at(json.loads(output), "items")

    def create(self, manifest: Props, *, dry_run: bool = False) -> None:
        flags = ["--dry-run=server"] if dry_run else []
        command = ["create", "--filename=-", f"--field-manager={FIELD_MANAGER}", *flags]
        self._run(command, stdin=manifest)

    def replace(self, manifest: Props) -> None:
        self._run(["replace", "--filename=-", f"--field-manager={FIELD_MANAGER}"], stdin=manifest)

    def patch(self, ref: ObjectRef, patch: Props, manager: str = FIELD_MANAGER) -> None:
        flags = ["--type=merge", f"--patch={json.dumps(patch)}", f"--field-manager={manager}"]
        self._run(["patch", *_selecting(ref), *flags])

    def delete(self, ref: ObjectRef, cascade: str = "background") -> None:
        """Starts to delete an object, if it is there. This does not wait."""
        flags = ["--ignore-not-found", "--wait=false", f"--cascade={cascade}"]
        self._run(["delete", *_selecting(ref), *flags])

    def last_log_line(self, pod: ObjectRef) -> str:
        """Returns the last line of a pod's log, or "" if that cannot be read."""
        try:
            return self._run(["logs", f"--namespace={pod.namespace}", pod.name, "--tail=1"]).strip()
        except KubectlError:
            return ""

    def restore_field_managers(self, ref: ObjectRef, original: Props) -> None:
        """Gives an object's fields back to the managers that `original` lists.

        Otherwise Pulumi's next server-side apply would conflict with the fields that we have set.
        """
        # To the API server, a list with one empty item means "no managers".
        managers = list_at(original, "metadata", "managedFields") or [{}]
        self.patch(ref, {"metadata": {"managedFields": managers}})

    def _run(self, arguments: Sequence[str], stdin: Value = None) -> str:
        """Runs kubectl with `stdin` as JSON, and returns its output. Raises if it fails."""
        config = self.provider_config
        command = ["kubectl"]
        for key in ("context", "cluster"):
            if text_at(config, key):
                command.append(f"--{key}={plain_text(text_at(config, key))}")
        # This file has no name, so no credentials are left behind if the command is killed.
        with tempfile.TemporaryFile() as file:
            command += self._kubeconfig_flags(file)
            try:
                finished = subprocess.run(
                    [*command, *arguments],
                    input="" if stdin is None else json.dumps(stdin),
                    cwd=self.folder,
                    env=provider_env(config, os.environ),
                    pass_fds=[file.fileno()],
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_SECONDS_FOR_A_CALL,
                )
            except FileNotFoundError:
                raise GuardError("kubectl is not on PATH.") from None
            except subprocess.TimeoutExpired:
                raise KubectlError(f"kubectl {arguments[0]} has got no answer.") from None
        if finished.returncode != 0:
            error = finished.stderr.strip().rpartition("\n")[2]
            raise KubectlError(f"kubectl {arguments[0]} has failed: {error}")
        return finished.stdout

    def _kubeconfig_flags(self, scratch: IO[bytes]) -> list[str]:
        """Returns the flag for the provider's kubeconfig. One that is no path goes to `scratch`."""
        kubeconfig = self.provider_config.get("kubeconfig")
        if not kubeconfig:
            return []
        text = plain_text(kubeconfig) if isinstance(kubeconfig, str) else json.dumps(kubeconfig)
        file = file_named(self.folder, text)
        if file:
            return [f"--kubeconfig={file}"]
        scratch.write(text.encode())
        scratch.seek(0)
        return [f"--kubeconfig=/dev/fd/{scratch.fileno()}"]


def wait_until(is_done: Callable[[], object], what: str) -> None:
    """Waits for something in the cluster, and gives up after ten minutes."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise GuardError(f"waited {_PATIENCE_SECONDS // 60} minutes for {what}.")
        time.sleep(_POLL_SECONDS)


def for_creation(live: Props) -> Props:
    """Returns a live object without the fields that the API server has given it."""
    metadata = map_at(live, "metadata")
    kept = ("name", "namespace", "labels", "annotations")
    return {
        "apiVersion": live["apiVersion"],
        "kind": live["kind"],
        "metadata": {key: metadata[key] for key in kept if key in metadata},
        "spec": live["spec"],
    }


def _selecting(ref: ObjectRef) -> list[str]:
    """Returns the arguments that name one object."""
    kind = ".".join(part for part in (ref.kind.name.lower(), ref.kind.group) if part)
    namespace = [f"--namespace={plain_text(ref.namespace)}"] if ref.namespace else []
    return [f"{kind}/{plain_text(ref.name)}", *namespace]
