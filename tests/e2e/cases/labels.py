"""Edits that lift the lock."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import allow, case

LOCKED = {"k8s-guard/lock": "true"}
LIFTED = allow("unprotected-data", "would lose the lock")


@case(LIFTED, with_plan=True)
def namespace_loses_the_locks_label(s):
    s.namespace(labels=s.edit(LOCKED, {"team": "shop"}))


@case(LIFTED, prepare=lambda t: t.kubectl("label", "namespace", t.name, "k8s-guard/lock=true"))
def update_clears_the_label_that_kubectl_has_set(s):
    s.namespace(labels={"team": s.edit("shop", "store")})


@case(LIFTED)
def patch_with_the_locks_label_removed(s):
    metadata = {"name": s.ns.metadata.name, "labels": LOCKED}
    if not s.stage:
        k8s.core.v1.NamespacePatch(s.named("patch"), metadata=metadata, opts=s.options())


@case(allow())
def namespace_with_the_locks_label_gets_another(s):
    s.namespace(labels=LOCKED | s.edit({}, {"team": "shop"}))
