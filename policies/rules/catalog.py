"""Every policy, and which one reports an effect."""

from ..model.effects import Effect
from . import (
    abandoned_data,
    no_ambient_cluster,
    no_default_provider,
    no_delete,
    no_helm_data_loss,
    no_replace,
    no_shrink,
    setup,
    undecided_change,
    unpreviewed_update,
    unprotected_data,
    unused_approval,
)
from .policy import Policy

POLICIES = {
    policy.name: policy
    for policy in (
        no_default_provider.POLICY,
        no_ambient_cluster.POLICY,
        no_replace.POLICY,
        no_shrink.POLICY,
        no_helm_data_loss.POLICY,
        no_delete.POLICY,
        unpreviewed_update.POLICY,
        setup.POLICY,
        abandoned_data.POLICY,
        undecided_change.POLICY,
        unprotected_data.POLICY,
        unused_approval.POLICY,
    )
}


def policy_for(effect: Effect) -> Policy:
    (policy,) = (policy for policy in POLICIES.values() if policy.reports(effect))
    return policy
