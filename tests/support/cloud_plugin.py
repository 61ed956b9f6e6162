"""A stand-in for the provider plugin of any cloud. It keeps each resource as a file.

As a provider that is bridged from Terraform does, it deletes first where the name is fixed.
"""

import json
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import empty_pb2
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import rpc
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from tools.workspace import ROOT

# A change to one of these inputs replaces a resource. Any other is made in place.
REPLACING_INPUTS = ("roleArn", "nodeSize", "zone", "engine")
PACKAGES = ("aws", "digitalocean")


class Cloud(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, folder):
        self._folder = Path(folder)

    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo(version="1.0.0")

    def Configure(self, request, context):
        return provider_pb2.ConfigureResponse(supportsPreview=True, acceptSecrets=True)

    def Check(self, request, context):
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request, context):
        old, new = MessageToDict(request.olds), MessageToDict(request.news)
        changed = [key for key in new if old.get(key) != new[key]]
        response = provider_pb2.DiffResponse
        return response(
            changes=response.DIFF_SOME if changed else response.DIFF_NONE,
            diffs=changed,
            replaces=[key for key in changed if key in REPLACING_INPUTS],
            deleteBeforeReplace="name" in new,
        )

    def Create(self, request, context):
        outputs = MessageToDict(request.properties) | {"arn": rpc.UNKNOWN, "unset": None}
        response = provider_pb2.CreateResponse()
        if not request.preview:
            response.id = outputs.get("name") or f"id-{uuid.uuid4().hex[:8]}"
            outputs["arn"] = f"arn:{response.id}"
            # The UUID tells a resource from one that is created again under its name.
            (self._folder / response.id).write_text(json.dumps([request.urn, str(uuid.uuid4())]))
        response.properties.update(outputs)
        return response

    def Update(self, request, context):
        response = provider_pb2.UpdateResponse()
        response.properties.update(MessageToDict(request.olds) | MessageToDict(request.news))
        return response

    def Delete(self, request, context):
        (self._folder / request.id).unlink()
        return empty_pb2.Empty()

    def Cancel(self, request, context):
        return empty_pb2.Empty()


def serve(folder):
    serve_provider(Cloud(folder))


def serve_provider(provider):
    server = grpc.server(ThreadPoolExecutor(4))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(provider, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    try:
        server.wait_for_termination()
    except KeyboardInterrupt:
        server.stop(0)


def install(workspace):
    """Adds the plugin to a project, once for each package. Returns the folder of its resources."""
    resources = workspace.root / "cloud"
    resources.mkdir()
    project = json.loads((workspace.project / "Pulumi.yaml").read_text())
    providers = project.get("plugins", {}).get("providers", [])
    for package in PACKAGES:
        plugin = workspace.root / "bin" / f"pulumi-resource-{package}"
        plugin.write_text(
            f"#!{sys.executable}\nimport sys\nsys.path.append({str(ROOT)!r})\n"
            f"from tests.support.cloud_plugin import serve\nserve({str(resources)!r})\n"
        )
        plugin.chmod(0o755)
        providers.append({"name": package, "path": str(plugin.parent)})
    workspace.configure_project(plugins={"providers": providers})
    return resources
