"""Every policy, and which one reports an effect. Each has a page in `docs/policies`."""

from ..model.effects import Effect, Fate
from ..model.findings import Level
from .policy import Policy
from .protection import check_protection
from .providers import check_ambient_cluster, check_default_provider
from .setup import check_guarded_kinds

NO_DEFAULT_PROVIDER = Policy(
    name="no-default-provider",
    description="Kubernetes resources must name their provider.",
    remediation="Pass an explicit kubernetes.Provider in the resource's options, or its parent's.",
    severity="high",
    check=check_default_provider,
)
NO_AMBIENT_CLUSTER = Policy(
    name="no-ambient-cluster",
    description="Kubernetes providers must name their cluster.",
    remediation="Give the provider a context, or a kubeconfig of its own.",
    severity="medium",
    default=Level.ADVISORY,
    check=check_ambient_cluster,
)
NO_REPLACE = Policy(
    name="no-replace",
    description="Objects that hold data must not be replaced.",
    remediation="Take the safe route that the message gives, or approve the loss by its ID.",
    severity="critical",
)
NO_SHRINK = Policy(
    name="no-shrink",
    description="Volume claims must not shrink.",
    remediation="Keep the larger size, or set this policy to remediate and the pack keeps it.",
    severity="high",
)
NO_HELM_DATA_LOSS = Policy(
    name="no-helm-data-loss",
    description="Helm installs and upgrades must not delete or shrink objects that hold data.",
    remediation=(
        "Annotate the live claim with helm.sh/resource-policy=keep before the upgrade, "
        "or keep the values that hold it in the chart."
    ),
    severity="critical",
)
NO_DELETE = Policy(
    name="no-delete",
    description="Objects that hold data must not be deleted.",
    remediation=(
        "Deploy retainOnDelete before removing the resource, add an alias if it was renamed, "
        "or approve the loss by its ID. Never give this policy a Pulumi policy exception."
    ),
    severity="critical",
    on_stack=True,
)
UNPREVIEWED_UPDATE = Policy(
    name="unpreviewed-update",
    description="An update that could delete data needs a preview, its own or the pack's.",
    remediation="Make pulumi preview succeed, or set protect on what holds data, or lock it.",
    severity="high",
)
SETUP = Policy(
    name="setup",
    description="The pack must be able to check the change. Holds the shared settings.",
    remediation="Fix the cause that the message names, and run the command again.",
    severity="high",
    check=check_guarded_kinds,
)
ABANDONED_DATA = Policy(
    name="abandoned-data",
    description="A workload must not start on an empty disk while its data stays behind.",
    remediation="Mount the old claim as before. Or copy the data over, and approve the change.",
    severity="high",
)
NO_LOST_KEYS = Policy(
    name="no-lost-keys",
    description="A key or password that exists nowhere else must not be overwritten or deleted.",
    remediation="Save the value with the command that the message gives, and pin it.",
    severity="critical",
)
UNDECIDED_CHANGE = Policy(
    name="undecided-change",
    description="Says where the pack could not tell whether data is at risk.",
    remediation="Nothing, if the update will decide. Otherwise check the named objects yourself.",
    severity="low",
    default=Level.ADVISORY,
    informs=True,
)
UNPROTECTED_DATA = Policy(
    name="unprotected-data",
    description="What holds data needs protect or the lock, since pulumi destroy loads no pack.",
    remediation="Set protect on the resource, or have the lock cover it.",
    severity="medium",
    default=Level.ADVISORY,
    informs=True,
    check=check_protection,
)
UNUSED_APPROVAL = Policy(
    name="unused-approval",
    description="Approvals that have served should be removed.",
    remediation="Remove the approval with pulumi config rm.",
    severity="low",
    default=Level.ADVISORY,
    on_stack=True,
    informs=True,
)

POLICIES = {
    policy.name: policy
    for policy in (
        NO_DEFAULT_PROVIDER,
        NO_AMBIENT_CLUSTER,
        NO_REPLACE,
        NO_SHRINK,
        NO_HELM_DATA_LOSS,
        NO_DELETE,
        UNPREVIEWED_UPDATE,
        SETUP,
        ABANDONED_DATA,
        NO_LOST_KEYS,
        UNDECIDED_CHANGE,
        UNPROTECTED_DATA,
        UNUSED_APPROVAL,
    )
}


def policy_for(effect: Effect) -> Policy:
    """Returns the one policy that reports an effect."""
    if effect.fate in (Fate.ABANDONED, Fate.STARTS_EMPTY):
        return ABANDONED_DATA
    if effect.fate is Fate.KEY_LOST:
        return NO_LOST_KEYS
    if effect.fate is Fate.UNLOCKED:
        return UNPROTECTED_DATA
    if effect.fate is Fate.UNDECIDED:
        return UNDECIDED_CHANGE
    if effect.in_result:
        return NO_DELETE
    if effect.upgrade:
        return NO_HELM_DATA_LOSS
    if effect.fate is Fate.SHRUNK:
        return NO_SHRINK
    return NO_REPLACE
