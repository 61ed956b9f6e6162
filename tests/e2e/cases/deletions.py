import pulumi_kubernetes as k8s

from tests.e2e.support.case import BY_OPERATOR, HARMLESS, allow, case, refuse, stages

DELETED = refuse("no-delete")


@case(DELETED, old=True, route=stages(2))
def claim_removed(s):
    s.deployment("data")
    if s.edit(True, False, True, False):
        s.claim(retain_on_delete=s.edit(None, None, True))


@case(refuse("no-delete", "with everything in it", "/data (10Gi"), old=True, with_plan=True)
def everything_removed(s):
    if not s.stage:
        s.base()


@case(refuse("no-delete", "CustomResourceDefinition"))
def crd_removed(s):
    s.base()
    if not s.stage:
        s.crd()


@case(allow(), old=True, spares="no-delete")
def retained_claim_removed(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim(retain_on_delete=True)


@case(allow())
def retained_claim_renamed(s):
    s.claim(name=s.edit("data", "new"), retain_on_delete=True)


@case(refuse("no-replace"), old=True)
def claim_renamed_and_retained_in_one_edit(s):
    s.claim(name=s.edit("data", "new"), retain_on_delete=s.edit(None, True))


def remove_claim_and_edit_settings(s):
    s.config_map(s.edit("a", "b"))
    if not s.stage:
        s.claim()


@case(allow(), old=True, flags=lambda t: ["--target", t.urn("settings")])
def claim_removed_but_not_targeted(s):
    remove_claim_and_edit_settings(s)


@case(allow(), flags=lambda t: ["--exclude", t.urn("data")])
def claim_removed_but_excluded(s):
    remove_claim_and_edit_settings(s)


@case(DELETED, flags=lambda t: ["--target", t.urn("ns"), "--target-dependents"])
def claim_removed_and_targeted_as_a_dependent(s):
    remove_claim_and_edit_settings(s)


@case(allow(), old=True, flags=lambda t: ["-t", "**:ConfigMap::*"])
def class_changed_but_not_targeted(s):
    s.config_map(s.edit("a", "b"))
    s.claim(storage_class=s.edit("fast", "slow"))


@case(allow(), old=True)
def namespace_patch_removed_and_config_map_replaced(s):
    s.base()
    s.config_map(s.edit("a", "b"))
    if not s.stage:
        metadata = {"name": s.ns.metadata.name, "labels": {"team": "a"}}
        k8s.core.v1.NamespacePatch(s.named("patch"), metadata=metadata, opts=s.options())


def deploy_the_unknown_first(stack):
    assert "pulumi up --target" in stack.messages
    stack.deploy(1, "--target", f"**::{stack.name}-source1")
    stack.deploy(1)


@case(refuse("no-delete", unguarded=HARMLESS), route=deploy_the_unknown_first)
def claim_is_made_inside_apply(s):
    s.ns = s.namespace()
    if s.stage:
        s.unknown("10Gi").apply(lambda size: s.claim(size=size).id)
    else:
        s.claim()


@case(allow())
def claim_is_deleted_with_something_that_does_not_own_it(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim(deleted_with=s.config_map("a"))


def owned_by(owner):
    kind = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings"}
    return {"ownerReferences": [kind | {"uid": owner.metadata.uid}]}


@case(refuse("no-replace", "its owner ConfigMap"), route=stages(2))
def owner_of_a_claim_is_replaced(s):
    owner = s.config_map(s.edit("a", "b", "a", "b"))
    s.claim(meta=owned_by(owner) if s.stage < 2 else None, retain_on_delete=True)


@case(refuse("no-replace", "spec.hostPath"))
def volume_source_changed(s):
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": s.edit("/one", "/two")},
    }
    k8s.core.v1.PersistentVolume(
        s.named("volume"), metadata={"name": s.name}, spec=spec, opts=s.options()
    )


def nested_schema(depth):
    return {"type": "object", "properties": {"a": nested_schema(depth - 1)} if depth else {}}


@case(allow())
def deep_crd_gets_a_new_schema(s):
    s.crd(schema=nested_schema(s.edit(6, 10)))


def listed(stack):
    stack.config = {"setup": {"guardedKinds": [f"{stack.name}.example.com/Thing"]}}


@case(refuse("no-replace", "Thing"), prepare=listed)
def custom_kind_renamed(s):
    s.custom(s.crd(), name=s.edit("thing", "renamed"))


@case(refuse("no-delete", "Cluster", unguarded=BY_OPERATOR))
def database_of_a_known_operator_removed(s):
    s.ns = s.namespace()
    if not s.stage:
        s.operated("postgresql.cnpg.io/Cluster", {"instances": 1})


def misspelt(stack):
    stack.config = {"setup": {"guardedKinds": [f"{stack.name}.example.com/things"]}}


@case(allow("setup", 'example.com/Thing"?'), prepare=misspelt)
def custom_kind_is_misspelt(s):
    s.custom(s.crd())


@case(allow())
def owner_that_orphans_is_replaced(s):
    metadata = s.metadata(
        "settings", annotations={"pulumi.com/deletionPropagationPolicy": "orphan"}
    )
    options, data = s.options(), {"value": s.edit("a", "b")}
    owner = k8s.core.v1.ConfigMap(s.named("owner"), metadata=metadata, data=data, opts=options)
    s.claim(
        meta=owned_by(owner), retain_on_delete=True, ignore_changes=["metadata.ownerReferences"]
    )


@case(refuse("no-replace", "deletedWith"))
def claim_deletes_first_and_is_deleted_with_what_creates_first(s):
    s.claim(deleted_with=s.config_map(s.edit("a", "b"), name=None), delete_before_replace=True)


@case(DELETED, real_only="a read")
def claim_removed_that_is_deleted_with_what_becomes_a_read(s):
    if s.stage:
        s.ns = k8s.core.v1.Namespace.get(s.named("ns"), s.name, s.options())
    else:
        s.claim(deleted_with=s.ns)
    s.config_map("a")


@case(allow(), old=DELETED)
def claim_removed_that_is_deleted_with_what_deletes_first(s):
    settings = s.config_map(s.edit("a", "b"))
    if not s.stage:
        s.claim(deleted_with=settings)


@case(allow())
def owner_and_the_reference_to_it_program_has_ended(s):
    s.claim(meta=None if s.stage else owned_by(s.config_map("a")))


@case(DELETED)
def owner_that_a_patch_has_added_is_removed(s):
    options = s.options(depends_on=[s.claim()], retain_on_delete=True)
    if not s.stage:
        metadata = s.metadata("data", **owned_by(s.config_map("a")))
        k8s.core.v1.PersistentVolumeClaimPatch(s.named("patch"), metadata=metadata, opts=options)
