"""Protobuf Structs, decoded and encoded a level at a time.

The protobuf runtime refuses a message nested more than 100 deep, which is 33 levels of JSON; a
CRD's schema gets there. So messages are read with their Structs left as bytes until someone asks.
"""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2
from google.protobuf.descriptor import Descriptor

from ..model.values import UNKNOWN, Mark, Props, Value, conceal, reveal
from . import wire


def shallow(message: Descriptor, unread: Collection[str], *, maps: bool = True) -> Any:
    """A class for `message` in which each field of a type named in `unread` is plain bytes.

    Without `maps`, a map is a list of its entries, which is quicker to go through.
    """
    pool = descriptor_pool.DescriptorPool()
    _add_imports(pool, message.file)
    file = descriptor_pb2.FileDescriptorProto.FromString(message.file.serialized_pb)
    for field in (field for owner in file.message_type for field in owner.field):
        if field.type_name.rpartition(".")[2] in unread:
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    for nested in (nested for owner in file.message_type for nested in owner.nested_type):
        nested.options.map_entry &= maps
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(message.full_name))


def _add_imports(pool: Any, file: Any) -> None:
    for dependency in file.dependencies:
        _add_imports(pool, dependency)
        pool.AddSerializedFile(dependency.serialized_pb)


_Struct = shallow(struct_pb2.Struct.DESCRIPTOR, {"Struct", "ListValue"}, maps=False)
_List = shallow(struct_pb2.ListValue.DESCRIPTOR, {"Struct", "ListValue"})


def decode(data: bytes) -> Props:
    return {entry.key: _value(entry.value) for entry in _Struct.FromString(data).fields}


def _value(value: Any) -> Value:
    match kind := value.WhichOneof("kind"):
        case "string_value":
            return UNKNOWN if (text := value.string_value) in wire.UNKNOWNS else text
        case "struct_value":
            found = decode(value.struct_value)
            is_secret = found.get(wire.SIGNATURE) == wire.SECRET
            return conceal(found.get("value")) if is_secret else found
        case "list_value":
            return [_value(item) for item in _List.FromString(value.list_value).values]
        case _:
            return getattr(value, kind) if kind in ("number_value", "bool_value") else None


def encode(props: Props) -> bytes:
    """With secrets in the clear: it goes to a plugin that has them from the engine anyway."""
    struct = _Struct()
    for key, value in props.items():
        _fill(struct.fields.add(key=key).value, value)
    return bytes(struct.SerializeToString())


def _fill(message: Any, value: Value) -> None:
    match value:
        case Mapping():
            message.struct_value = encode(value)
        case list():
            items = _List()
            for item in value:
                _fill(items.values.add(), item)
            message.list_value = items.SerializeToString()
        case str():
            message.string_value = reveal(value)
        case bool():
            message.bool_value = value
        case int() | float():
            message.number_value = value
        case Mark():
            message.string_value = wire.UNKNOWN_TEXT
        case _:
            message.null_value = struct_pb2.NULL_VALUE
