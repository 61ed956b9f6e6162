"""The policy's `validations`, which deny a request with a message, and their `variables`."""

from ..model import lock
from ..model.values import Props
from .cel import NEW, OLD, all_of, any_of, field, interpolate, literal
from .denials import Denial

_NAMESPACE_OBJECT = "dyn(namespaceObject)"
_API_GROUP = "request.resource.group"
_RESOURCE = "request.resource.resource"


def variables() -> dict[str, str]:
    """Returns the expression of each variable, by name. The comments show example values."""
    namespace = f"string({field(OLD, 'metadata.namespace', '')})"
    name = f"string({OLD}.metadata.name)"
    uid = f"string({OLD}.metadata.uid)"
    is_scale = 'request.?subResource.orValue("") == "scale"'
    operation = interpolate("{} {}/{}", "request.operation", _API_GROUP, "request.kind.kind")
    namespace_flag = _unless_empty(namespace, "-n {} ")
    group_suffix = _unless_empty(_API_GROUP, ".{}")
    unlock_command = "To go ahead: kubectl annotate {} " + lock.UNLOCK_KEY + "={} --overwrite"
    return {
        "old": "dyn(oldObject)",
        "new": "dyn(object)",
        # "DELETE apps/StatefulSet", or "scale" for any request to the /scale subresource
        "asked": f'{is_scale} ? "scale" : {operation}',
        "unlocked": any_of(_has_unlock_annotation(OLD), _is_namespace_unlocked()),
        # "shop/db"
        "name": interpolate("{}{}", _unless_empty(namespace, "{}/"), name),
        # "-n shop statefulsets.apps db", as kubectl takes it
        "target": interpolate("{}{}{} {}", namespace_flag, _RESOURCE, group_suffix, name),
        "unlock": interpolate(unlock_command, "variables.target", uid),
    }


def _unless_empty(value: str, template: str) -> str:
    """Returns an expression for `template` with `value` in it, or for "" if `value` is empty."""
    return f'({value} == "" ? "" : {interpolate(template, value)})'


def _has_unlock_annotation(root: str) -> str:
    annotation = field(root, f'metadata.annotations["{lock.UNLOCK_KEY}"]', "")
    return f"{annotation} == {root}.metadata.uid"


def _is_namespace_unlocked() -> str:
    """Returns a condition that is true if the object's Namespace is terminating or unlocked."""
    is_terminating = f'{field(_NAMESPACE_OBJECT, "status.phase", "")} == "Terminating"'
    return all_of(
        f"{_NAMESPACE_OBJECT} != null",
        any_of(is_terminating, _has_unlock_annotation(_NAMESPACE_OBJECT)),
    )


def validation_of(denial: Denial) -> Props:
    """Returns the validation for a denial. Its expression is true for an allowed request."""
    kind = denial.kind
    denied_request = literal(f"{denial.operation} {kind.group}/{kind.name}")
    is_other_request = f"variables.asked != {denied_request}"
    action = "Scaling it down" if denial.is_scale_down else "Deleting it"
    message = f"k8s-guard: {kind.name} {{}} is locked. {action} would lose {{}}. {{}}"
    return _validation(
        allowed_if=f"{is_other_request} || variables.unlocked || !({denial.condition})",
        message=interpolate(message, "variables.name", denial.loss, "variables.unlock"),
    )


def scale_subresource_validation() -> Props:
    """Returns the validation that denies every scale-down through the /scale subresource.

    The request carries a Scale, which has neither the object's retention policy nor its
    annotations. So the message gives a `kubectl patch`, which the lock can judge exactly.
    """
    old_count = field(OLD, "spec.replicas", 0)
    new_count = field(NEW, "spec.replicas", 0)
    # For a Prometheus, the Scale's `replicas` is the number of shards.
    count_field = f'({_RESOURCE}.startsWith("prometheus") ? "shards" : "replicas")'
    message = (
        "k8s-guard: {} is locked, and a scale-down through /scale does not show whether it deletes "
        """claims. Edit the object itself: kubectl patch {} --type=merge -p '{"spec":{"{}":{}}}'"""
    )
    is_other_request = 'variables.asked != "scale"'
    return _validation(
        allowed_if=f"{is_other_request} || variables.unlocked || {new_count} >= {old_count}",
        message=interpolate(
            message, "variables.name", "variables.target", count_field, f"string({new_count})"
        ),
    )


def _validation(allowed_if: str, message: str) -> Props:
    return {"expression": allowed_if, "messageExpression": message, "reason": "Forbidden"}
