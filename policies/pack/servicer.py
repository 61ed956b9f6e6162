"""Answers the engine that has started the pack, and keeps the report file up to date."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ..model.kinds import STACK_TYPE
from ..model.urn import stack_of
from ..verdict import config
from . import protocol
from .declaration import DeclaredPack
from .opening import open_session, what_comes_next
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
        self._unwritten = self._reporter.add([])

    def ConfigureStack(self, request: Any, context: Any) -> Any:
        self._stack = protocol.stack(request)
        return super().ConfigureStack(request, context)

    def Configure(self, request: Any, context: Any) -> Any:
        """Starts to read the state. This is the last call before a refresh and the program."""
        refreshes, is_inline = what_comes_next()
        self._open(config.parse(protocol.config_document(request.policyConfig)))
        if is_inline and not self._stack.preview:
            # Now, as not every SDK can run two copies of a program at once in one process. Other
            # updates wait for `Analyze`, where the engine tells the pack of the first Ctrl-C.
            self._ready().begin_update()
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
                self._unwritten = self._reporter.add(findings) or self._unwritten
            return self.analyze_response(findings + session.calls.judge.failed(self._unwritten))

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
        """An engine that is stopped still sends a result, of the resources that it has reached."""
        self._cancelled.set()
        return super().Cancel(request, context)

    def _open(self, parsed: config.Config) -> "Future[Session]":
        opener = ThreadPoolExecutor(1)
        self._session = opener.submit(open_session, parsed, self._stack, self._cancelled)
        return self._session

    def _ready(self) -> Session:
        return (self._session or self._open(config.parse({}))).result()
