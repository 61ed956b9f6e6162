"""The pack as the policy SDK declares it to the engine: its name, policies and settings."""

from typing import Any

import pulumi_policy as sdk
from google.protobuf import empty_pb2
from pulumi.runtime.proto import analyzer_pb2
from pulumi_policy.policy import _PolicyAnalyzerServicer

from .. import __version__
from ..model.causes import SizeReduced
from ..model.findings import Finding
from ..rules.catalog import NO_SHRINK, POLICIES, SETUP
from ..rules.policy import Policy
from ..verdict import settings
from . import protocol

NAME = "k8s-guard"


def _declare(policy: Policy) -> sdk.Policy:
    """Returns the policy as the SDK describes it to the console. `validate` is never called."""
    config_schema = None
    if policy is SETUP:
        properties = {name: dict(schema) for name, schema in settings.SCHEMA.items()}
        config_schema = sdk.PolicyConfigSchema(properties)
    policy_class = sdk.StackValidationPolicy if policy.on_stack else sdk.ResourceValidationPolicy
    return policy_class(
        name=policy.name,
        description=policy.description,
        validate=lambda *_: None,
        enforcement_level=sdk.EnforcementLevel(policy.default.value),
        config_schema=config_schema,
        severity=sdk.Severity(policy.severity),
        remediation_steps=policy.remediation,
    )


def _policy_fields(policy: Policy) -> dict[str, Any]:
    """Returns the fields that identify a policy in a diagnostic or a remediation."""
    return {
        "policyName": policy.name,
        "policyPackName": NAME,
        "policyPackVersion": __version__,
        "description": policy.description,
    }


class DeclaredPack(_PolicyAnalyzerServicer):
    """Answers the engine's questions about the pack. A subclass answers those about resources.

    The SDK's own answers decode every property once per policy, drop the marks on secrets, and
    turn a mandatory policy into an advisory when it touches an unknown value.
    """

    def __init__(self) -> None:
        policies = [_declare(policy) for policy in POLICIES.values()]
        super().__init__(
            NAME, __version__, policies, sdk.EnforcementLevel.MANDATORY, provider="kubernetes"
        )

    def ConfigureStack(self, _request: Any, _context: Any) -> Any:
        return analyzer_pb2.AnalyzerStackConfigureResponse()

    def Configure(self, _request: Any, _context: Any) -> Any:
        return empty_pb2.Empty()

    def Cancel(self, _request: Any, _context: Any) -> Any:
        return empty_pb2.Empty()

    def analyze_response(self, findings: list[Finding]) -> Any:
        """Returns the answer to `Analyze` or `AnalyzeStack`, with a diagnostic per finding."""
        response = analyzer_pb2.AnalyzeResponse()
        for finding in findings:
            policy = POLICIES[finding.policy]
            response.diagnostics.add(
                **_policy_fields(policy),
                message=finding.message,
                urn=finding.urn,
                enforcementLevel=finding.level.upper(),
                severity=self._map_severity(sdk.Severity(policy.severity)),
            )
        return response

    def remediate_response(self, request: Any, sizes: list[SizeReduced]) -> Any:
        """Returns the answer to `Remediate`, which puts each of `sizes` back to its old value."""
        response = analyzer_pb2.RemediateResponse()
        if sizes:
            properties = protocol.with_sizes(request.properties, sizes)
            response.remediations.add(**_policy_fields(NO_SHRINK), properties=properties)
        return response
