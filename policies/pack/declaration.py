"""The pack as the policy SDK declares it to the engine: its name, policies and settings."""

from typing import Any

import pulumi_policy as sdk
from google.protobuf import empty_pb2
from pulumi.runtime.proto import analyzer_pb2
from pulumi_policy.policy import _PolicyAnalyzerServicer

from .. import __version__
from ..model.causes import Smaller
from ..model.findings import Finding
from ..rules import no_shrink, setup
from ..rules.catalog import POLICIES
from ..rules.policy import Policy
from ..verdict import settings
from . import protocol

NAME = "k8s-guard"


def _declare(policy: Policy) -> sdk.Policy:
    """Returns the policy as the SDK describes it to the console. `validate` is never called."""
    schema = {key: dict(value) for key, value in settings.SCHEMA.items()}
    return (sdk.StackValidationPolicy if policy.on_stack else sdk.ResourceValidationPolicy)(
        name=policy.name,
        description=policy.description,
        validate=lambda *_: None,
        enforcement_level=sdk.EnforcementLevel(policy.default.value),
        config_schema=sdk.PolicyConfigSchema(schema) if policy is setup.POLICY else None,
        severity=sdk.Severity(policy.severity),
        remediation_steps=policy.remediation,
    )


def _about(policy: Policy) -> dict[str, Any]:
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
        response = analyzer_pb2.AnalyzeResponse()
        for finding in findings:
            policy = POLICIES[finding.policy]
            response.diagnostics.add(
                **_about(policy),
                message=finding.message,
                urn=finding.urn,
                enforcementLevel=finding.level.upper(),
                severity=self._map_severity(sdk.Severity(policy.severity)),
            )
        return response

    def remediate_response(self, request: Any, sizes: list[Smaller]) -> Any:
        response = analyzer_pb2.RemediateResponse()
        if sizes:
            properties = protocol.with_sizes(request.properties, sizes)
            response.remediations.add(**_about(no_shrink.POLICY), properties=properties)
        return response
