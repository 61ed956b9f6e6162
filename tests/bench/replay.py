"""Measures the pack's process alone, on the requests and exports of a recorded preview."""

import json
import pickle
import subprocess
import sys

import grpc

from tools.workspace import ROOT

from .programs import COPY_MARK, SHOP_SIZE
from .target import Target
from .usage import median_usage, usage_of

# This code runs before the pack. It appends pickled pairs to the file that RECORDING names: the
# name and the bytes of each request, and a name in _EXPORTS and the output of each export.
RECORDER = """
import pickle
from policies.pack.servicer import Servicer
from policies.sources.cli import Cli

log = open(os.environ["RECORDING"], "ab", buffering=0)
call_cli = Cli.call

def record_export(self, words):
    output = call_cli(self, words)
    name = "decrypted.json" if "--show-secrets" in words else "encrypted.json"
    log.write(pickle.dumps((name, output)))
    return output

def recording(name, method):
    def record_request(self, request, context):
        response = method(self, request, context)
        log.write(pickle.dumps((name, request.SerializeToString())))
        return response
    return record_request

Cli.call = record_export
for name in ("ConfigureStack", "Configure", "Remediate", "Analyze", "AnalyzeStack"):
    setattr(Servicer, name, recording(name, getattr(Servicer, name)))
"""
_EXPORTS = ("encrypted.json", "decrypted.json")
# This program is the real pack, with the files in a folder in place of the CLI's exports.
_PLAYER = """
import pathlib, psutil, pulumi, sys
from policies.pack.server import serve
from policies.sources import cli, flags

folder = pathlib.Path(sys.argv[1])

def read_export(self, words):
    name = "decrypted.json" if "--show-secrets" in words else "encrypted.json"
    return (folder / name).read_bytes()

cli.Cli.call = read_export
cli.find = lambda: cli.Cli(psutil.Process(), "", folder, flags.parse(["preview"], {}))
serve()
"""


def large_stack(stacks, rounds):
    print("The pack's own process, on a recorded preview of unchanged resources")
    recording = _record_preview(stacks.shop())
    small = _measure(recording, stacks.folder, copies=1, rounds=rounds)
    large = _measure(recording, stacks.folder, copies=10, rounds=rounds)
    return [
        Target("CPU for 4,200 resources", large.cpu_seconds, 11 * small.cpu_seconds, "s"),
        Target("Memory for 4,200 resources", large.peak_megabytes, 200, "MB"),
    ]


def _record_preview(stack):
    """Returns the pairs that `RECORDER` writes in a preview."""
    file = stack.workspace.root / "recording"
    stack.pack = stack.workspace.pack_after(RECORDER)
    outcome = stack.run(0, "preview", env={"RECORDING": str(file)})
    assert outcome.code == 0, outcome.output
    recording = []
    with file.open("rb") as log:
        while log.peek(1):
            recording.append(pickle.load(log))
    return recording


def _measure(recording, folder, *, copies, rounds):
    """Replays a recording with `copies` of each resource, and returns the median usage."""
    requests = []
    for name, data in recording:
        if name in _EXPORTS:
            (folder / name).write_text(_join_exports(_copies_of(data, copies)))
        elif name == "AnalyzeStack":
            # Joining protobuf messages joins their repeated fields.
            requests.append((name, b"".join(_copies_of(data, copies))))
        else:
            requests += [(name, copy) for copy in _copies_of(data, copies)]
    usage = median_usage([_replay(requests, folder) for _ in range(rounds)])
    state_megabytes = (folder / "encrypted.json").stat().st_size / 1e6
    print(f"  {SHOP_SIZE * copies:6,} resources, {state_megabytes:.0f} MB of state: {usage}")
    return usage


def _copies_of(data, count):
    """Returns copies with other names. Data without the mark, such as the provider's, has one."""
    if COPY_MARK.encode() not in data:
        return [data]
    marks = [f"{COPY_MARK[:-1]}{number}" for number in range(count)]
    return [data.replace(COPY_MARK.encode(), mark.encode()) for mark in marks]


def _join_exports(exports):
    """Returns one export with the entries of all, and each URN once."""
    documents = [json.loads(export) for export in exports]
    entries = {}
    for document in documents:
        for entry in document["deployment"]["resources"]:
            entries[entry["urn"]] = entry
    documents[0]["deployment"]["resources"] = list(entries.values())
    return json.dumps(documents[0], indent=4)


def _replay(requests, folder):
    """Starts the pack, sends it the requests, and returns what its process has used."""
    command = [sys.executable, "-u", "-c", _PLAYER, folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as pack:
        try:
            address = f"127.0.0.1:{int(pack.stdout.readline())}"
            with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
                for name, data in requests:
                    response = channel.unary_unary(f"/pulumirpc.Analyzer/{name}")(data)
                    assert response == b"", f"the pack has a finding in {name}: {response}"
            return usage_of(pack.pid)
        finally:
            pack.kill()
