"""The pack alone, over gRPC, on the requests and the exports of a recorded preview."""

import json
import pickle
import subprocess
import sys
from dataclasses import dataclass

import grpc
import psutil

from tools.workspace import ROOT

from .programs import MARK

_CALLS = ("ConfigureStack", "Configure", "Remediate", "Analyze", "AnalyzeStack")
# Runs before the pack in the preview that is recorded.
RECORDER = f"""
import pickle
from policies.pack.servicer import Servicer
from policies.sources.cli import Cli
log = open(os.environ["RECORDING"], "wb", buffering=0)

def recorded(name, method):
    def call(self, request, *context):
        answer = method(self, request, *context)
        data = answer if name == "call" else request.SerializeToString()
        log.write(pickle.dumps(("--show-secrets" in request if name == "call" else name, data)))
        return answer
    return call

Cli.call = recorded("call", Cli.call)
for name in {_CALLS}:
    setattr(Servicer, name, recorded(name, getattr(Servicer, name)))
"""
# The real pack, with files in place of the CLI.
PLAYER = """
import pathlib, psutil, pulumi, sys
from policies.pack.server import serve
from policies.sources import cli, flags
folder = pathlib.Path(sys.argv[1])
cli.Cli.call = lambda _, words: (folder / f"{'--show-secrets' in words}.json").read_bytes()
cli.find = lambda: cli.Cli(psutil.Process(), "", folder, flags.parse(["preview"], {}))
serve()
"""
EMPTY_PACK = """
from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy
nothing = ResourceValidationPolicy("nothing", "Checks nothing.", lambda args, report: None)
PolicyPack("empty", [nothing], EnforcementLevel.MANDATORY)
"""
# It imports `pulumi`, as the launcher of every Python pack does.
DECODES_NOTHING = """
import concurrent.futures, grpc, pulumi
class Silence(grpc.GenericRpcHandler):
    def service(self, _):
        return grpc.unary_unary_rpc_method_handler(lambda *_: b"")
options = [("grpc.max_receive_message_length", -1)]
server = grpc.server(concurrent.futures.ThreadPoolExecutor(4), [Silence()], options=options)
print(server.add_insecure_port("127.0.0.1:0"), flush=True)
server.start()
server.wait_for_termination()
"""


@dataclass(frozen=True)
class Cost:
    start_seconds: float
    work_seconds: float
    peak_megabytes: float
    export_megabytes: float

    @property
    def seconds(self):
        return self.start_seconds + self.work_seconds


def _load(file):
    with file.open("rb") as log:
        while log.peek(1):
            yield pickle.load(log)


def _copies(data, count):
    return [data.replace(MARK.encode(), f"{MARK[:-1]}{n}".encode()) for n in range(count)]


def _multiplied_export(data, count):
    documents = [json.loads(copy) for copy in _copies(data, count)]
    entries = {r["urn"]: r for d in documents for r in d["deployment"]["resources"]}
    documents[0]["deployment"]["resources"] = [*entries.values()]
    return json.dumps(documents[0], indent=4).encode()


def prepared(recording, folder, count):
    """The requests, with every resource `count` times. The exports go into `folder`."""
    requests = []
    for name, data in _load(recording):
        if isinstance(name, bool):
            (folder / f"{name}.json").write_bytes(_multiplied_export(data, count))
        elif name == "AnalyzeStack":
            # Messages that are joined add up their repeated fields.
            requests.append((name, b"".join(_copies(data, count))))
        else:
            requests += [(name, copy) for copy in dict.fromkeys(_copies(data, count))]
    return requests


def replay(program, requests, folder):
    with subprocess.Popen(
        [sys.executable, "-u", "-c", program, folder], cwd=ROOT, stdout=subprocess.PIPE
    ) as pack:
        try:
            address, process = f"127.0.0.1:{int(pack.stdout.readline())}", psutil.Process(pack.pid)
            started = sum(process.cpu_times()[:2])
            with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
                for name, data in requests:
                    answer = channel.unary_unary(f"/pulumirpc.Analyzer/{name}")(data)
                    assert answer == b"" or program == EMPTY_PACK, name
            worked = sum(process.cpu_times()[:2]) - started
            peak = _peak_megabytes(pack.pid)
        finally:
            pack.kill()
    return Cost(started, worked, peak, (folder / "False.json").stat().st_size / 1e6)


def _peak_megabytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return (
            next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6
        )
