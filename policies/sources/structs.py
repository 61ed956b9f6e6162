"""Decodes and encodes protobuf Structs, one level at a time.

The protobuf runtime refuses a message nested more than 100 deep, which is 33 levels of JSON; a
CRD's schema can be that deep. So a message is read with its Structs left as bytes, until needed.
"""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2
from google.protobuf.descriptor import Descriptor

from ..model.values import UNKNOWN, Placeholder, Props, Value, mark_secret, plain_text
from . import wire


def shallow(message: Descriptor, left_as_bytes: Collection[str], *, maps: bool = True) -> Any:
    """Returns a class for `message` whose fields of the types in `left_as_bytes` are plain bytes.

    A nested message and a bytes field have the same encoding, so the class reads the same data.
    Without `maps`, a map is read as a list of key-value pairs, which is quicker to go through.
    """
    pool = descriptor_pool.DescriptorPool()
    _add_imports(pool, message.file)
    file = descriptor_pb2.FileDescriptorProto.FromString(message.file.serialized_pb)
    for message_type in file.message_type:
        for field in message_type.field:
            type_name = field.type_name.rpartition(".")[2]
            if type_name in left_as_bytes:
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")
        if not maps:
            for nested_type in message_type.nested_type:
                nested_type.options.map_entry = False
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(message.full_name))


def _add_imports(pool: Any, file: Any) -> None:
    for dependency in file.dependencies:
        _add_imports(pool, dependency)
        pool.AddSerializedFile(dependency.serialized_pb)


_Struct = shallow(struct_pb2.Struct.DESCRIPTOR, {"Struct", "ListValue"}, maps=False)
_List = shallow(struct_pb2.ListValue.DESCRIPTOR, {"Struct", "ListValue"})


def decode(data: bytes) -> Props:
    """Returns the properties in an encoded Struct, with secrets and unknowns marked."""
    return {pair.key: _decode_value(pair.value) for pair in _Struct.FromString(data).fields}


def _decode_value(message: Any) -> Value:
    match message.WhichOneof("kind"):
        case "string_value":
            text = message.string_value
            return UNKNOWN if text in wire.UNKNOWNS else text
        case "struct_value":
            props = decode(message.struct_value)
            if props.get(wire.SIGNATURE) == wire.SECRET:
                return mark_secret(props.get("value"))
            return props
        case "list_value":
            return [_decode_value(item) for item in _List.FromString(message.list_value).values]
        case "number_value":
            return message.number_value
        case "bool_value":
            return message.bool_value
        case _:
            return None


def encode(props: Props) -> bytes:
    """Returns `props` as an encoded Struct, with secrets as plain values.

    The Struct goes only to the provider plugin, which gets the same secrets from the engine.
    """
    struct = _Struct()
    for key, value in props.items():
        _encode_into(struct.fields.add(key=key).value, value)
    return bytes(struct.SerializeToString())


def _encode_into(message: Any, value: Value) -> None:
    match value:
        case Mapping():
            message.struct_value = encode(value)
        case list():
            items = _List()
            for item in value:
                _encode_into(items.values.add(), item)
            message.list_value = items.SerializeToString()
        case str():
            message.string_value = plain_text(value)
        case bool():
            message.bool_value = value
        case int() | float():
            message.number_value = value
        case Placeholder():
            message.string_value = wire.UNKNOWN_TEXT
        case _:
            message.null_value = struct_pb2.NULL_VALUE
