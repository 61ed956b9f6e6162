"""The analyzer protocol's messages, to and from the model."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from google.protobuf import json_format, struct_pb2
from pulumi.runtime.proto import analyzer_pb2

from ..model.causes import Smaller
from ..model.resources import Proposed
from ..model.values import Props, Secret, Value, conceal, map_at, reveal
from ..sources import structs, wire
from ..sources.export import StackName

AnalyzeRequest = structs.shallow(analyzer_pb2.AnalyzeRequest.DESCRIPTOR, {"Struct"})
AnalyzeStackRequest = structs.shallow(analyzer_pb2.AnalyzeStackRequest.DESCRIPTOR, {"Struct"})


def _lazy(message: Any, whole: bytes = b"", **more: Any) -> Proposed:
    data = message.properties

    def load() -> Props:
        props = structs.decode(data)
        return map_at(_restored(props, structs.decode(whole))) if whole else props

    return Proposed(message.urn, message.type, load, **more)


@lru_cache
def _provider(urn: str, type_token: str, data: bytes) -> Proposed:
    """Each of its resources comes with a copy."""
    return Proposed(urn, type_token, partial(structs.decode, data))


def _restored(value: Value, whole: Value) -> Value:
    if isinstance(value, dict) and isinstance(whole, dict):
        left_out = {key: item for key, item in whole.items() if key.startswith("__")}
        return left_out | {key: _restored(item, whole.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(whole, list) and len(value) == len(whole):
        return [*map(_restored, value, whole)]
    return value


def proposed(request: Any, remediated: Any = None) -> Proposed:
    """`Analyze` leaves out every key that starts with `__`. The `Remediate` before it has them."""
    options, earlier = request.options, remediated or request
    on = earlier.provider
    has_more = remediated is not None and b"__" in remediated.properties
    return _lazy(
        request,
        earlier.properties if has_more else b"",
        provider=_provider(on.urn, on.type, on.properties) if on.urn else None,
        aliases=tuple(options.aliases),
        ignore_changes=tuple(options.ignoreChanges),
        delete_before_replace=(
            options.deleteBeforeReplace if options.deleteBeforeReplaceDefined else None
        ),
        protect=options.protect,
    )


def outcome(resource: Any) -> Proposed:
    return _lazy(
        resource,
        aliases=tuple(resource.options.aliases),
        dependencies=tuple(resource.dependencies),
        property_dependencies={k: tuple(v.urns) for k, v in resource.propertyDependencies.items()},
    )


@dataclass(frozen=True)
class Announced:
    """What the CLI says of the stack: by a call if it is recent, else in the environment."""

    name: StackName
    preview: bool
    config: Mapping[str, str] = field(repr=False)
    by_call: bool = False


def stack_from_environment() -> Announced:
    env = os.environ
    name = StackName(*(env.get(f"PULUMI_{p}", "") for p in ("ORGANIZATION", "PROJECT", "STACK")))
    config = json.loads(env.get("PULUMI_CONFIG") or "{}")
    return Announced(name, env.get("PULUMI_DRY_RUN") == "true", config)


def stack(request: Any) -> Announced:
    name = StackName(request.organization, request.project, request.stack)
    secret = frozenset(request.config_secret_keys)
    config = {key: conceal(text) if key in secret else text for key, text in request.config.items()}
    return Announced(name, request.dry_run, config, by_call=True)


def config_document(configs: Mapping[str, Any]) -> Props:
    """Back in the form of a `--policy-pack-config` file."""
    return {
        name: json_format.MessageToDict(config.properties)
        | {"enforcementLevel": analyzer_pb2.EnforcementLevel.Name(config.enforcementLevel).lower()}
        for name, config in configs.items()
    }


def with_sizes(properties: bytes, sizes: list[Smaller]) -> struct_pb2.Struct:
    """The engine's own message with only those sizes changed, so that every mark stays."""
    root = struct_pb2.Value(struct_value=struct_pb2.Struct.FromString(properties))
    for size in sizes:
        node, secret = _inside_secret(root)
        for key in size.path:
            children: Any = node.list_value.values or node.struct_value.fields
            node, wrapped = _inside_secret(children[key])
            secret = secret or wrapped
        text = reveal(size.old) if isinstance(size.old, str) else str(int(size.old))
        if isinstance(size.old, Secret) and not secret:
            node.struct_value.update({wire.SIGNATURE: wire.SECRET, "value": text})
        else:
            node.string_value = text
    return root.struct_value


def _inside_secret(node: struct_pb2.Value) -> tuple[struct_pb2.Value, bool]:
    wrapped = node.HasField("struct_value") and wire.SIGNATURE in node.struct_value.fields
    return (node.struct_value.fields["value"], True) if wrapped else (node, False)
