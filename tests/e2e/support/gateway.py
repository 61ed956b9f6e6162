"""A gateway on loopback in front of an API server. It fails the requests that it is told to."""

import contextlib
import socket
import struct
import threading
import urllib.error
from collections import Counter
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RESET = "reset"


@dataclass(frozen=True)
class Fault:
    # The request's path, and which of the requests for that path it is, from 1.
    request: tuple
    # An HTTP status, or RESET.
    answer: object
    # True if every later request fails too.
    lasts: bool = False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        gateway = self.server.gateway
        answer = gateway.fault_for(self.path)
        if answer == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif answer:
            self._send(answer, "text/plain", self.responses[answer][0].encode())
        else:
            self._send(*gateway.forward(self.path, self.headers.get("Accept", "*/*")))

    def _send(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Gateway:
    """Forwards only GET requests, since the pack never writes to a cluster."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.gateway = self
        self.begin(None)

    def begin(self, fault):
        """Forgets the requests so far, and waits for the one that `fault` names."""
        self.requests = []
        self.has_failed = False
        self._counts = Counter()
        self._fault = fault

    @property
    def kubeconfig(self):
        server = f"http://127.0.0.1:{self._server.server_port}"
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": {"server": server}}],
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        }

    def fault_for(self, path):
        path = path.partition("?")[0]
        with self._lock:
            self._counts[path] += 1
            self.requests.append((path, self._counts[path]))
            fault = self._fault
            if fault and (fault.request == self.requests[-1] or (fault.lasts and self.has_failed)):
                self.has_failed = True
                return fault.answer
            return None

    def forward(self, path, accept):
        try:
            response = self._cluster.open("GET", path, accept=accept)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers["Content-Type"], response.read()


@contextlib.contextmanager
def in_front_of(cluster):
    gateway = Gateway(cluster)
    threading.Thread(target=gateway._server.serve_forever, daemon=True).start()
    try:
        yield gateway
    finally:
        gateway._server.shutdown()
        gateway._server.server_close()
