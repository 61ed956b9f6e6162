"""Asks the API server beforehand whether it would take what a plan creates.

A quota, Pod Security or a webhook would otherwise stop the plan halfway, with the workloads down.
"""

from ..model.kinds import NAMESPACE, STATEFUL_SET, ObjectRef
from ..model.values import put
from . import copying
from .kubectl import Kubectl, for_creation
from .plan import MovePlan

_NAME = ("metadata", "name")
# A dry run fails on a name that is taken, so an object that is created again is tried as this.
_TRIAL_NAME = "k8s-guard-trial"


def require_admission(kubectl: Kubectl, plan: MovePlan, image: str) -> None:
    """Raises if a dry run of any of those objects fails. Each is tried by itself."""
    manifests = []
    for claim in plan.claims:
        if claim.needs_copy:
            manifests += copying.manifests_of(claim, plan.workloads, image)
        # In its own namespace, a quota would count the claim twice.
        target = ObjectRef(NAMESPACE, "", claim.new_ref.namespace)
        if target.name != plan.namespace and kubectl.get(target):
            manifests.append(claim.new)
    for workload in plan.workloads:
        if workload.ref.kind == STATEFUL_SET and workload.starts_again:
            manifests.append(put(for_creation(workload.manifest), _NAME, _TRIAL_NAME))
    for manifest in manifests:
        kubectl.create(manifest, dry_run=True)
