"""A stand-in for the Kubernetes provider plugin, for the demo and the quick tests.

It keeps objects as files in a folder, and compares them as the test harness does.
It proves nothing about Kubernetes: `make e2e` does that.
"""

import base64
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
from pulumi.runtime.proto import (
    plugin_pb2,
    provider_pb2,
    provider_pb2_grpc,
    resource_pb2,
    resource_pb2_grpc,
)

from policies.model import paths
from policies.model.kinds import PROVIDER_TYPE
from policies.model.resources import Entry
from policies.model.urn import type_of
from policies.model.values import Props
from policies.sources import structs
from policies.testing.diffs import Imitation

Manifest = dict[str, Any]
_IMITATION = Imitation(Path(), os.environ, reason="it is a stand-in")
# The comparison needs to know only that an entry's provider is a Kubernetes provider.
_ANY_PROVIDER = f"urn:pulumi:a::b::{PROVIDER_TYPE}::this::id"


def _object_id(manifest: Manifest) -> str:
    metadata = manifest["metadata"]
    if metadata.get("namespace"):
        return f"{metadata['namespace']}/{metadata['name']}"
    return str(metadata["name"])


def _decode(struct: Any) -> Props:
    return structs.decode(struct.SerializeToString())


class StandIn(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def _file(self, urn: str, object_id: str) -> Path:
        """Returns the file that stores an object. It is named after the object's kind and ID."""
        kind = type_of(urn).rpartition(":")[2]
        return self._folder / quote(f"{kind}/{object_id}", safe="")

    def _apply(self, urn: str, inputs: Any, *, preview: bool) -> Manifest:
        """Returns the object as an API server would. Except in a preview, it is also stored."""
        manifest = MessageToDict(inputs)
        file = self._file(urn, _object_id(manifest))
        if file.exists():
            stored = json.loads(file.read_text())
            manifest["metadata"]["uid"] = stored["metadata"]["uid"]
        elif preview:
            return manifest
        else:
            manifest["metadata"]["uid"] = str(uuid.uuid4())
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
        old = Entry(
            urn=request.urn,
            type=type_of(request.urn),
            id=request.id,
            inputs=_decode(request.old_inputs),
            outputs=_decode(request.olds),
            provider=_ANY_PROVIDER,
        )
        diff = _IMITATION.diff({}, old, _decode(request.news), tuple(request.ignoreChanges)).value
        changes = provider_pb2.DiffResponse.DIFF_NONE
        if diff.changed:
            changes = provider_pb2.DiffResponse.DIFF_SOME
        return provider_pb2.DiffResponse(
            changes=changes,
            diffs=[paths.format_path(path) for path in diff.changed],
            replaces=[paths.format_path(path) for path in diff.replaces],
            deleteBeforeReplace=diff.delete_first,
        )

    DiffConfig = Diff

    def Create(self, request: Any, context: Any) -> Any:
        response = provider_pb2.CreateResponse()
        if request.preview:
            # The preview of a create only echoes its inputs, as the real provider's does from 4.29.
            manifest = MessageToDict(request.properties)
        else:
            manifest = self._apply(request.urn, request.properties, preview=False)
            response.id = _object_id(manifest)
        response.properties.update(manifest)
        return response

    def Update(self, request: Any, context: Any) -> Any:
        response = provider_pb2.UpdateResponse()
        response.properties.update(self._apply(request.urn, request.news, preview=request.preview))
        return response

    def Read(self, request: Any, context: Any) -> Any:
        response = provider_pb2.ReadResponse()
        file = self._file(request.urn, request.id)
        if file.exists():
            response.id = request.id
            response.properties.update(json.loads(file.read_text()))
            response.inputs.CopyFrom(request.inputs)
        return response

    def Construct(self, request: Any, context: Any) -> Any:
        """Renders the one chart that it knows: the pack's own, which lists objects by kind."""
        values = MessageToDict(request.inputs)["values"]
        stored = [json.loads(file.read_text()) for file in self._folder.iterdir()]
        in_namespace = [
            manifest
            for manifest in stored
            if values["namespace"] in ("", manifest["metadata"].get("namespace"))
        ]
        lists = {}
        for index, wanted in enumerate(values["kinds"]):
            items = [manifest for manifest in in_namespace if manifest["kind"] == wanted["kind"]]
            listed = {"kind": f"{wanted['kind']}List", "items": items}
            lists[f"{index}"] = base64.b64encode(json.dumps(listed).encode()).decode()
        child = resource_pb2.RegisterResourceRequest(custom=True)
        child.object.update({"data": lists})
        options = [("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(request.monitorEndpoint, options) as channel:
            resource_pb2_grpc.ResourceMonitorStub(channel).RegisterResource(child)
        return provider_pb2.ConstructResponse()

    def Delete(self, request: Any, context: Any) -> Any:
        self._file(request.urn, request.id).unlink(missing_ok=True)
        return empty_pb2.Empty()

    def Cancel(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    def Handshake(self, request: Any, context: Any) -> Any:
        return provider_pb2.ProviderHandshakeResponse()


def serve(folder: str) -> None:
    """Runs the plugin. Like any Pulumi plugin, it first prints its port for the engine."""
    server = grpc.server(ThreadPoolExecutor(4))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(StandIn(Path(folder)), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    try:
        server.wait_for_termination()
    except KeyboardInterrupt:
        server.stop(0)
