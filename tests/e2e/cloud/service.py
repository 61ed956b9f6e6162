"""A stand-in for Pulumi Cloud's HTTP API: what the CLI calls to publish, enable and update.

It follows the CLI's client, and knows nothing else about the real service.
"""

import base64
import contextlib
import gzip
import json
import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ORGANIZATION, TOKEN = "acme", "pul-stand-in"
NO_ANSWER = "no answer"
_STACK = r"/api/stacks/acme/[^/]+/([^/]+)"
_UPDATE = rf"{_STACK}/(?:update|preview)/[^/]+"
_PACKS = "/api/orgs/acme/policypacks"
_ROUTES = []


def route(method, pattern):
    def register(function):
        _ROUTES.append((method, re.compile(pattern), function))
        return function

    return register


class Service:
    def __init__(self):
        self.stacks, self.packs, self.archives, self.groups = {}, {}, {}, {}
        self.exceptions = {}
        self.violations = []
        # What the CLI has started, in order, and the stacks that have an update running.
        self.started = []
        self._updating = set()
        # What `pulumi stack export` has asked for, as apart from the update's own calls.
        self.export_calls = []
        self.export_fault = None
        self._plaintexts = {}
        self._stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, path, headers, body):
        """A status and a body."""
        credentials = (f"token {TOKEN}", "update-token lease")
        if path.startswith("/api/") and headers["Authorization"] not in credentials:
            return 401, {"code": 401, "message": "Unauthorized"}
        if "stack-export" in headers["User-Agent"]:
            self.export_calls.append(path.rpartition("/")[2])
            if path.endswith("/export") and self.export_fault:
                return self._fail()
        for verb, pattern, function in _ROUTES:
            if verb == method and (match := pattern.fullmatch(path)):
                try:
                    return 200, function(self, body, *match.groups()) or {}
                except KeyError:
                    break
        return 404, {"code": 404, "message": f"Not found: {path}"}

    def _fail(self):
        if self.export_fault == NO_ANSWER:
            self._stopping.wait(300)
            return 504, {}
        return self.export_fault, {"code": self.export_fault, "message": "The stand-in says no"}

    @route("GET", "/api/user")
    def _user(self, _):
        return {"githubLogin": "dev", "organizations": [{"githubLogin": ORGANIZATION}]}

    @route("GET", "/api/user/organizations/default")
    def _default_organization(self, _):
        return {"gitHubLogin": ORGANIZATION}

    @route("GET", "/api/capabilities")
    @route("POST", f"{_STACK}/decrypt/log-(?:batch-)?decryption")
    @route("POST", f"{_PACKS}/k8s-guard/versions/[^/]+/complete")
    def _acknowledge(self, *_):
        return {}

    @route("POST", "/api/stacks/acme/[^/]+")
    def _create_stack(self, body):
        self.stacks[body["stackName"]] = {"version": 3, "deployment": {}}

    @route("GET", _STACK)
    def _stack(self, _, name):
        self.stacks[name]
        return {"orgName": ORGANIZATION, "projectName": "shop", "stackName": name, "tags": {}}

    @route("GET", f"{_STACK}/export")
    def _export(self, _, name):
        """During an update too, this is the last checkpoint that the update has sent."""
        return self.stacks[name]

    @route("PATCH", f"{_UPDATE}/checkpoint")
    def _checkpoint(self, body, name):
        self.stacks[name] = body

    @route("POST", f"{_STACK}/encrypt")
    def _encrypt(self, body, _):
        ciphertext = base64.b64encode(secrets.token_bytes(12)).decode()
        self._plaintexts[ciphertext] = body["plaintext"]
        return {"ciphertext": ciphertext}

    @route("POST", f"{_STACK}/decrypt")
    def _decrypt(self, body, _):
        return {"plaintext": self._plaintexts[body["ciphertext"]]}

    @route("POST", f"{_STACK}/batch-decrypt")
    def _decrypt_all(self, body, _):
        return {"plaintexts": {text: self._plaintexts[text] for text in body["ciphertexts"]}}

    @route("POST", f"{_STACK}/(update|preview)")
    def _create_update(self, _, name, kind):
        self.started.append(f"{kind} beside an update" if name in self._updating else kind)
        if kind == "update":
            self._updating.add(name)
        required = [
            {
                "name": "k8s-guard",
                "version": 1,
                "versionTag": enabled["versionTag"],
                "packLocation": f"{self.url}/archives/{enabled['versionTag']}",
                "config": enabled.get("config"),
                "exceptions": self.exceptions,
            }
            for enabled in self.groups.values()
        ]
        return {"updateID": f"{kind}-{secrets.token_hex(4)}", "requiredPolicies": required}

    @route("POST", f"{_STACK}/(?:update|preview)/(update|preview)-[^/]+/complete")
    def _complete(self, _, name, kind):
        if kind == "update":
            self._updating.discard(name)

    @route("POST", _UPDATE)
    def _start_update(self, *_):
        return {"version": 1, "token": "lease"}

    @route("POST", f"{_UPDATE}/renew_lease")
    def _renew(self, *_):
        return {"token": "lease"}

    @route("POST", f"{_UPDATE}/events/batch")
    def _events(self, body, _):
        self.violations += [e["policyEvent"] for e in body["events"] if "policyEvent" in e]

    @route("GET", f"{_STACK}/updates")
    def _history(self, *_):
        """Automation API reads the last entry after an update."""
        return {"updates": [{"kind": "update", "result": "succeeded", "version": 1}]}

    @route("POST", _PACKS)
    def _publish(self, body):
        self.packs[body["versionTag"]] = body
        return {"version": 1, "uploadURI": f"{self.url}/archives/{body['versionTag']}"}

    @route("GET", f"{_PACKS}/k8s-guard/versions/([^/]+)")
    def _pack(self, _, version):
        return self.packs[version]

    @route("PUT", "/archives/(.+)")
    def _upload(self, body, version):
        self.archives[version] = body

    @route("GET", "/archives/(.+)")
    def _download(self, _, version):
        return self.archives[version]

    @route("GET", f"{_PACKS}/k8s-guard/versions/([^/]+)/schema")
    def _schema(self, _, version):
        policies = self.packs[version]["policies"]
        return {"configSchema": {policy["name"]: policy["configSchema"] for policy in policies}}

    @route("GET", "/api/orgs/acme/policygroups/(.+)")
    def _group(self, _, group):
        applied = [self.groups[group]] if group in self.groups else []
        return {"name": group, "appliedPolicyPacks": applied}

    @route("PATCH", "/api/orgs/acme/policygroups/(.+)")
    def _change_group(self, body, group):
        if body.get("addPolicyPack"):
            self.groups[group] = body["addPolicyPack"]
        else:
            del self.groups[group]


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        if body and self.command != "PUT":
            body = json.loads(body)
        path = self.path.partition("?")[0]
        status, answer = self.server.service.answer(self.command, path, self.headers, body)
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = serve

    def log_message(self, *_):
        pass
