"""Converts the messages of Pulumi's analyzer protocol to and from the model."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from google.protobuf import json_format, struct_pb2
from pulumi.runtime.proto import analyzer_pb2

from ..model.causes import SizeReduced
from ..model.resources import Proposed
from ..model.values import Props, Secret, Value, map_at, mark_secret, plain_text
from ..sources import structs, wire
from ..sources.export import StackName

# In these requests a resource's properties stay bytes, which are decoded on first use.
AnalyzeRequest = structs.shallow(analyzer_pb2.AnalyzeRequest.DESCRIPTOR, {"Struct"})
AnalyzeStackRequest = structs.shallow(analyzer_pb2.AnalyzeStackRequest.DESCRIPTOR, {"Struct"})


def proposed(request: Any, remediate_request: Any = None) -> Proposed:
    """Returns the resource of an `Analyze` or `Remediate` request.

    `Analyze` leaves out every key that starts with `__`, such as a ConfigMap's `__init__.py` and a
    provider's `envVarMappings`. Those keys are taken from `remediate_request`, the call that comes
    just before. Pulumi: `SkipInternalKeys` in `Analyze` and `Remediate` in analyzer_plugin.go.
    """
    provider = request.provider
    load = partial(structs.decode, request.properties)
    if remediate_request is not None:
        provider = remediate_request.provider
        if b"__" in remediate_request.properties:
            load = partial(_decode_both, request.properties, remediate_request.properties)

    options = request.options
    delete_before_replace = None
    if options.deleteBeforeReplaceDefined:
        delete_before_replace = options.deleteBeforeReplace
    return Proposed(
        urn=request.urn,
        type=request.type,
        load=load,
        provider=_provider(provider.urn, provider.type, provider.properties),
        aliases=tuple(options.aliases),
        ignore_changes=tuple(options.ignoreChanges),
        delete_before_replace=delete_before_replace,
        protect=options.protect,
    )


@lru_cache
def _provider(urn: str, type_token: str, properties: bytes) -> Proposed | None:
    """Returns a resource's provider. It is cached, since each of its resources brings a copy."""
    if not urn:
        return None
    return Proposed(urn, type_token, load=partial(structs.decode, properties))


def _decode_both(analyzed: bytes, remediated: bytes) -> Props:
    return map_at(_with_internal_keys(structs.decode(analyzed), structs.decode(remediated)))


def _with_internal_keys(value: Value, complete: Value) -> Value:
    """Returns `value` with the keys of `complete` that start with `__` put back, at any depth."""
    if isinstance(value, dict) and isinstance(complete, dict):
        restored = {key: item for key, item in complete.items() if key.startswith("__")}
        for key, item in value.items():
            restored[key] = _with_internal_keys(item, complete.get(key))
        return restored
    if isinstance(value, list) and isinstance(complete, list) and len(value) == len(complete):
        return list(map(_with_internal_keys, value, complete))
    return value


def outcome(resource: Any) -> Proposed:
    """Returns one resource of an `AnalyzeStack` request. Its properties are its outputs."""
    return Proposed(
        urn=resource.urn,
        type=resource.type,
        load=partial(structs.decode, resource.properties),
        aliases=tuple(resource.options.aliases),
        dependencies=tuple(resource.dependencies),
        property_dependencies={
            name: tuple(dependencies.urns)
            for name, dependencies in resource.propertyDependencies.items()
        },
    )


@dataclass(frozen=True)
class StackInfo:
    """What the CLI tells the pack about the stack."""

    name: StackName
    preview: bool
    config: Mapping[str, str] = field(repr=False)
    # A recent CLI makes a `ConfigureStack` call. An old CLI only sets environment variables.
    is_from_call: bool = False


def stack_from_environment() -> StackInfo:
    """Returns the stack as the environment gives it, with no mark on secret config values."""
    env = os.environ
    name = StackName(
        organization=env.get("PULUMI_ORGANIZATION", ""),
        project=env.get("PULUMI_PROJECT", ""),
        stack=env.get("PULUMI_STACK", ""),
    )
    config = json.loads(env.get("PULUMI_CONFIG") or "{}")
    return StackInfo(name, preview=env.get("PULUMI_DRY_RUN") == "true", config=config)


def stack_from_call(request: Any) -> StackInfo:
    """Returns the stack of a `ConfigureStack` request."""
    name = StackName(request.organization, request.project, request.stack)
    secret_keys = frozenset(request.config_secret_keys)
    config = {
        key: mark_secret(text) if key in secret_keys else text
        for key, text in request.config.items()
    }
    return StackInfo(name, preview=request.dry_run, config=config, is_from_call=True)


def config_document(policy_configs: Mapping[str, Any]) -> Props:
    """Returns the config of a `Configure` request, in the form of a `--policy-pack-config` file."""
    document = {}
    for policy_name, config in policy_configs.items():
        level = analyzer_pb2.EnforcementLevel.Name(config.enforcementLevel).lower()
        properties = json_format.MessageToDict(config.properties)
        document[policy_name] = properties | {"enforcementLevel": level}
    return document


def with_sizes(properties: bytes, sizes: list[SizeReduced]) -> struct_pb2.Struct:
    """Returns a resource's properties with each of `sizes` put back to its old value.

    This edits the engine's own message, so that the marks on secrets and unknowns stay as they are.
    """
    root = struct_pb2.Value(struct_value=struct_pb2.Struct.FromString(properties))
    for size in sizes:
        _restore_size(root, size)
    return root.struct_value


def _restore_size(root: struct_pb2.Value, size: SizeReduced) -> None:
    """Writes the old size into `root`. A size that was a secret stays one."""
    is_inside_secret = _is_secret(root)
    node = _unwrapped(root)
    for key in size.path:
        child = _child(node, key)
        if _is_secret(child):
            is_inside_secret = True
        node = _unwrapped(child)

    text = plain_text(size.old) if isinstance(size.old, str) else str(int(size.old))
    if isinstance(size.old, Secret) and not is_inside_secret:
        node.struct_value.update({wire.SIGNATURE: wire.SECRET, "value": text})
    else:
        node.string_value = text


def _child(node: struct_pb2.Value, key: str | int) -> struct_pb2.Value:
    if isinstance(key, int):
        return node.list_value.values[key]
    return node.struct_value.fields[key]


def _is_secret(node: struct_pb2.Value) -> bool:
    return node.HasField("struct_value") and wire.SIGNATURE in node.struct_value.fields


def _unwrapped(node: struct_pb2.Value) -> struct_pb2.Value:
    """Returns the value inside a secret, or `node` itself if it is not a secret."""
    if _is_secret(node):
        return node.struct_value.fields["value"]
    return node
