"""What the adapter relies on in the policy SDK and the protocol, private parts included."""

import grpc
import pytest
import yaml
from google.protobuf import empty_pb2, struct_pb2
from pulumi.runtime import rpc
from pulumi.runtime.proto import analyzer_pb2, analyzer_pb2_grpc

import policies
from policies.model.values import UNKNOWN, Secret, get
from policies.pack import protocol
from policies.pack import rpc as pack_rpc
from policies.pack.servicer import Servicer
from policies.rules.catalog import POLICIES
from policies.sources import structs, wire
from tools.workspace import ROOT


@pytest.fixture(scope="module")
def info():
    running, port = pack_rpc.start(Servicer())
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        yield analyzer_pb2_grpc.AnalyzerStub(channel).GetAnalyzerInfo(empty_pb2.Empty())
    running.stop(0)


def test_the_sdk_describes_every_policy_for_the_console(info):
    assert (info.name, info.supportsConfig) == ("k8s-guard", True)
    assert [p.name for p in info.policies] == [*POLICIES]
    for described in info.policies:
        policy = POLICIES[described.name]
        assert described.description == policy.description
        assert described.remediation_steps == policy.remediation
        assert analyzer_pb2.PolicySeverity.Name(described.severity).endswith(
            policy.severity.upper()
        )
        assert (described.policy_type == analyzer_pb2.POLICY_TYPE_STACK) == policy.on_stack


def test_the_pack_has_one_version(info):
    manifest = yaml.safe_load((ROOT / "PulumiPolicy.yaml").read_text())
    assert info.version == manifest["version"] == policies.__version__


def test_the_marks_are_the_sdks():
    assert (rpc._special_sig_key, rpc._special_secret_sig) == (wire.SIGNATURE, wire.SECRET)
    assert rpc.UNKNOWN == wire.UNKNOWN_TEXT


def test_a_request_keeps_its_marks():
    request = analyzer_pb2.AnalyzeRequest(urn="u", type="t")
    secret = {wire.SIGNATURE: wire.SECRET, "value": {"size": "10Gi"}}
    request.properties.update({"a": wire.UNKNOWN_TEXT, "b": [secret], "c": None, "d": 1})
    props = protocol.proposed(protocol.AnalyzeRequest.FromString(request.SerializeToString())).props
    assert props == {"a": UNKNOWN, "b": [{"size": "10Gi"}], "c": None, "d": 1}
    assert isinstance(props["b"][0]["size"], Secret)


def test_properties_may_nest_deeper_than_protobuf_allows():
    root = node = struct_pb2.Struct()
    for _ in range(60):
        node = node.get_or_create_struct("a")
    node["a"] = "bottom"
    assert get(structs.decode(root.SerializeToString()), *"a" * 61) == "bottom"
