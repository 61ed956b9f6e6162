"""Charts served from loopback: as a repository, as one with a password, and as an OCI registry."""

import base64
import hashlib
import io
import json
import ssl
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .cluster import self_signed

SOURCE = Path(__file__).parent / "charts" / "store"
NAME = "small-store"
USER, PASSWORD = "reader", "canary-repository-password"
_SHARED_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "shelves.store.example.com"},
    "spec": {
        "group": "store.example.com",
        "scope": "Namespaced",
        "names": {"plural": "shelves", "kind": "Shelf"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            }
        ],
    },
}


def chart_files(version):
    """1.1.0 is harmless and 2.0.0 renames the claim. 1.2.0 has `crds/`, 1.3.0 uses `lookup`."""
    files = {str(f.relative_to(SOURCE)): f.read_text() for f in SOURCE.rglob("*.yaml")}
    files["Chart.yaml"] = json.dumps({"apiVersion": "v2", "name": NAME, "version": version})
    if version == "1.2.0":
        files["crds/shelves.yaml"] = json.dumps(_SHARED_CRD)
    if version == "1.3.0":
        guard = '{{- if not (lookup "v1" "Secret" .Release.Namespace "external-storage") }}\n'
        files["templates/claim.yaml"] = guard + files["templates/claim.yaml"] + "{{- end }}\n"
    return files


VERSIONS = {v: chart_files(v) for v in ("1.0.0", "1.1.0", "1.2.0", "1.3.0", "2.0.0")}


def package(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{NAME}/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def _pages(versions):
    pages, entries = {}, []

    def blob(content, media_type):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        pages[f"/v2/{NAME}/blobs/{digest}"] = content
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    for version, files in versions.items():
        archive = pages[f"/{NAME}-{version}.tgz"] = package(files)
        entries.append({**json.loads(files["Chart.yaml"]), "urls": [f"{NAME}-{version}.tgz"]})
        manifest = {
            "schemaVersion": 2,
            "config": blob(
                files["Chart.yaml"].encode(), "application/vnd.cncf.helm.config.v1+json"
            ),
            "layers": [blob(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")],
        }
        content = json.dumps(manifest).encode()
        for reference in (version, f"sha256:{hashlib.sha256(content).hexdigest()}"):
            pages[f"/v2/{NAME}/manifests/{reference}"] = content
    pages["/index.yaml"] = json.dumps({"apiVersion": "v1", "entries": {NAME: entries}}).encode()
    pages[f"/v2/{NAME}/tags/list"] = json.dumps({"name": NAME, "tags": [*versions]}).encode()
    return pages | {"/v2/": b"{}"}


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        registry, path = self.server.registry, self.path.removeprefix("/private")
        registry.requests.append(self.path)
        expected = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        refused = path != self.path and self.headers["Authorization"] != expected
        content = b"" if refused else registry.pages.get(path, b"")
        self.send_response(401 if refused else 200 if content else 404)
        if "/manifests/" in path:
            self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
            self.send_header(
                "Docker-Content-Digest", f"sha256:{hashlib.sha256(content).hexdigest()}"
            )
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class Registry:
    def __init__(self, folder, versions=VERSIONS):
        self.folder = folder
        self.pages = _pages(versions)
        self.requests = []
        self.cert, key = self_signed(folder)
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, key)
        self._servers[1].socket = context.wrap_socket(self._servers[1].socket, server_side=True)
        for version, files in versions.items():
            for name, text in files.items():
                (folder / version / NAME / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / version / NAME / name).write_text(text)
        for server in self._servers:
            server.registry = self
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def describe(self):
        plain, secure = (f"127.0.0.1:{server.server_port}" for server in self._servers)
        return {
            "url": f"http://{plain}",
            "oci": f"oci://{secure}/{NAME}",
            "folder": str(self.folder),
        }

    def stop(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()
