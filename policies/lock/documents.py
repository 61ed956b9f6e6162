"""The ValidatingAdmissionPolicy and its binding."""

from collections.abc import Iterable, Sequence

from ..forecast.objects.table import GUARDED
from ..model import lock
from ..model.kinds import Kind
from ..model.values import Props
from .cel import NEW, OLD, all_of, any_of, field, has, literal, text
from .denials import Denial, denials

_CONTROLLERS = """generic-garbage-collector horizontal-pod-autoscaler namespace-controller
    persistent-volume-binder statefulset-controller"""
_CONTROL_PLANE = (
    "system:apiserver",
    "system:kube-controller-manager",
    *(f"system:serviceaccount:kube-system:{name}" for name in _CONTROLLERS.split()),
)
_USER, _OBJECT = "request.userInfo.username", "dyn(oldObject)"
_IS_SCALE = 'request.?subResource.orValue("") == "scale"'
_MODES = "fieldsV1.f:spec.f:accessModes"
_IS_CLAIM = 'request.kind.kind == "PersistentVolumeClaim"'
_NAMESPACE = "dyn(namespaceObject)"


def documents(listed: frozenset[Kind], allowed: Iterable[str]) -> list[Props]:
    found = denials(listed)
    sets = {lock.KINDS_KEY: GUARDED, lock.LISTED_KEY: listed}
    kinds = {key: " ".join(sorted(map(lock.spell, each))) for key, each in sets.items()}
    head = {"apiVersion": lock.API_VERSION, "kind": lock.POLICY.kind.name}
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": _rules(found)},
        "matchConditions": _named(_conditions(sorted(set(allowed)))),
        "variables": _named(_variables()),
        "validations": [*map(_validation, found), _through_scale()],
    }
    binding = {
        "policyName": lock.NAME,
        "validationActions": ["Deny"],
        "matchResources": {"namespaceSelector": {"matchLabels": {lock.LABEL_KEY: "true"}}},
    }
    return [
        {
            **head,
            "metadata": {"name": lock.NAME, "annotations": kinds},
            "spec": spec,
        },
        {**head, "kind": lock.BINDING.kind.name, "metadata": {"name": lock.NAME}, "spec": binding},
    ]


def _named(expressions: dict[str, str]) -> list[Props]:
    return [{"name": name, "expression": value} for name, value in expressions.items()]


def _rules(found: Sequence[Denial]) -> list[Props]:
    resources: dict[tuple[str, str], set[str]] = {}
    for denial in found:
        names = {denial.plural, f"{denial.plural}/scale"} if denial.scales else {denial.plural}
        key = (denial.kind.group, "UPDATE" if denial.scales else "DELETE")
        resources[key] = resources.get(key, set()) | names
    return [
        {
            "apiGroups": [group],
            "apiVersions": ["*"],
            "operations": [operation],
            "resources": ["*"] if "*" in names else sorted(names),
        }
        for (group, operation), names in sorted(resources.items())
    ]


def _conditions(allowed: Sequence[str]) -> dict[str, str]:
    """It denies the first deletion. To deny what controllers do after that would wedge them."""
    # The garbage collector names the UID, whichever user it runs as.
    is_collected = f'{field("dyn(request.options)", "preconditions.uid", "")} != ""'
    managers, owners = (
        field(_OBJECT, f"metadata.{key}", []) for key in ("managedFields", "ownerReferences")
    )
    # A Patch that only grows a claim has not deployed it.
    made_it = any_of((f"!({_IS_CLAIM})", has("dyn(m)", _MODES)))
    is_deployed = (
        f'{managers}.exists(m, {field("m", "manager", "")}.matches("^(pulumi|helm)") && {made_it})'
    )
    of_a_set = f'{_IS_CLAIM} && {owners}.exists(o, o.kind == "StatefulSet")'
    by_its_operator = all_of(
        (f'{_USER}.startsWith("system:serviceaccount:")', f"!{is_deployed}", f"!({of_a_set})")
    )
    is_owned = f"size({owners}) > 0"
    label = field(_OBJECT, f'metadata.labels["{lock.LABEL_KEY}"]', "")
    return {
        "not-the-control-plane": f"!({_USER} in {literal([*_CONTROL_PLANE])})",
        **({"not-an-allowed-user": f"!({_USER} in {literal([*allowed])})"} if allowed else {}),
        # The binding's selector passes every object that has no namespace.
        "labelled": any_of(
            (f'{field(_OBJECT, "metadata.namespace", "")} != ""', f'{label} == "true"')
        ),
        "not-going": f'{field(_OBJECT, "metadata.deletionTimestamp", "")} == ""',
        "not-by-its-owner": "!" + all_of((is_owned, any_of((is_collected, by_its_operator)))),
    }


def _is_unlocked(root: str) -> str:
    given = field(root, f'metadata.annotations["{lock.UNLOCK_KEY}"]', "")
    return f"{given} == {root}.metadata.uid"


def _variables() -> dict[str, str]:
    is_going = f'{field(_NAMESPACE, "status.phase", "")} == "Terminating"'
    whole = all_of((f"{_NAMESPACE} != null", any_of((is_going, _is_unlocked(_NAMESPACE)))))
    namespace, group = f"string({field(OLD, 'metadata.namespace', '')})", "request.resource.group"
    name, uid = (f"string({OLD}.metadata.{key})" for key in ("name", "uid"))

    def if_set(value: str, template: str) -> str:
        return f'({value} == "" ? "" : {text(template, value)})'

    asked = text("{} {}/{}", "request.operation", group, "request.kind.kind")
    target = (if_set(namespace, "-n {} "), "request.resource.resource", if_set(group, ".{}"), name)
    unlock = f"To go ahead: kubectl annotate {{}} {lock.UNLOCK_KEY}={{}} --overwrite"
    return {
        "old": _OBJECT,
        "new": "dyn(object)",
        "asked": f'{_IS_SCALE} ? "scale" : {asked}',
        "unlocked": any_of((_is_unlocked(OLD), whole)),
        "name": text("{}{}", if_set(namespace, "{}/"), name),
        "target": text("{}{}{} {}", *target),
        "unlock": text(unlock, "variables.target", uid),
    }


def _validation(denial: Denial) -> Props:
    kind, operation = denial.kind, "UPDATE" if denial.scales else "DELETE"
    asked = literal(f"{operation} {kind.group}/{kind.name}")
    act = "Scaling it down" if denial.scales else "Deleting it"
    words = f"k8s-guard: {kind.name} {{}} is locked. {act} would lose {{}}. {{}}"
    return {
        "expression": f"variables.asked != {asked} || variables.unlocked || !({denial.when})",
        "messageExpression": text(words, "variables.name", denial.loses, "variables.unlock"),
        "reason": "Forbidden",
    }


def _through_scale() -> Props:
    """A Scale has neither the object's retention policy nor its annotations."""
    new, old = (field(root, "spec.replicas", 0) for root in (NEW, OLD))
    # That of a Prometheus is its number of shards.
    key = '(request.resource.resource.startsWith("prometheus") ? "shards" : "replicas")'
    words = (
        "k8s-guard: {} is locked, and a scale-down through /scale does not show whether it deletes "
        """claims. Edit the object itself: kubectl patch {} --type=merge -p '{"spec":{"{}":{}}}'"""
    )
    return {
        "expression": f'variables.asked != "scale" || variables.unlocked || {new} >= {old}',
        "messageExpression": text(
            words, "variables.name", "variables.target", key, f"string({new})"
        ),
        "reason": "Forbidden",
    }
