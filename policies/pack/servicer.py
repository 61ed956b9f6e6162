"""The policy SDK's servicer, with the three calls that see resources answered by the judge.

The SDK's own versions decode every property once per policy, drop the marks on secrets, and turn
a mandatory policy into an advisory when it touches an unknown value.
"""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import pulumi_policy as sdk
from google.protobuf import empty_pb2
from pulumi.runtime.proto import analyzer_pb2
from pulumi_policy.policy import _PolicyAnalyzerServicer

from .. import __version__
from ..model.findings import Finding
from ..model.kinds import STACK_TYPE
from ..model.urn import stack_of
from ..rules import no_shrink, setup
from ..rules.catalog import POLICIES
from ..rules.policy import Policy
from ..sources.live import Live
from ..verdict import config, settings
from ..verdict.judge import Judge
from . import protocol
from .reporter import Reporter
from .session import Announced, open_session, refreshes_first

NAME = "k8s-guard"


def _declare(policy: Policy) -> sdk.Policy:
    """For the console to show. The servicer does the validating."""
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


class Servicer(_PolicyAnalyzerServicer):
    def __init__(self) -> None:
        policies = [_declare(policy) for policy in POLICIES.values()]
        super().__init__(
            NAME, __version__, policies, sdk.EnforcementLevel.MANDATORY, provider="kubernetes"
        )
        self._stack: Announced | None = None
        self._session: Future[Judge] | None = None
        self._lock = threading.Lock()
        self._remediated: dict[str, Any] = {}
        self._declared: set[str] = set()
        self._reporter = Reporter()
        self._cancelled = False
        # At once, so that an earlier run's report does not stand for this one.
        self._unwritten = self._reporter.add([])

    def ConfigureStack(self, request: Any, _context: Any) -> Any:
        self._stack = protocol.stack(request)
        return analyzer_pb2.AnalyzerStackConfigureResponse()

    def Configure(self, request: Any, _context: Any) -> Any:
        """The last call before the program runs, so the state is read while that starts."""
        session = self._open(config.parse(protocol.config_document(request.policyConfig)))
        if refreshes_first():
            wait([session])
        return empty_pb2.Empty()

    def Analyze(self, request: Any, _context: Any) -> Any:
        with self._lock:
            new = protocol.proposed(request, self._remediated.pop(request.urn, None))
            self._declared.add(new.urn)
            judge = self._ready()
            if isinstance(judge.world, Live) and not judge.run.preview:
                judge.world.forget()
            findings = judge.resource(new)
            if findings or new.type == STACK_TYPE:
                self._reporter.stack = stack_of(new.urn)
                self._unwritten = self._reporter.add(findings) or self._unwritten
            return self._response(findings + judge.failed(self._unwritten))

    def AnalyzeStack(self, request: Any, _context: Any) -> Any:
        with self._lock:
            judge = self._ready()
            # A refresh puts each entry into the result, even one that the run goes on to delete.
            kept = (
                r for r in request.resources if r.urn in self._declared or not judge.run.refresh
            )
            findings = judge.result([*map(protocol.outcome, kept)])
            if isinstance(judge.world, Live):
                judge.world.close()
            unpreviewed = judge.run.skip_preview and not judge.run.preview
            unwritten = self._reporter.add(
                findings, finished=not self._cancelled, unpreviewed=unpreviewed
            )
            return self._response(findings + judge.failed(unwritten))

    def Cancel(self, _request: Any, _context: Any) -> Any:
        """An engine that is stopped still sends a result, of the resources that it has reached."""
        self._cancelled = True
        return empty_pb2.Empty()

    def Remediate(self, request: Any, _context: Any) -> Any:
        response = analyzer_pb2.RemediateResponse()
        with self._lock:
            self._remediated[request.urn] = request
            judge = self._ready()
            if judge.remediates and (sizes := judge.sizes_to_keep(protocol.proposed(request))):
                properties = protocol.with_sizes(request.properties, sizes)
                response.remediations.add(**_about(no_shrink.POLICY), properties=properties)
        return response

    def _open(self, parsed: config.Config) -> "Future[Judge]":
        self._session = ThreadPoolExecutor(1).submit(open_session, parsed, self._stack)
        return self._session

    def _ready(self) -> Judge:
        return (self._session or self._open(config.parse({}))).result()

    def _response(self, findings: list[Finding]) -> Any:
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
