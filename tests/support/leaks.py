"""Finds what a run must not leave behind: a process, a temporary file, or a secret."""

import contextlib
import time

import psutil


def processes(workspace):
    """Whatever runs with the workspace's environment, which every child inherits."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("PULUMI_HOME") == workspace.env["PULUMI_HOME"]:
                found.append(process)
    return found


def _remains(workspace, only):
    running = []
    for process in processes(workspace):
        with contextlib.suppress(psutil.Error):
            running.append(" ".join(process.cmdline()))
    files = [str(file) for file in (workspace.root / "tmp").glob("k8s-guard*")]
    return [line for line in running if only(line)] + files


def assert_none(workspace, only=bool):
    deadline = time.monotonic() + 20
    while (remains := _remains(workspace, only)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert remains == []


def files_with(text, folder):
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return sorted(str(f.relative_to(folder)) for f in files if text.encode() in f.read_bytes())
