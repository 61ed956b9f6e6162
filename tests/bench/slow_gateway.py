"""A gateway on loopback that makes a test cluster seem far away, by delaying each request."""

import contextlib
import http.client
import queue
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class SlowGateway(ThreadingHTTPServer):
    # With the default of 5, parallel requests would lose a second each to a repeated handshake.
    request_queue_size = 256

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delay_seconds = 0.0
        self._cluster = cluster
        self._tls = ssl.create_default_context(cafile=cluster.cert)
        self._idle = queue.SimpleQueue()

    @property
    def kubeconfig(self):
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "a",
            "clusters": [
                {"name": "a", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}
            ],
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        }

    @contextlib.contextmanager
    def forward(self, method, path, headers, body):
        """Sends a request to the cluster as its administrator, and yields the response."""
        headers = {**headers, "Authorization": f"Bearer {self._cluster.tokens['admin']}"}
        connection = self._take_connection()
        try:
            connection.request(method, path, body, headers)
            with connection.getresponse() as response:
                yield response
        except BaseException:
            connection.close()
            raise
        self._idle.put(connection)

    def _take_connection(self):
        """Returns an idle connection if there is one, since a TLS handshake would add CPU time."""
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            address = urlsplit(self._cluster.server).netloc
            return http.client.HTTPSConnection(address, context=self._tls)


class _Handler(BaseHTTPRequestHandler):
    def _relay(self):
        time.sleep(self.server.delay_seconds)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {
            name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers
        }
        forwarding = self.server.forward(self.command, self.path, headers, body)
        # A client ends a watch by hanging up.
        with contextlib.suppress(OSError, http.client.IncompleteRead), forwarding as response:
            self.send_response(response.status)
            self.send_header("Content-Type", response.headers["Content-Type"])
            self.end_headers()
            while chunk := response.read1():
                self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _relay

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def in_front_of(cluster):
    with SlowGateway(cluster) as gateway:
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
