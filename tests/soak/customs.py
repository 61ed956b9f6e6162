"""A CRD with an object that may own claims, and a volume."""

import pulumi
import pulumi_kubernetes as k8s

from tests.e2e.cases import owners, volumes
from tests.e2e.cases.schemas import NUMBER, with_spec
from tests.e2e.support.cluster import ANYTHING, crd_version

YES = (False, True)
_SCHEMAS = {
    "open": ANYTHING,
    "wide": with_spec(instances=NUMBER, size=NUMBER),
    "narrow": with_spec(instances=NUMBER),
}
CHOICES = {
    "crd.present": (True, False),
    "crd.schema": (*_SCHEMAS,),
    "crd.second": (None, "served", "stored", "only"),
    "crd.retain": YES,
    "thing.present": (True, False),
    "thing.name": ("thing", "other"),
    "thing.resource": ("thing", "renamed"),
    "thing.instances": (1, 2),
    "thing.size": (1, None),
    "thing.orphans": YES,
    "thing.option": (None, "retain_on_delete", "delete_before_replace", "replace_on_changes"),
    "second.present": (True, False),
    "volume.policy": ("Retain", "Delete"),
    "volume.claim": ("data", None, "other"),
}
ODDS = {"crd.present": 0, "crd.schema": 0.6, "crd.second": 0, "thing.present": 0, "thing.name": 0}
ODDS |= {"volume.policy": 0, "volume.claim": 0, "second.present": 0}
FAMILIES = {"owners": ("owns", "shares"), "volumes": ("volume ",), "CRDs": ("",)}
RESOURCES = ("thing", "crd", "volume")
HISTORIES = {
    "owns a claim": owners.owns_a_claim,
    "owns one through another": owners.owns_through_another,
    "shares a claim": owners.two_owners,
    "volume bound": volumes.bound,
    "volume released": volumes.released,
}
HISTORY_ODDS = 0.9


def in_use(_key, _choices):
    return True


def declare(s, before, choices):
    # A volume that is bound stays until its claim is gone.
    patience = pulumi.CustomTimeouts(delete="3s")
    volumes.volume(s, choices["volume.policy"], choices["volume.claim"], custom_timeouts=patience)
    if not choices["crd.present"]:
        return
    schema, second = _SCHEMAS[choices["crd.schema"]], choices["crd.second"]
    versions = [crd_version(schema, storage=second in (None, "served"))] * (second != "only")
    versions += [crd_version(schema, "v2", second != "served")] * bool(second)
    crd = s.crd(versions=versions, retain_on_delete=choices["crd.retain"])
    if choices["second.present"]:
        s.custom(crd, "second", "second")
    if choices["thing.present"]:
        spec = {"instances": choices["thing.instances"]}
        deployed = before if s.stage == 2 else choices
        spec |= {"size": 1} if choices["thing.size"] and deployed["crd.schema"] != "narrow" else {}
        policy = (
            {"pulumi.com/deletionPropagationPolicy": "orphan"} if choices["thing.orphans"] else {}
        )
        name = choices["thing.option"]
        option = {name: ["spec"] if name == "replace_on_changes" else True} if name else {}
        # Its deletion sometimes stalls, which would time out the whole batch.
        option["custom_timeouts"] = pulumi.CustomTimeouts(delete="45s")
        k8s.apiextensions.CustomResource(
            s.named(choices["thing.resource"]),
            api_version=f"{s.name}.example.com/v1",
            kind="Thing",
            metadata=s.metadata(choices["thing.name"], annotations=policy),
            spec=spec,
            opts=s.options(depends_on=[crd], **option),
        )
