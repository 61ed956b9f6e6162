"""The policy SDK's servicer, with the three calls that see resources answered by the judge.

The SDK's own versions decode every property once per policy, drop the marks on secrets, and turn
a mandatory policy into an advisory when it touches an unknown value.
"""

import threading
from concurrent.futures import Future
from typing import Any

import pulumi_policy as sdk
from google.protobuf import empty_pb2
from pulumi.runtime.proto import analyzer_pb2
from pulumi_policy.policy import _PolicyAnalyzerServicer

from .. import __version__
from ..model.findings import Finding
from ..rules import config, no_shrink, settings, setup
from ..rules.catalog import POLICIES
from ..rules.policy import Policy
from . import messages
from .session import Session, Stack, open_session

NAME = "k8s-guard"


class _ResourcePolicy(sdk.ResourceValidationPolicy):
    """Carries what the console shows. The servicer does the validating."""


class _StackPolicy(sdk.StackValidationPolicy):
    """Likewise."""


def _declare(policy: Policy) -> sdk.Policy:
    schema = {key: dict(value) for key, value in settings.SCHEMA.items()}
    return (_StackPolicy if policy.on_stack else _ResourcePolicy)(
        name=policy.name,
        description=policy.description,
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


class Servicer(_PolicyAnalyzerServicer):
    def __init__(self) -> None:
        policies = [_declare(policy) for policy in POLICIES.values()]
        super().__init__(
            NAME, __version__, policies, sdk.EnforcementLevel.MANDATORY, provider="kubernetes"
        )
        self._stack: Stack | None = None
        self._session: Future[Session] | None = None
        self._lock = threading.Lock()

    def ConfigureStack(self, request: Any, _context: Any) -> Any:
        self._stack = messages.stack(request)
        return analyzer_pb2.AnalyzerStackConfigureResponse()

    def Configure(self, request: Any, _context: Any) -> Any:
        """The last call before the program runs, so the state is read while that starts."""
        self._open(config.parse(messages.config_document(request.policyConfig)))
        return empty_pb2.Empty()

    def Analyze(self, request: Any, _context: Any) -> Any:
        with self._lock:
            return self._response(self._ready().judge.resource(messages.proposed(request)))

    def AnalyzeStack(self, request: Any, _context: Any) -> Any:
        with self._lock:
            session = self._ready()
            findings = session.judge.result([messages.outcome(r) for r in request.resources])
            if session.cluster:
                session.cluster.close()
            return self._response(findings)

    def Remediate(self, request: Any, _context: Any) -> Any:
        response = analyzer_pb2.RemediateResponse()
        with self._lock:
            if sizes := self._ready().judge.sizes_to_keep(messages.proposed(request)):
                properties = messages.with_sizes(request.properties, sizes)
                response.remediations.add(**_about(no_shrink.POLICY), properties=properties)
        return response

    def _open(self, parsed: config.Config) -> "Future[Session]":
        opening: Future[Session] = Future()
        self._session = opening
        threading.Thread(
            target=lambda: opening.set_result(open_session(parsed, self._stack)), daemon=True
        ).start()
        return opening

    def _ready(self) -> Session:
        return (self._session or self._open(config.parse({}))).result()

    def _response(self, findings: list[Finding]) -> Any:
        response = analyzer_pb2.AnalyzeResponse()
        for finding in findings:
            policy = POLICIES[finding.policy]
            response.diagnostics.add(
                **_about(policy),
                message=finding.message,
                urn=finding.urn,
                enforcementLevel=analyzer_pb2.MANDATORY
                if finding.mandatory
                else analyzer_pb2.ADVISORY,
                severity=self._map_severity(sdk.Severity(policy.severity)),
            )
        return response
