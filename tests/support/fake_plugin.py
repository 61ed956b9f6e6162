"""The real pack over a provider plugin that answers from a list of objects, and counts calls."""

import base64
import json
from pathlib import Path
from types import SimpleNamespace

from pulumi.runtime.proto.provider_pb2 import DiffResponse

from policies.assembly import build_judge
from policies.model.kinds import manifest_ref
from policies.model.run import Run
from policies.pack import protocol
from policies.pack.calls import Calls
from policies.sources import state, structs
from policies.sources.live import Live
from policies.sources.plugin import PluginError
from policies.sources.project import ProjectFile
from policies.verdict import config

from .builders import K8S, ROOT, Report, export


class FakePlugin:
    """Stands in for the methods of `Plugin` that read a cluster."""

    def __init__(self, scratch, entries):
        self.scratch = scratch
        self.objects = [entry["outputs"] for entry in entries]
        self.is_started = False
        # These hold the ID of each object that was read, and the kind and namespace of each list.
        self.single_reads = []
        self.reads_ahead = []
        self.lists = []
        self.fails_reads_ahead = False
        self.lists_to_fail = 0

    def read(self, type_token, object_id, *, inputs, outputs):
        self.single_reads.append(object_id)
        return self._find(inputs)

    def start_read(self, type_token, object_id, *, inputs):
        self.reads_ahead.append(object_id)
        found = self._find(inputs)

        def result():
            if self.fails_reads_ahead:
                raise PluginError("too many requests")
            return found

        return SimpleNamespace(result=result)

    def construct(self, type_token, inputs, *, is_optional):
        (wanted,) = inputs["values"]["kinds"]
        kind = wanted["kind"]
        namespace = inputs["values"]["namespace"]
        self.lists.append((kind, namespace))
        if self.lists_to_fail:
            self.lists_to_fail -= 1
            raise PluginError("forbidden")
        items = [
            item
            for item in self.objects
            if item["kind"] == kind and namespace in ("", manifest_ref(item).namespace)
        ]
        answer = json.dumps({"kind": f"{kind}List", "items": items})
        return [{"data": {"0": base64.b64encode(answer.encode()).decode()}}]

    def diff(self, *_, **__):
        """Reports every change as one that is made in place."""
        return DiffResponse(changes=DiffResponse.DIFF_SOME, diffs=["spec"])

    def _find(self, inputs):
        for item in self.objects:
            if manifest_ref(item) == manifest_ref(inputs):
                return item
        return None


class PackRun:
    """One preview or update of a stack, which a test takes through the engine's calls."""

    def __init__(self, scratch, deployed, *, preview=True):
        self.plugin = FakePlugin(scratch, deployed)
        parsed = config.parse({})
        cli = SimpleNamespace(project=ProjectFile(Path("/nowhere"), {}))
        live = Live(cli, None, parsed.settings.guarded_kinds, reads=True)
        live._start = self._start_plugin
        deployed_state = state.from_document(export(deployed))
        self._calls = Calls(build_judge(parsed, Run({}, preview=preview), live, deployed_state))
        self._declared = []
        self._findings = []
        self.declare([ROOT, K8S])

    def _start_plugin(self, _provider_config):
        self.plugin.is_started = True
        return self.plugin

    def declare(self, entries):
        """Sends `Analyze` for each entry."""
        for entry in entries:
            request = protocol.AnalyzeRequest(
                urn=entry["urn"],
                type=entry["type"],
                properties=structs.encode(entry.get("inputs", {})),
            )
            if "provider" in entry:
                request.provider.urn = K8S["urn"]
                request.provider.type = K8S["type"]
                request.provider.properties = structs.encode(K8S["inputs"])
            self._findings += self._calls.analyze(request)
            self._declared.append(entry)

    def finish(self):
        """Sends `AnalyzeStack`, and returns the findings of the whole run."""
        request = protocol.AnalyzeStackRequest()
        for entry in self._declared:
            outputs = structs.encode(entry.get("outputs", {}))
            request.resources.add(urn=entry["urn"], type=entry["type"], properties=outputs)
        results = self._calls.results(request)
        return Report(self._findings + self._calls.judge.result(results))
