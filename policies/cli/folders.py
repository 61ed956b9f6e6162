"""The files that ship with the package, and the folders that Pulumi loads a pack from."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from ..model.errors import GuardError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the repository's top-level files under `data`.
_TOP = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
_MANIFEST = "PulumiPolicy.yaml"


def page(policy: str) -> str:
    return (_TOP / "docs" / "policies" / f"{policy}.md").read_text("utf-8")


def write_bundle(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GuardError(f"{folder} exists, and is not an empty folder.")
    unused = shutil.ignore_patterns("cli", "lock", "testing", "data", "__pycache__", "py.typed")
    shutil.copytree(_PACKAGE, folder / "policies", ignore=unused)
    for name in (_MANIFEST, "__main__.py", "requirements.txt"):
        shutil.copyfile(_TOP / name, folder / name)
    # `pulumi policy publish` leaves out what this names.
    (folder / ".gitignore").write_text("venv/\n__pycache__/\n")


def installed_pack() -> Path:
    """A pack in the user's cache that runs this very installation."""
    program = (
        f"import sys; sys.path.append({str(_PACKAGE.parent)!r}); "
        f"from {_PACKAGE.name}.pack.server import serve; serve()"
    )
    manifest = yaml.safe_load((_TOP / _MANIFEST).read_bytes())
    if sys.prefix != sys.base_prefix:
        manifest["runtime"]["options"]["virtualenv"] = sys.prefix
    else:
        # Pulumi then runs whichever Python is on PATH, which has to hand over to this one.
        manifest["runtime"] = "python"
        program = f"import subprocess; subprocess.run({[sys.executable, '-c', program]!r})"
    files = {_MANIFEST: yaml.safe_dump(manifest), "__main__.py": f"{program}\n"}

    digest = hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(cache, "k8s-guard", f"pack-{digest}").absolute()
    try:
        for name, text in files.items():
            _write_if_different(folder / name, text.encode())
    except OSError as error:
        raise GuardError(
            f"the pack cannot be written to {folder}: {error.strerror}.\n"
            "Fix: set XDG_CACHE_HOME to a folder that can be written."
        ) from None
    return folder


def _write_if_different(file: Path, content: bytes) -> None:
    """Leaves a file that is right alone, so that a read-only cache works."""
    if file.is_file() and file.read_bytes() == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    # In one step, since another run may be loading it.
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as new:
        new.write(content)
    # An image may be built by one user, and run by another.
    os.chmod(new.name, 0o644)
    os.replace(new.name, file)
