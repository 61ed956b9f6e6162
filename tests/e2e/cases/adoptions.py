"""Objects that get a new manager or a new owner."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import allow, case, refuse

_FORCED = {"pulumi.com/patchForce": "true"}


def left_behind(stack):
    stack.workspace.must("state", "delete", "--yes", stack.urn("db"))


@case(refuse("no-replace", "whenScaled is Delete"), prepare=left_behind)
def set_outside_the_state_is_forced_to_fewer_replicas(s):
    s.stateful_set(replicas=s.edit(3, 2), whenScaled="Delete", annotations=_FORCED)


@case(allow(), prepare=left_behind)
def set_outside_the_state_is_forced_to_more_replicas(s):
    s.stateful_set(replicas=s.edit(2, 3), whenScaled="Delete", annotations=_FORCED)


@case(allow())
def new_claim_is_forced(s):
    s.ns = s.namespace()
    if s.stage:
        s.claim(meta={"annotations": _FORCED})


@case(allow(), real_only="field managers")
def label_moves_from_a_patch_into_its_namespace(s):
    labels = {"istio-injection": "enabled"}
    s.ns = s.namespace(labels=s.edit(None, labels))
    s.claim()
    if not s.stage:
        metadata = {"name": s.ns.metadata.name, "labels": labels}
        k8s.core.v1.NamespacePatch(s.named("patch"), metadata=metadata, opts=s.options())


def labelled_by_another_stack(stack):
    patch = ("-p", '{"metadata": {"labels": {"team": "a"}}}')
    stack.kubectl("patch", "namespace", stack.name, "--field-manager=pulumi-kubernetes-0a", *patch)


@case(allow(), prepare=labelled_by_another_stack)
def namespace_declares_a_label_that_another_stack_has_set(s):
    s.ns = s.namespace(labels=s.edit(None, {"team": "a"}))


def owned_claim(s, *owners):
    references = [
        {
            "apiVersion": o.api_version,
            "kind": o.kind,
            "name": o.metadata.name,
            "uid": o.metadata.uid,
        }
        for o in owners
    ]
    s.claim(meta=s.edit(None, {"ownerReferences": references}))


def owner_elsewhere(s):
    metadata = s.metadata(s.name, "default")
    return k8s.core.v1.ConfigMap(s.named("owner"), metadata=metadata, opts=s.options())


@case(refuse("no-replace", "ownerReferences name ConfigMap"), real_only="the garbage collector")
def claim_gets_an_owner_in_another_namespace(s):
    owned_claim(s, owner_elsewhere(s))


@case(allow(), real_only="the garbage collector")
def claim_gets_two_owners_of_one_name_and_one_is_beside_it(s):
    owned_claim(s, s.config_map("a", s.name), owner_elsewhere(s))


@case(allow(), real_only="the garbage collector")
def claim_gets_an_owner_beside_it(s):
    owned_claim(s, s.config_map("a"))


@case(allow(), real_only="the garbage collector")
def claim_gets_its_namespace_as_an_owner(s):
    owned_claim(s, s.ns)


@case(allow(), real_only="the garbage collector")
def claim_gets_an_owner_that_the_edit_creates(s):
    owned_claim(s, s.config_map("a") if s.stage else s.ns)
