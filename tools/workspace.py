"""A Pulumi project with a home, a backend and a kubeconfig of its own, for the demo and tests."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parent.parent
STACK = "dev"


@dataclass(frozen=True)
class Violation:
    policy: str
    mandatory: bool
    urn: str
    message: str


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    violations: tuple[Violation, ...]
    errors: tuple[str, ...]

    @property
    def refused_by(self) -> list[str]:
        return sorted({v.policy for v in self.violations if v.mandatory})

    @property
    def advised_by(self) -> list[str]:
        return sorted({v.policy for v in self.violations if not v.mandatory})


class Workspace:
    def __init__(self, root: Path, path: Sequence[Path], name: str = "shop") -> None:
        self.root = root
        self.seconds = 600
        self.project = root / "project"
        self.checkpoint = root / "state" / ".pulumi" / "stacks" / name / f"{STACK}.json"
        for folder in ("project", "state", "home", "bin", "tmp"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        theirs = ("PULUMI_", "KUBE", "HELM_", "VAULT_", "K8S_GUARD_", "PYTHONDONTWRITEBYTECODE")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(theirs)} | {
            "PULUMI_HOME": str(root / "home"),
            "PULUMI_BACKEND_URL": (root / "state").as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": "not-a-secret",
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            "PULUMI_DEBUG_COMMANDS": "true",
            "KUBECONFIG": str(root / "kubeconfig"),
            "HELM_CONFIG_HOME": str(root / "helm"),
            "HELM_CACHE_HOME": str(root / "helm"),
            "HELM_DATA_HOME": str(root / "helm"),
            "TMPDIR": str(root / "tmp"),
        }
        self.use(path)
        runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
        (self.project / "Pulumi.yaml").write_text(json.dumps({"name": name, "runtime": runtime}))

    def use(self, path: Sequence[Path]) -> None:
        folders = [self.root / "bin", *path]
        self.env["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])

    def script(self, name: str, body: str) -> Path:
        """Put a shell script first on PATH."""
        file = self.root / "bin" / name
        file.write_text(f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)
        return file

    def configure_project(self, **settings: object) -> None:
        file = self.project / "Pulumi.yaml"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def use_standin(self) -> Path:
        """The folder that the stand-in keeps its objects in."""
        folder, objects = self.root / "standin", self.root / "objects"
        folder.mkdir()
        plugin = folder / "pulumi-resource-kubernetes"
        plugin.write_text(
            f"#!{sys.executable}\nimport sys\nsys.path.append({str(ROOT)!r})\n"
            f"from tools.standin import serve\nserve({str(objects)!r})\n"
        )
        plugin.chmod(0o755)
        self.configure_project(plugins={"providers": [{"name": "kubernetes", "path": str(folder)}]})
        return objects

    def pulumi(self, *arguments: str, env: Mapping[str, str] | None = None) -> Outcome:
        log = self.root / "events.json"
        log.unlink(missing_ok=True)
        logged = ["--event-log", str(log)] if arguments[0] in ("preview", "up") else []
        with psutil.Popen(
            ["pulumi", "--non-interactive", "--color=never", *arguments, *logged],
            cwd=self.project,
            env=self.env | dict(env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=self.seconds)
            except subprocess.TimeoutExpired:
                for each in (*process.children(recursive=True), process):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        each.kill()
                raise
        events = [*map(json.loads, log.read_text().splitlines())] if log.exists() else []
        return Outcome(process.returncode, output, _violations(events), _errors(events))

    def must(self, *arguments: str, env: Mapping[str, str] | None = None) -> Outcome:
        outcome = self.pulumi(*arguments, env=env)
        if outcome.code:
            raise RuntimeError(f"pulumi {shlex.join(arguments)} failed:\n{outcome.output}")
        return outcome

    def install_command(self) -> Path:
        """Put this checkout's `k8s-guard` on PATH."""
        self.env["XDG_CACHE_HOME"] = str(self.root / "cache")
        python = shlex.join(["env", f"PYTHONPATH={ROOT}", sys.executable])
        return self.script("k8s-guard", f'exec {python} -m policies.cli "$@"')

    def shell(
        self, line: str, env: Mapping[str, str] | None = None
    ) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", line],
            cwd=self.project,
            env=self.env | dict(env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=self.seconds,
        )

    def pack_after(self, prelude: str) -> Path:
        """A pack that runs some Python, and then the real one."""
        folder = self.root / "wrapped-pack"
        folder.mkdir(exist_ok=True)
        runtime = {"name": "python", "options": {"virtualenv": sys.prefix}}
        (folder / "PulumiPolicy.yaml").write_text(json.dumps({"runtime": runtime}))
        (folder / "__main__.py").write_text(
            f"import os, sys\nsys.path.insert(0, {str(ROOT)!r})\n{prelude}\n"
            + (ROOT / "__main__.py").read_text()
        )
        return folder

    def pack_flags(
        self, config: Mapping[str, object] | None = None, pack: Path = ROOT
    ) -> list[str]:
        if config is None:
            return ["--policy-pack", str(pack)]
        file = self.root / "pack-config.json"
        file.write_text(json.dumps(config))
        return ["--policy-pack", str(pack), "--policy-pack-config", str(file)]


def _errors(events: Sequence[Any]) -> tuple[str, ...]:
    said = (event["diagnosticEvent"] for event in events if "diagnosticEvent" in event)
    return tuple(f"{e.get('urn', '')} {e['message']}" for e in said if e["severity"] == "error")


def _violations(events: Sequence[Any]) -> tuple[Violation, ...]:
    return tuple(
        Violation(
            e["policyName"],
            e["enforcementLevel"] == "mandatory",
            e.get("resourceUrn", ""),
            e["message"],
        )
        for e in (event["policyEvent"] for event in events if "policyEvent" in event)
    )
