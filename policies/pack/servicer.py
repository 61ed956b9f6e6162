"""Answers the engine that has started the pack, and keeps the report file up to date."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc

from ..model.kinds import STACK_TYPE
from ..model.urn import stack_of
from ..verdict import config
from . import protocol
from .declaration import DeclaredPack
from .opening import must_preview_before_the_program, open_session, starts_with_a_refresh
from .reporter import Reporter
from .session import Session


class Servicer(DeclaredPack):
    def __init__(self) -> None:
        super().__init__()
        self._stack = protocol.stack_from_environment()
        self._session: Future[Session] | None = None
        self._lock = threading.Lock()
        self._reporter = Reporter()
        self._cancelled = threading.Event()
        # At once, so that an earlier run's report does not stand for this one.
        self._report_error = self._reporter.add([])

    def ConfigureStack(self, request: Any, context: Any) -> Any:
        self._stack = protocol.stack(request)
        return super().ConfigureStack(request, context)

    def Configure(self, request: Any, context: Any) -> Any:
        """Starts to read the state. This is the last call before a refresh and the program."""
        is_update = not self._stack.preview
        # Asked first, since an old CLI changes its folder once the program starts.
        previews_now, refreshes = must_preview_before_the_program(), starts_with_a_refresh()
        self._open(config.parse(protocol.config_document(request.policyConfig)))
        if is_update and previews_now:
            session = self._ready()
            session.begin_update()
            if findings := session.refusal_of_an_empty_program():
                self._reporter.add(findings)
                said = "\n\n".join(f"{finding.policy}: {finding.message}" for finding in findings)
                context.abort(grpc.StatusCode.FAILED_PRECONDITION, said)
        elif refreshes:
            # A refresh writes to the state before the pack is asked anything.
            self._ready()
        return super().Configure(request, context)

    def Remediate(self, request: Any, _context: Any) -> Any:
        with self._lock:
            return self.remediate_response(request, self._ready().calls.remediate(request))

    def Analyze(self, request: Any, _context: Any) -> Any:
        with self._lock:
            session = self._ready()
            findings = session.analyze(request)
            if findings or request.type == STACK_TYPE:
                self._reporter.stack = stack_of(request.urn)
                self._report_error = self._reporter.add(findings) or self._report_error
            return self.analyze_response(findings + session.calls.judge.failed(self._report_error))

    def AnalyzeStack(self, request: Any, _context: Any) -> Any:
        with self._lock:
            session = self._ready()
            judge = session.calls.judge
            findings = session.conclude(request, cancelled=self._cancelled.is_set())
            unwritten = self._reporter.add(
                findings, finished=not self._cancelled.is_set(), has_gaps=judge.ledger.has_gaps
            )
            return self.analyze_response(findings + judge.failed(unwritten))

    def Cancel(self, request: Any, context: Any) -> Any:
        """Notes that the run is cancelled, so that its partial result is not taken as complete."""
        self._cancelled.set()
        return super().Cancel(request, context)

    def _open(self, parsed: config.Config) -> "Future[Session]":
        opener = ThreadPoolExecutor(1)
        self._session = opener.submit(open_session, parsed, self._stack, self._cancelled)
        return self._session

    def _ready(self) -> Session:
        return (self._session or self._open(config.parse({}))).result()
