import json

import pulumi_kubernetes as k8s

from tests.e2e.support.case import FAILS, allow, case, refuse, refuse_in_update, stages, wait

STATE = "a state command"


@case(
    refuse("no-replace", "--replace"),
    old=True,
    flags=lambda t: ["--replace", t.urn("data")],
    route=stages(1),
)
def replace_flag(s):
    s.claim()


@case(
    refuse("no-replace", "--target-replace"), flags=lambda _: ["--target-replace=**:Namespace::*"]
)
def target_replace_flag_with_a_glob(s):
    s.namespace()


def untaint(stack):
    stack.follow("pulumi state untaint")
    stack.deploy(1)


@case(
    refuse("no-replace", "tainted"),
    prepare=lambda t: t.workspace.must("state", "taint", t.urn("data"), "--yes"),
    route=untaint,
)
def tainted(s):
    s.claim()


@case(refuse("no-replace", "replaceOnChanges", unguarded=FAILS), route=stages(2))
def size_raised_under_replace_on_changes(s):
    paths = s.edit(["spec.resources"], ["spec.resources"], None)
    s.claim(size=s.edit("10Gi", "20Gi", "10Gi", "20Gi"), replace_on_changes=paths)


@case(refuse("no-delete", "replaceOnChanges", unguarded=FAILS))
def size_raised_under_new_replace_on_changes(s):
    s.claim(size=s.edit("10Gi", "20Gi"), replace_on_changes=s.edit(None, ["spec"]))


@case(refuse("no-delete", "replaceOnChanges"), old=True, route=stages(1))
def label_added_under_new_replace_on_changes(s):
    s.claim(meta={"labels": s.edit(None, {"a": "b"})}, replace_on_changes=s.edit(None, ["*"], None))


@case(refuse("no-delete", "replaceOnChanges"), old=True, route=stages(1))
def label_added_under_new_options_that_show_no_dry_run(s):
    """Provider 4.29 and later preview such a create in this way with server-side apply too."""
    s.k8s = s.provider(enable_server_side_apply=False)
    s.claim(
        meta={"labels": s.edit(None, {"a": "b"})},
        replace_on_changes=s.edit(None, ["*"], None),
        delete_before_replace=s.edit(None, True, None),
    )


@case(allow(), old=True)
def label_added_under_delete_before_replace_alone(s):
    s.k8s = s.provider(enable_server_side_apply=False)
    s.claim(meta={"labels": s.edit(None, {"a": "b"})}, delete_before_replace=True)


@case(wait(), old=True)
def label_unknown_then_the_same_under_new_replace_on_changes(s):
    s.claim(meta={"labels": {"a": s.unknown("b")}}, replace_on_changes=s.edit(None, ["*"]))


@case(refuse_in_update("no-replace", "metadata.labels.a", unguarded=FAILS))
def label_unknown_then_another_under_new_replace_on_changes(s):
    labels = {"a": s.unknown(s.edit("b", "c"))}
    s.claim(meta={"labels": labels}, replace_on_changes=s.edit(None, ["*"]))


@case(allow())
def label_added_outside_replace_on_changes(s):
    s.claim(meta={"labels": s.edit(None, {"a": "b"})}, replace_on_changes=["spec"])


@case(refuse("no-delete", "replacementTrigger"), with_plan=True)
def replacement_trigger_changed(s):
    s.claim(replacement_trigger=s.edit("one", "two"))


@case(refuse("no-delete", "replacementTrigger"))
def replacement_trigger_changed_without_server_side_apply(s):
    s.k8s = s.provider(enable_server_side_apply=False)
    s.claim(replacement_trigger=s.edit("one", "two"), delete_before_replace=True)


@case(allow(), real_only="a second preview")
def bare_namespace_keeps_its_replacement_trigger(s):
    s.namespace(replacement_trigger="one")


@case(refuse("no-delete", "replacementTrigger"), real_only="a second preview")
def bare_namespace_gets_another_replacement_trigger(s):
    s.namespace(replacement_trigger=s.edit("one", "two"))


def settings_outside(s):
    metadata = {"name": s.name, "namespace": "default"}
    data = {"value": s.edit("a", "b")}
    return k8s.core.v1.ConfigMap(
        s.named("settings"), metadata=metadata, data=data, opts=s.options()
    )


@case(refuse("no-delete", "replaceWith"), real_only="a second preview")
def bare_namespace_gains_replace_with(s):
    settings = settings_outside(s)
    s.namespace(replace_with=s.edit(None, [settings]))


@case(allow())
def bare_namespace_follows_something_replaced(s):
    s.namespace(depends_on=[settings_outside(s)])


@case(refuse("no-delete", "replaceOnChanges"), real_only="a second preview")
def claim_with_a_fixed_manager_gains_replace_on_changes(s):
    meta = {
        "annotations": {"pulumi.com/patchFieldManager": "us"},
        "labels": {"a": s.edit("b", "c")},
    }
    s.claim(meta=meta, replace_on_changes=s.edit(None, ["*"]))


