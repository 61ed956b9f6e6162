"""Edits of what an update that failed halfway has left."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import STARTS_EMPTY, allow, case, refuse


def fails_at_stage_2(stack):
    outcome = stack.run(2, "up", "--skip-preview", guarded=False)
    assert outcome.code, outcome.output


def half_moved(s, *clusters, claim=True):
    """The failed update replaces the provider, and none of its resources."""
    s.k8s = s.provider(kubeconfig=s.kubeconfig(s.edit(*clusters)))
    first = []
    if s.stage == 2:
        metadata = {"name": "Not Valid", "namespace": "default"}
        first = [k8s.core.v1.ConfigMap(s.named("bad"), metadata=metadata, opts=s.options())]
    s.ns = s.namespace(depends_on=first)
    if claim:
        s.claim()


@case(allow(), old=refuse("no-replace"), prepare=fails_at_stage_2)
def failed_switch_of_cluster_is_tried_again(s):
    half_moved(s, "a", "b", "b")


@case(refuse("no-replace"), old=True, prepare=fails_at_stage_2)
def failed_switch_of_cluster_is_undone(s):
    half_moved(s, "a", "a", "b")


@case(refuse("no-delete"), prepare=fails_at_stage_2)
def claim_removed_after_a_failed_switch_of_cluster(s):
    half_moved(s, "a", "b", "b", claim=s.stage != 1)


def half_replaced(s, **edited):
    """The failed update deletes the set, and cannot create it again."""
    s.stateful_set(**s.edit({}, edited, {"spec": {"podManagementPolicy": "parallel"}}))


@case(
    refuse("no-replace", "volumeClaimTemplates", unguarded=STARTS_EMPTY), prepare=fails_at_stage_2
)
def half_replaced_set_renames_its_template(s):
    half_replaced(s, template="storage")


@case(refuse("no-replace", "metadata.name", unguarded=STARTS_EMPTY), prepare=fails_at_stage_2)
def half_replaced_set_is_renamed(s):
    half_replaced(s, name="other")


@case(allow(), prepare=fails_at_stage_2)
def half_replaced_set_is_made_again(s):
    half_replaced(s)


@case(allow(), prepare=fails_at_stage_2)
def half_replaced_set_with_a_secret_spec_is_made_again(s):
    edits = s.edit({}, {}, {"spec": {"podManagementPolicy": "parallel"}})
    s.stateful_set(additional_secret_outputs=["spec"], **edits)
