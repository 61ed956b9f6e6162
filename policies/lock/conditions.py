"""The policy's `matchConditions`, which say which requests the lock looks at."""

from collections.abc import Sequence

from ..model import lock
from .cel import OPTIONS, all_of, any_of, field, has_field, literal

_CONTROL_PLANE_USERS = (
    "system:apiserver",
    "system:kube-controller-manager",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
    "system:serviceaccount:kube-system:namespace-controller",
    "system:serviceaccount:kube-system:persistent-volume-binder",
    "system:serviceaccount:kube-system:statefulset-controller",
)
_USER = "request.userInfo.username"
# A match condition cannot use the policy's variables, so `cel.OLD` is not available here.
_OBJECT = "dyn(oldObject)"
_IS_CLAIM = 'request.kind.kind == "PersistentVolumeClaim"'


def match_conditions(allowed_users: Sequence[str]) -> dict[str, str]:
    """Returns the conditions by name. The lock judges a request only if all of them are true.

    The lock denies the deletion that a person or a tool asks for. It lets through the deletions
    that controllers make as a result, since a controller that is denied would retry for ever.
    """
    conditions = {"not-the-control-plane": _user_is_not_in(_CONTROL_PLANE_USERS)}
    if allowed_users:
        conditions["not-an-allowed-user"] = _user_is_not_in(allowed_users)
    conditions["labelled"] = _is_namespaced_or_labelled()
    conditions["not-going"] = f'{field(_OBJECT, "metadata.deletionTimestamp", "")} == ""'
    conditions["not-by-its-owner"] = f"!{_is_on_behalf_of_owner()}"
    return conditions


def _user_is_not_in(users: Sequence[str]) -> str:
    return f"!({_USER} in {literal(list(users))})"


def _is_namespaced_or_labelled() -> str:
    """Returns a condition that requires the lock's label on a cluster-scoped object.

    The binding's `namespaceSelector` checks the label for a namespaced object, but it passes
    every object that has no namespace.
    """
    namespace = field(_OBJECT, "metadata.namespace", "")
    label = field(_OBJECT, f'metadata.labels["{lock.LABEL_KEY}"]', "")
    return any_of(f'{namespace} != ""', f'{label} == "true"')


def _is_on_behalf_of_owner() -> str:
    """Returns a condition that is true if the garbage collector or an operator is asking.

    The object must have an owner. Any service account counts as the object's operator, unless
    Pulumi or Helm has deployed the object, or the object is a StatefulSet's claim.
    """
    owners = field(_OBJECT, "metadata.ownerReferences", [])
    # The garbage collector sends the UID as a precondition, whichever user it runs as.
    is_garbage_collector = f'{field(OPTIONS, "preconditions.uid", "")} != ""'
    is_stateful_set_claim = f'{_IS_CLAIM} && {owners}.exists(o, o.kind == "StatefulSet")'
    is_operator = all_of(
        f'{_USER}.startsWith("system:serviceaccount:")',
        f"!{_is_deployed_by_pulumi_or_helm()}",
        f"!({is_stateful_set_claim})",
    )
    return all_of(f"size({owners}) > 0", any_of(is_garbage_collector, is_operator))


def _is_deployed_by_pulumi_or_helm() -> str:
    """Returns a condition that is true if Pulumi or Helm is among the object's field managers.

    For a claim, that manager must own `accessModes`. A Patch that only grows the claim is a
    field manager too, but it has not deployed the claim.
    """
    managers = field(_OBJECT, "metadata.managedFields", [])
    is_pulumi_or_helm = f'{field("m", "manager", "")}.matches("^(pulumi|helm)")'
    owns_access_modes = has_field("dyn(m)", "fieldsV1.f:spec.f:accessModes")
    has_created_object = any_of(f"!({_IS_CLAIM})", owns_access_modes)
    return f"{managers}.exists(m, {is_pulumi_or_helm} && {has_created_object})"