@case(refuse("no-delete", "replaceOnChanges"), config={"setup": {"liveCluster": False}})
def new_replace_on_changes_with_the_cluster_off_limits(s):
    s.claim(meta={"labels": s.edit(None, {"a": "b"})}, replace_on_changes=s.edit(None, ["*"]))


@case(refuse("no-delete", "app-data", "replaceOnChanges"), old=True, helm=True)
def release_gains_replace_on_changes_and_deletes_first(s):
    options = {"replace_on_changes": ["values"], "delete_before_replace": True}
    s.release({"greeting": s.edit("hello", "goodbye")}, opts=s.edit({}, options))


@case(allow(), helm=True)
def release_gains_delete_before_replace_alone(s):
    s.release({"greeting": s.edit("hello", "bye")}, opts={"delete_before_replace": bool(s.stage)})


@case(refuse("no-delete", "app-data", "replacementTrigger"), helm=True)
def release_gets_another_replacement_trigger(s):
    s.release(opts={"replacement_trigger": s.edit("one", "two"), "delete_before_replace": True})


@case(refuse("no-replace", "ConfigMap"))
def replaced_with_something_that_deletes_first(s):
    s.claim(replace_with=[s.config_map(s.edit("a", "b"))])


@case(refuse("no-replace", "replaceWith"), route=stages(2))
def replaced_with_something_auto_named(s):
    settings = s.config_map(s.edit("a", "b", "a", "b"), name=None)
    s.claim(replace_with=[settings] if s.stage < 2 else None)


@case(refuse("no-replace", "storageClassName"), old=True)
def protect_dropped_and_class_changed(s):
    s.claim(storage_class=s.edit("fast", "slow"), protect=s.edit(True, False))


def literal_and_then_the_class(stack):
    stack.deploy(2)
    assert stack.run(3, "up", "--skip-preview", "--target", stack.urn("class")).code == 0
    stack.deploy(3)


@case(
    refuse("no-replace", "depends on StorageClass", "parameters.disk"),
    old=True,
    route=literal_and_then_the_class,
)
def storage_class_parameter_changed(s):
    storage_class = s.storage_class(s.edit("ssd", "hdd", "ssd", "hdd"))
    name = s.edit(storage_class.metadata.name, storage_class.metadata.name, s.name)
    s.claim(storage_class=name, depends_on=[storage_class])


@case(allow())
def storage_class_parameter_changed_under_depends_on(s):
    s.claim(storage_class=s.name, depends_on=[s.storage_class(s.edit("ssd", "hdd"))])


@case(refuse("no-replace", "depends on ConfigMap"), with_plan=True)
def label_of_a_claim_comes_from_a_replaced_config_map(s):
    settings = s.config_map(s.edit("a", "b"))
    s.claim(meta={"labels": {"settings": settings.metadata.name}})


@case(allow())
def mutable_config_map_does_not_cascade(s):
    s.k8s = s.provider(enable_config_map_mutable=True)
    s.claim(meta={"labels": {"settings": s.config_map(s.edit("a", "b")).metadata.name}})


@case(wait())
def parameter_of_an_auto_named_class_unknown_then_the_same(s):
    s.claim(storage_class=s.storage_class(s.unknown("ssd"), name=None).metadata.name)


def stop_halfway(stack):
    """The claim is renamed, and the update fails before it has deleted the old one."""
    assert stack.run(2, "up", "--skip-preview", guarded=False).code
    assert any(r.get("delete") for r in stack.state()["deployment"]["resources"])


def retain_what_is_pending(stack):
    state = stack.state()
    for entry in state["deployment"]["resources"]:
        entry.update({"retainOnDelete": True} if entry.get("delete") else {})
    file = stack.workspace.root / "edited.json"
    file.write_text(json.dumps(state))
    stack.workspace.must("stack", "import", "--file", str(file))
    stack.deploy(1)


@case(
    refuse("no-replace", "stopped halfway"),
    old=True,
    prepare=stop_halfway,
    route=retain_what_is_pending,
)
def interrupted_update_left_a_delete_pending(s):
    claim = s.claim(name=s.edit("data", "new"))
    if s.stage == 2:
        s.config_map("a", name="Not A Name", depends_on=[claim])


def continue_on_error(stack):
    stack.workspace.env["PULUMI_CONTINUE_ON_ERROR"] = "true"


@case(refuse("no-replace"), prepare=continue_on_error)
def refusal_holds_under_continue_on_error(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")))
    s.claim(namespace=s.name, depends_on=[s.ns])
    s.claim("other", "other", storage_class=s.edit("fast", "slow"))


@case(refuse("no-replace", "depends on ConfigMap", '["__init__.py"]'))
def key_that_a_policy_is_not_shown_changes_under_a_claim(s):
    script = s.config_map({"__init__.py": s.edit("a", "b")})
    s.claim(meta={"labels": {"script": script.metadata.name}})


def bare_namespace_replaced_with(s, other):
    s.claim(namespace=s.name, depends_on=[s.namespace(replace_with=[other])])


@case(refuse("no-replace", "replaceWith"), flags=lambda t: ["--replace", t.urn("group")])
def replaced_with_a_component(s):
    bare_namespace_replaced_with(s, s.component("group"))
