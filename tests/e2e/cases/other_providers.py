"""Resources of another provider, which only the engine's plan shows to be replaced."""

import os

import pulumi
import pulumi.dynamic
import pulumi_kubernetes as k8s

from tests.e2e.support.case import allow, case, refuse, refuse_in_update, wait
from tests.e2e.support.program import NO_WAIT

from .options import bare_namespace_replaced_with

PLAN = "another provider"


class Disks(pulumi.dynamic.ResourceProvider):
    """Stands for a cloud. A new `version` replaces a disk, and a new `tag` updates it in place."""

    def create(self, props):
        return pulumi.dynamic.CreateResult("id", props | {"made": props["label"]})

    def update(self, _id, old, new):
        return pulumi.dynamic.UpdateResult(new | {"made": old["made"]})

    def read(self, id_, props):
        return pulumi.dynamic.ReadResult(id_, props | {"version": os.environ.get("DRIFT", "1")})

    def diff(self, _id, old, new):
        replaces = ["version"] if old["version"] != new["version"] else []
        return pulumi.dynamic.DiffResult(
            bool(replaces) or old["tag"] != new["tag"],
            replaces=replaces,
            delete_before_replace=new["deletes_first"],
        )


class Disk(pulumi.dynamic.Resource):
    """Its output `made` is unknown in a preview that creates or updates it."""

    def __init__(self, s, version, tag="a", deletes_first=False, **options):
        inputs = {"size": "10Gi", "label": s.name, "made": None}
        inputs |= {"version": version, "tag": tag, "deletes_first": deletes_first}
        super().__init__(Disks(), s.named("disk"), inputs, pulumi.ResourceOptions(**options))


@case(refuse("no-replace", "deleted before its replacement"))
def another_providers_resource_deletes_first(s):
    s.claim(size=Disk(s, s.edit("1", "2"), delete_before_replace=True).size)


@case(allow(), real_only=PLAN, harness_refuses=True)
def another_providers_resource_changes_in_place_under_delete_before_replace(s):
    s.claim(size=Disk(s, "1", tag=s.edit("a", "b"), delete_before_replace=True).size)


@case(refuse("no-replace", "deleted before its replacement", "version"), old=True, real_only=PLAN)
def namespace_is_named_after_a_resource_that_deletes_first(s):
    s.ns = s.namespace(name=Disk(s, s.edit("1", "2"), deletes_first=True).made)
    s.claim()


@case(wait(), real_only=PLAN)
def namespace_is_named_after_a_resource_that_is_created_first(s):
    s.ns = s.namespace(name=Disk(s, s.edit("1", "2")).made)
    s.claim()


@case(refuse_in_update("no-replace", "deleted before its replacement"), real_only=PLAN)
def input_that_replaces_another_providers_resource_is_unknown_then_another(s):
    s.claim(size=Disk(s, s.unknown(s.edit("1", "2")), deletes_first=True).size)


@case(wait(), real_only=PLAN)
def input_that_replaces_another_providers_resource_is_unknown_then_the_same(s):
    s.claim(size=Disk(s, s.unknown("1"), deletes_first=True).size)


def volume_on_a_disk(s):
    s.k8s = s.provider(enable_server_side_apply=False)
    k8s.core.v1.PersistentVolume(
        s.named("volume"),
        metadata={"name": s.name, "annotations": NO_WAIT},
        spec={
            "capacity": {"storage": "10Gi"},
            "accessModes": ["ReadWriteOnce"],
            "csi": {
                "driver": "example.com",
                "volumeHandle": Disk(s, "1", deletes_first=True).label,
            },
        },
        opts=s.options(),
    )


@case(
    refuse("no-replace", "PersistentVolume", "deleted before its replacement"),
    prepare=lambda stack: stack.workspace.env.update(DRIFT="2"),
    flags=lambda _: ["--refresh"],
)
def disk_behind_a_volume_has_drifted(s):
    volume_on_a_disk(s)


@case(allow(), flags=lambda _: ["--refresh"], real_only=PLAN)
def disk_behind_a_volume_has_not_drifted(s):
    volume_on_a_disk(s)


@case(refuse("no-replace", "was deployed with replaceWith"))
def replaced_with_another_providers_resource(s):
    bare_namespace_replaced_with(s, Disk(s, s.edit("1", "2")))


@case(allow())
def replaced_with_another_providers_resource_that_stays(s):
    bare_namespace_replaced_with(s, Disk(s, "1"))
