"""Answers the engine that has started the pack, and keeps the report file up to date."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc

from ..model.kinds import STACK_TYPE
from ..model.urn import stack_of
from ..model.values import Props
from . import protocol
from .declaration import DeclaredPack
from .reporter import Reporter
from .session import Session
from .startup import must_preview_before_the_program, start_session, starts_with_a_refresh


class Servicer(DeclaredPack):
    """Handles the engine's calls. Those about resources are handled one at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._stack = protocol.stack_from_environment()
        self._session: Future[Session] | None = None
        self._lock = threading.Lock()
        self._reporter = Reporter()
        self._cancelled = threading.Event()
        # An empty report is written at once, so that an earlier run's is not taken for this run's.
        self._report_error = self._reporter.add([])

    def ConfigureStack(self, request: Any, context: Any) -> Any:
        self._stack = protocol.stack_from_call(request)
        return super().ConfigureStack(request, context)

    def Configure(self, request: Any, context: Any) -> Any:
        """Starts to read the state. This is the last call before a refresh and the program."""
        # These two are asked first, since an old CLI changes its folder once the program starts.
        previews_now = must_preview_before_the_program()
        refreshes = starts_with_a_refresh()
        self._start_session(protocol.config_document(request.policyConfig))
        if previews_now and not self._stack.preview:
            self._begin_update_now(context)
        elif refreshes:
            # A refresh writes to the state before the pack is asked about any resource.
            self._wait_for_session()
        return super().Configure(request, context)

    def Remediate(self, request: Any, _context: Any) -> Any:
        with self._lock:
            sizes = self._wait_for_session().calls.remediate(request)
            return self.remediate_response(request, sizes)

    def Analyze(self, request: Any, _context: Any) -> Any:
        with self._lock:
            session = self._wait_for_session()
            findings = session.analyze(request)
            if findings or request.type == STACK_TYPE:
                self._reporter.stack = stack_of(request.urn)
                report_error = self._reporter.add(findings)
                if report_error is not None:
                    self._report_error = report_error
            return self.analyze_response(findings + session.calls.judge.failed(self._report_error))

    def AnalyzeStack(self, request: Any, _context: Any) -> Any:
        with self._lock:
            session = self._wait_for_session()
            judge = session.calls.judge
            findings = session.conclude(request, cancelled=self._cancelled.is_set())
            report_error = self._reporter.add(
                findings, finished=not self._cancelled.is_set(), has_gaps=judge.rulings.has_gaps
            )
            return self.analyze_response(findings + judge.failed(report_error))

    def Cancel(self, request: Any, context: Any) -> Any:
        """Notes that the run is cancelled, so that its partial result is not taken as complete."""
        self._cancelled.set()
        return super().Cancel(request, context)

    def _begin_update_now(self, context: Any) -> None:
        """Previews the update if need be. Fails `Configure` if no later call could refuse."""
        session = self._wait_for_session()
        session.begin_update()
        findings = session.refusal_of_an_empty_program()
        if findings:
            self._reporter.add(findings)
            message = "\n\n".join(f"{finding.policy}: {finding.message}" for finding in findings)
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, message)

    def _start_session(self, config: Props) -> "Future[Session]":
        """Starts the session in the background, so that the program runs during the export."""
        executor = ThreadPoolExecutor(1)
        self._session = executor.submit(start_session, config, self._stack, self._cancelled)
        return self._session

    def _wait_for_session(self) -> Session:
        """Returns the session. Without a `Configure` call, it starts here with an empty config."""
        session = self._session
        if session is None:
            session = self._start_session({})
        return session.result()
