"""A stand-in for the Kubernetes provider plugin, for the demo and the quick tests.

It keeps objects as files in a folder, and compares them as the test harness does.
It proves nothing about Kubernetes: `make e2e` does that.
"""

import json
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import grpc
from google.protobuf import empty_pb2
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from policies.model import paths
from policies.model.kinds import PROVIDER_TYPE
from policies.model.resources import Deployed
from policies.model.urn import type_of
from policies.sources import structs
from policies.testing.diffs import Imitation

Object = dict[str, Any]
_IMITATION = Imitation(Path(), os.environ, "it is a stand-in")


def _id(manifest: Object) -> str:
    metadata = manifest["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


class StandIn(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def _file(self, urn: str, object_id: str) -> Path:
        kind = urn.split("::")[2].rpartition(":")[2]
        return self._folder / quote(f"{kind}/{object_id}", safe="")

    def _apply(self, urn: str, inputs: Any, *, preview: bool) -> Object:
        manifest = MessageToDict(inputs)
        file = self._file(urn, _id(manifest))
        if preview and not file.exists():
            return manifest
        uid = json.loads(file.read_text())["metadata"]["uid"] if file.exists() else uuid.uuid4()
        manifest["metadata"]["uid"] = str(uid)
        if manifest["kind"] == "PersistentVolumeClaim":
            requests = manifest["spec"]["resources"]["requests"]
            manifest["status"] = {"phase": "Bound", "capacity": requests}
        if not preview:
            file.write_text(json.dumps(manifest))
        return manifest

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version="4.25.0")

    def Configure(self, request: Any, context: Any) -> Any:
        return provider_pb2.ConfigureResponse(supportsPreview=True)

    def CheckConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    def Check(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request: Any, context: Any) -> Any:
        olds, inputs, news = (
            structs.decode(side.SerializeToString())
            for side in (request.olds, request.old_inputs, request.news)
        )
        token, on = type_of(request.urn), f"urn:pulumi:a::b::{PROVIDER_TYPE}::this::id"
        old = Deployed(request.urn, token, request.id, True, inputs, olds, on)
        diff = _IMITATION.diff({}, old, news, tuple(request.ignoreChanges)).value
        response = provider_pb2.DiffResponse
        return response(
            changes=response.DIFF_SOME if diff.changed else response.DIFF_NONE,
            diffs=map(paths.spell, diff.changed),
            replaces=map(paths.spell, diff.replaces),
            deleteBeforeReplace=diff.delete_first,
        )

    DiffConfig = Diff

    def Create(self, request: Any, context: Any) -> Any:
        # As from provider 4.29, the preview of a create only echoes its inputs.
        manifest = MessageToDict(request.properties)
        if not request.preview:
            manifest = self._apply(request.urn, request.properties, preview=False)
        response = provider_pb2.CreateResponse(id="" if request.preview else _id(manifest))
        response.properties.update(manifest)
        return response

    def Update(self, request: Any, context: Any) -> Any:
        response = provider_pb2.UpdateResponse()
        response.properties.update(self._apply(request.urn, request.news, preview=request.preview))
        return response

    def Read(self, request: Any, context: Any) -> Any:
        response = provider_pb2.ReadResponse()
        if (file := self._file(request.urn, request.id)).exists():
            response.id = request.id
            response.properties.update(json.loads(file.read_text()))
            response.inputs.CopyFrom(request.inputs)
        return response

    def Delete(self, request: Any, context: Any) -> Any:
        self._file(request.urn, request.id).unlink(missing_ok=True)
        return empty_pb2.Empty()

    def Cancel(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    def Handshake(self, request: Any, context: Any) -> Any:
        return provider_pb2.ProviderHandshakeResponse()


def serve(folder: str) -> None:
    server = grpc.server(ThreadPoolExecutor(4))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(StandIn(Path(folder)), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    try:
        server.wait_for_termination()
    except KeyboardInterrupt:
        server.stop(0)
