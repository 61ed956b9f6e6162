"""A stand-in for the plugin of the package `random`. Any change replaces a resource, as there."""

import secrets
import sys

from google.protobuf import empty_pb2
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import rpc
from pulumi.runtime.proto import provider_pb2

from tools.workspace import ROOT

from .cloud_plugin import Cloud, serve_provider


class Random(Cloud):
    def Diff(self, request, context):
        response = super().Diff(request, context)
        response.replaces.extend(response.diffs)
        return response

    def Create(self, request, context):
        secret = {rpc._special_sig_key: rpc._special_secret_sig, "value": secrets.token_hex(8)}
        result = rpc.UNKNOWN if request.preview else secret
        response = provider_pb2.CreateResponse(id="" if request.preview else "none")
        response.properties.update(MessageToDict(request.properties) | {"result": result})
        return response

    def Delete(self, request, context):
        return empty_pb2.Empty()


def serve():
    serve_provider(Random(folder=""))


def install(workspace):
    code = "from tests.support.random_plugin import serve; serve()"
    workspace.script(
        "pulumi-resource-random", f"PYTHONPATH={ROOT} exec {sys.executable} -c '{code}'"
    )
