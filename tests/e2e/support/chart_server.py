"""Charts served from loopback: as a repository and an OCI registry, with a password or without."""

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
_CLAIM = "templates/claim.yaml"
USER, PASSWORD = "reader", "canary-repository-password"
LOGIN = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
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


def chart_files(version, claim_if=None, **metadata):
    files = {str(f.relative_to(SOURCE)): f.read_text() for f in SOURCE.rglob("*.yaml")}
    metadata = {"apiVersion": "v2", "name": NAME, "version": version} | metadata
    if claim_if:
        files[_CLAIM] = "{{- if " + claim_if + " }}\n" + files[_CLAIM] + "{{- end }}\n"
    return files | {"Chart.yaml": json.dumps(metadata)}


def _with_subchart(version):
    dependency = {"name": "inner", "version": "1.0.0", "alias": "db", "condition": "db.enabled"}
    inner = {
        f"charts/inner/{file}": text for file, text in chart_files("1.0.0", name="inner").items()
    }
    del inner["charts/inner/templates/settings.yaml"]
    files = chart_files(version, dependencies=[dependency])
    del files[_CLAIM]
    return files | inner


def _with_a_list(version):
    files = chart_files(version)
    wrapped = '{{- define "claim" }}\n' + files[_CLAIM] + "{{- end }}\n"
    wrapped += 'apiVersion: v1\nkind: List\nitems:\n- {{ include "claim" . | nindent 2 }}\n'
    return files | {_CLAIM: wrapped}


VERSIONS = {
    "1.0.0": chart_files("1.0.0"),
    "1.1.0": chart_files("1.1.0"),
    "1.2.0": chart_files("1.2.0") | {"crds/shelves.yaml": json.dumps(_SHARED_CRD)},
    "1.4.0": chart_files(
        "1.4.0", 'semverCompare ">=1.30" .Capabilities.KubeVersion.Version', kubeVersion=">=1.30"
    ),
    "1.5.0": chart_files("1.5.0", '.Capabilities.APIVersions.Has "storage.k8s.io/v1/StorageClass"'),
    "1.6.0": _with_subchart("1.6.0"),
    "1.7.0": _with_a_list("1.7.0"),
    # The claim's template gives it another name from here on.
    "2.0.0": chart_files("2.0.0"),
}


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
        registry, path = self.server.registry, self.path.replace("/private", "", 1)
        registry.requests.append(self.path)
        if registry.is_down:
            self.send_error(503)
            return b""
        refused = path != self.path and self.headers["Authorization"] != f"Basic {LOGIN}"
        content = b"" if refused else registry.pages.get(path, b"")
        self.send_response(401 if refused else 200 if content else 404)
        if refused:
            self.send_header("WWW-Authenticate", 'Basic realm="charts"')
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


class ChartServer:
    def __init__(self, folder, versions=VERSIONS):
        self.folder = folder
        self.pages = _pages(versions)
        self.requests = []
        self.is_down = False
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
