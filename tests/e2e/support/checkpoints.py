"""Moves cases between stacks, by copying their entries of a DIY backend's checkpoint."""

import json
import shutil

from tools.workspace import STACK


def copy_part(source, target, names):
    """`target` gets the entries whose URN holds one of `names`, and their parents and providers."""
    document = json.loads(source.checkpoint.read_text())
    latest = document["checkpoint"]["latest"]
    needed = set()
    for entry in reversed(latest["resources"]):
        if entry["urn"] in needed or any(name in entry["urn"] for name in names):
            provider = entry.get("provider", "").rpartition("::")[0]
            needed |= {entry["urn"], entry.get("parent"), provider}
    latest["resources"] = [entry for entry in latest["resources"] if entry["urn"] in needed]
    target.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    target.checkpoint.write_text(json.dumps(document))
    target.checkpoint.with_suffix(".json.attrs").unlink(missing_ok=True)
    if target is not source:
        shutil.copy(source.checkpoint.parents[2] / "meta.yaml", target.checkpoint.parents[2])
        shutil.copy(source.project / f"Pulumi.{STACK}.yaml", target.project)
        target.must("stack", "select", STACK)
