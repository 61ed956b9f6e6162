"""The lock's two manifests: a ValidatingAdmissionPolicy and its binding."""

from collections.abc import Iterable, Sequence

from ..forecast.objects.table import LOCKABLE
from ..model import lock
from ..model.kinds import Kind
from ..model.values import Props
from .conditions import match_conditions
from .denials import Denial, all_denials
from .validations import scale_subresource_validation, validation_of, variables


def documents(configured_kinds: frozenset[Kind], allowed_users: Iterable[str]) -> list[Props]:
    """Returns the policy and its binding, for the setting `guardedKinds` and the flag `--allow`."""
    return [_policy(configured_kinds, sorted(set(allowed_users))), _binding()]


def _policy(configured_kinds: frozenset[Kind], allowed_users: Sequence[str]) -> Props:
    denials = all_denials(configured_kinds)
    validations = [validation_of(denial) for denial in denials]
    validations.append(scale_subresource_validation())
    # The pack reads these annotations to tell which kinds a cluster's lock covers.
    annotations = {
        lock.KINDS_KEY: _format_kinds(LOCKABLE),
        lock.LISTED_KEY: _format_kinds(configured_kinds),
    }
    return {
        "apiVersion": lock.API_VERSION,
        "kind": lock.POLICY.kind.name,
        "metadata": {"name": lock.NAME, "annotations": annotations},
        "spec": {
            "failurePolicy": "Fail",
            "matchConstraints": {"resourceRules": _resource_rules(denials)},
            "matchConditions": _named_expressions(match_conditions(allowed_users)),
            "variables": _named_expressions(variables()),
            "validations": validations,
        },
    }


def _binding() -> Props:
    return {
        "apiVersion": lock.API_VERSION,
        "kind": lock.BINDING.kind.name,
        "metadata": {"name": lock.NAME},
        "spec": {
            "policyName": lock.NAME,
            "validationActions": ["Deny"],
            "matchResources": {"namespaceSelector": {"matchLabels": {lock.LABEL_KEY: "true"}}},
        },
    }


def _format_kinds(kinds: Iterable[Kind]) -> str:
    return " ".join(sorted(lock.format_kind(kind) for kind in kinds))


def _named_expressions(expressions: dict[str, str]) -> list[Props]:
    return [{"name": name, "expression": expression} for name, expression in expressions.items()]


def _resource_rules(denials: Sequence[Denial]) -> list[Props]:
    """Returns one rule for each API group and operation that has a denial."""
    resources_by_rule: dict[tuple[str, str], set[str]] = {}
    for denial in denials:
        resources = resources_by_rule.setdefault((denial.kind.group, denial.operation), set())
        resources.add(denial.plural)
        if denial.is_scale_down:
            resources.add(f"{denial.plural}/scale")

    rules: list[Props] = []
    for (group, operation), resources in sorted(resources_by_rule.items()):
        rules.append(
            {
                "apiGroups": [group],
                "apiVersions": ["*"],
                "operations": [operation],
                "resources": ["*"] if "*" in resources else sorted(resources),
            }
        )
    return rules
