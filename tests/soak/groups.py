"""A claim that is typed, in a YAML group or only read, and a set, each with a Patch."""

import json

import pulumi_kubernetes as k8s

from . import typed

YES = (False, True)
CHOICES = {
    "claim.form": ("v2", "v1", "v2 List", "typed", "read", "gone"),
    "claim.resource": ("data", "renamed"),
    "claim.in_group": YES,
    "claim.size": ("10Gi", "20Gi", "5Gi"),
    "claim.class": ("fast", "slow"),
    "claim.retain": YES,
    "grower.size": (None, "20Gi", "30Gi"),
    "grower.retain": YES,
    "set.replicas": (2, None, 1, 3),
    "set.whenScaled": ("Retain", "Delete"),
    "set.forced": (True, False),
    "patch.replicas": (None, 1, 3),
    "patch.whenScaled": (None, "Retain", "Delete"),
    "patch.resource": ("patch", "renamed-patch"),
    "patch.manager": (None, "ours"),
    "patch.retain": YES,
}
ODDS = {"claim.form": 0.5, "set.whenScaled": 0.5, "patch.replicas": 0.5, "set.replicas": 0.4}
HISTORIES = typed.HISTORIES
FAMILIES = {
    "reads": ("claim.form=read",),
    "Patches": ("patch.replicas", "patch.whenScaled", "grower.size"),
    "YAML groups": ("",),
}
RESOURCES = ("data", "db", "patch")


def in_use(_key, _choices):
    return True


def _claim(s, choices):
    form, name = choices["claim.form"], s.named(choices["claim.resource"])
    manifest = s.claim_manifest(choices["claim.size"])
    manifest["spec"]["storageClassName"] = choices["claim.class"]
    parent = s.component("group") if choices["claim.in_group"] else None
    options = s.options(depends_on=[s.ns], parent=parent, retain_on_delete=choices["claim.retain"])
    # The first update makes the claim that the others read.
    if form == "read" and s.stage:
        return k8s.core.v1.PersistentVolumeClaim.get(
            name, f"{s.name}/data", s.options(parent=parent)
        )
    if form in ("typed", "read"):
        return k8s.core.v1.PersistentVolumeClaim(
            name, options, metadata=manifest["metadata"], spec=manifest["spec"]
        )
    if form == "v1":
        return k8s.yaml.ConfigGroup(name, yaml=[json.dumps(manifest)], opts=options)
    listed = {"apiVersion": "v1", "kind": "List", "items": [manifest]}
    text = json.dumps(listed if form == "v2 List" else manifest)
    return k8s.yaml.v2.ConfigGroup(name, yaml=text, opts=options)


def declare(s, _before, choices):
    s.ns = s.namespace()
    if choices["claim.form"] != "gone":
        claim = _claim(s, choices)
        if choices["grower.size"]:
            s.claim_patch(
                choices["grower.size"],
                depends_on=[claim],
                retain_on_delete=choices["grower.retain"],
            )
    made = s.stateful_set(
        replicas=choices["set.replicas"],
        whenScaled=choices["set.whenScaled"],
        annotations=typed.forced(choices),
    )
    spec = {"replicas": choices["patch.replicas"]} if choices["patch.replicas"] else {}
    if choices["patch.whenScaled"]:
        spec["persistentVolumeClaimRetentionPolicy"] = {"whenScaled": choices["patch.whenScaled"]}
    if spec:
        options = {"depends_on": [made], "retain_on_delete": choices["patch.retain"]}
        s.set_patch(spec, choices["patch.resource"], choices["patch.manager"], **options)
