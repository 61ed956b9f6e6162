"""The programs that the demo and the tests run: from PATH if they are there, else from a cache.

`python -m tools.toolbox` fetches and builds all of them ahead of the end-to-end tests.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

OLD_CLI = "3.125.0"
NEW_CLI = "3.277.0"
PROVIDER = "4.25.0"
OPERATOR = "0.94.2"
_GO = Path(__file__).parent / "go"
_NODE = Path(__file__).parent / "node"
_PROVIDER_MODULE = "github.com/pulumi/pulumi-kubernetes/provider/v4"
_OPERATOR_MODULE = "github.com/prometheus-operator/prometheus-operator"
_SERVERS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")
_PACKAGES = {"helm": "kubernetes-helm=3", "node": "nodejs=22"}
_INSTALL_PULUMI = "the Pulumi CLI (https://www.pulumi.com/docs/install/)"


class MissingToolError(Exception):
    pass


def _cache() -> Path:
    folder = (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "k8s-guard" / "tools"
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _cached(sources: Path) -> Path:
    """The folder for what is built from these files."""
    files = sorted(filter(Path.is_file, sources.iterdir()))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
    return _cache() / f"{sources.name}-{digest}"


def _run(title: str, command: Sequence[str], cwd: Path | None = None, **env: str) -> str:
    """Shows the time that passes, as the Go builds take minutes."""
    print(f"{title} ...", file=sys.stderr, flush=True)
    started = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=cwd,
        env={"GOGC": "200"} | os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=30)
                break
            except subprocess.TimeoutExpired:
                print(f"  {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
    if process.returncode:
        raise MissingToolError(f"{title} failed:\n{errors[-2000:]}")
    return output


def _conda(name: str, packages: Sequence[str], instead: str, *flags: str) -> Path:
    prefix = _cache() / name
    if not (prefix / "complete").exists():
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if installer is None:
            raise MissingToolError(
                f"{name} is not on PATH. Install {instead}, or install micromamba "
                "(https://mamba.readthedocs.io) and it is fetched from conda-forge."
            )
        shutil.rmtree(prefix, ignore_errors=True)
        create = [installer, "create", "-y", "-p", str(prefix), "--override-channels"]
        _run(f"Fetching {name} into {prefix}", [*create, "-c", "conda-forge", *flags, *packages])
        (prefix / "complete").touch()
    return prefix / "bin"


def _go_source(module: str, build: Path) -> Path:
    _run(f"Downloading {module}", ["go", "mod", "download", module], build)
    return Path(_run("Finding it", ["go", "list", "-m", "-f", "{{.Dir}}", module], build).strip())


def _go_build(module: str, program: str, package: str, version_flag: str) -> Path:
    folder = _cached(_GO / module)
    if (folder / program).exists():
        return folder
    if not shutil.which("go"):
        raise MissingToolError(f"Building {program} needs Go: https://go.dev/doc/install")
    with tempfile.TemporaryDirectory(dir=_cache()) as scratch:
        build = Path(shutil.copytree(_GO / module, Path(scratch) / module))
        if module == "provider":
            source = _go_source(_PROVIDER_MODULE, build)
            shutil.copyfile(source / "cmd" / program / "schema.json", build / "schema.json")
        # No debug information, which makes the build quicker, as the larger GOGC does.
        flags = f"-ldflags=-s -w -X {version_flag}"
        _run(
            f"Building {program} (minutes, once)",
            ["go", "build", flags, "-gcflags=all=-dwarf=false", "-o", program, package],
            build,
        )
        folder.mkdir(exist_ok=True)
        if module == "operator":
            source = _go_source(_OPERATOR_MODULE, build)
            for crd in (source / "example" / "prometheus-operator-crd").iterdir():
                shutil.copyfile(crd, folder / crd.name)
        (build / program).rename(folder / program)
    return folder


def _on_path(program: str) -> Path | None:
    found = shutil.which(program)
    return Path(found).parent if found else None


@cache
def _installed_version() -> str:
    if not shutil.which("pulumi"):
        return ""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"PULUMI_HOME": home, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        said = subprocess.run(["pulumi", "version"], env=env, capture_output=True, text=True)
    return said.stdout.strip().removeprefix("v")


def pulumi(version: str | None = None) -> list[Path]:
    """Folders for PATH that give this CLI, or any, and a Python language host."""
    installed = _on_path("pulumi")
    if installed and version in (None, _installed_version()):
        return [installed]
    # Without dependencies, since those would bring a second Python.
    packages = [f"pulumi-core={OLD_CLI}", f"pulumi-sdk-python={OLD_CLI}"]
    old = _conda(f"pulumi-{OLD_CLI}", packages, _INSTALL_PULUMI, "--no-deps")
    if version != NEW_CLI:
        return [old]
    stamp = f"github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{NEW_CLI}"
    return [_go_build("cli", "pulumi", "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", stamp), old]


def provider() -> Path:
    program, stamp = (
        "pulumi-resource-kubernetes",
        f"{_PROVIDER_MODULE}/pkg/version.Version={PROVIDER}",
    )
    return _on_path(program) or _go_build("provider", program, ".", stamp)


def operator() -> Path:
    """A folder with `prometheus-operator` and its CRDs, `monitoring.coreos.com_<plural>.yaml`."""
    stamp = f"github.com/prometheus/common/version.Version={OPERATOR}"
    return _go_build("operator", "prometheus-operator", f"{_OPERATOR_MODULE}/cmd/operator", stamp)


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    if name in _SERVERS:
        packages = ["etcd", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3"]
        return str(_conda("kubernetes-1.34", packages, ", ".join(_SERVERS)) / name)
    return str(_conda(name, [_PACKAGES.get(name, name)], name) / name)


def node() -> list[Path]:
    """Folders for PATH: a stand-in language host with `node_modules` beside it, then Node."""
    folder, binaries = _cached(_NODE), Path(program("node")).parent
    if not folder.exists():
        path = os.pathsep.join([str(binaries), os.environ["PATH"]])
        if not shutil.which("npm", path=path):
            raise MissingToolError("The TypeScript tests need npm: https://nodejs.org/en/download")
        with tempfile.TemporaryDirectory(dir=_cache()) as scratch:
            build = Path(shutil.copytree(_NODE, Path(scratch) / "node"))
            # The script of @pulumi/kubernetes would download the provider.
            install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            _run("Installing the npm packages", install, build, PATH=path)
            # Another process may have been quicker.
            if not folder.exists():
                build.rename(folder)
    return [folder, binaries]


def main() -> None:
    try:
        for name in (*_SERVERS, "openssl", "actionlint", "helm"):
            program(name)
        pulumi(OLD_CLI)
        pulumi(NEW_CLI)
        provider()
        operator()
        node()
    except MissingToolError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
