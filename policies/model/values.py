"""Property values: JSON, plus secrets, and placeholders for what is unknown or still encrypted.

A secret map or list is kept as one whose leaves are secret. A secret leaf compares like its plain
value and formats as `[secret]`. So the forecast needs no special case, and an f-string cannot leak.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any

from .errors import EncryptedError

Value = Any
Props = Mapping[str, Value]
Path = tuple[str | int, ...]

HIDDEN = "[secret]"


class Placeholder(Enum):
    """Stands where the pack cannot see the value."""

    UNKNOWN = "not known until the update"
    ENCRYPTED = "encrypted in the state"


UNKNOWN = Placeholder.UNKNOWN
ENCRYPTED = Placeholder.ENCRYPTED


class Secret:
    """A scalar that never prints."""

    def __repr__(self) -> str:
        return HIDDEN

    __str__ = __repr__

    def __format__(self, spec: str) -> str:
        return HIDDEN


class SecretText(Secret, str):
    pass


class SecretNumber(Secret, float):
    pass


def map_leaves(value: Value, change: Callable[[Value], Value]) -> Value:
    """Returns a copy of `value` in which `change` has been applied to every scalar."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)


def mark_secret(value: Value) -> Value:
    """Returns `value` with every string and number in it marked as secret."""
    if isinstance(value, dict | list):
        return map_leaves(value, mark_secret)
    if isinstance(value, str):
        return SecretText(plain_text(value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return SecretNumber(value)
    return value


def plain_text(text: str) -> str:
    """Returns a string without its secret mark, for a parser or a hash. Never print it."""
    return str.__str__(text)


def get(value: Value, *path: str | int) -> Value:
    """Returns the value at `path`, None if it is absent, or a placeholder that is in the way."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        elif isinstance(value, Placeholder):
            return value
        else:
            return None
    return value


def get_decrypted(value: Value, *path: str | int) -> Value:
    """Returns the value at `path`. Raises if any of it is encrypted, as the verdict needs it."""
    found = get(value, *path)
    if has_encrypted(found):
        raise EncryptedError
    return found


def text_at(value: Value, *path: str | int) -> str:
    found = get(value, *path)
    return found if isinstance(found, str) else ""


def list_at(value: Value, *path: str | int) -> list[Value]:
    found = get(value, *path)
    return found if isinstance(found, list) else []


def map_at(value: Value, *path: str | int) -> Props:
    found = get(value, *path)
    return found if isinstance(found, dict) else {}


def leaves(value: Value) -> Iterator[Value]:
    """Yields every scalar in `value`, in no particular order."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
        else:
            yield item


def has_unknown(value: Value) -> bool:
    return any(leaf is UNKNOWN for leaf in leaves(value))


def has_encrypted(value: Value) -> bool:
    return any(leaf is ENCRYPTED for leaf in leaves(value))


def _children(value: Value) -> list[tuple[str | int, Value]]:
    """Returns the keys and items of a map, or the indexes and items of a list."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list):
        return list(enumerate(value))
    return []


def paths_to(value: Value, wanted: Placeholder | None, path: Path = ()) -> Iterator[Path]:
    """Yields the path of each place in `value` that has the placeholder `wanted`, or a null."""
    if value is wanted:
        yield path
    for key, item in _children(value):
        yield from paths_to(item, wanted, (*path, key))


def values_under(value: Value, keys: tuple[str, ...]) -> Iterator[Value]:
    """Yields each non-empty value that has one of `keys` for its key, at any depth."""
    for key, item in _children(value):
        if key in keys and item:
            yield item
        else:
            yield from values_under(item, keys)


def merge(base: Value, over: Value) -> Value:
    """Returns `over` laid on `base`. Two maps are merged, and any other value is replaced."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return {**base, **{key: merge(base.get(key), item) for key, item in over.items()}}


def put(value: Value, path: Path, new: Value) -> Value:
    """Returns a copy of `value` with `new` at `path`."""
    if not path:
        return new
    copy: Value = list(value) if isinstance(value, list) else dict(value or {})
    copy[path[0]] = put(get(value, path[0]), path[1:], new)
    return copy


def is_true(value: Value) -> bool:
    """True for `True` and for "true", since SDKs send a provider's booleans as strings."""
    return value is True or value == "true"


def format_value(value: Value) -> str:
    """Returns a value as a message quotes it. Secrets and the contents of maps are left out."""
    if value is UNKNOWN:
        return "[unknown]"
    if value is ENCRYPTED or isinstance(value, Secret):
        return HIDDEN
    if isinstance(value, list):
        return f"[{', '.join(format_value(item) for item in value)}]"
    if isinstance(value, dict):
        return "{...}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def copy_secret_marks(value: Value, source: Value) -> Value:
    """Returns `value`, marked as secret at each place where `source` has a secret."""
    if isinstance(value, dict) and isinstance(source, dict):
        return {key: copy_secret_marks(item, source.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(source, list) and len(value) == len(source):
        return [copy_secret_marks(item, its) for item, its in zip(value, source, strict=True)]
    is_secret = any(isinstance(leaf, Secret) or leaf is ENCRYPTED for leaf in leaves(source))
    return mark_secret(value) if is_secret else value


def mark_derived_secrets(value: Value, source: Value) -> Value:
    """Returns `value`, with each string marked as secret that contains a secret of `source`.

    An object from a cluster or a chart has no marks of its own. If `source` has a secret that is
    still encrypted, it could be anywhere, so everything is marked.
    """
    if has_encrypted(source):
        return mark_secret(value)
    secrets = {plain_text(leaf) for leaf in leaves(source) if isinstance(leaf, SecretText) and leaf}
    if not secrets:
        return value

    def marked(leaf: Value) -> Value:
        if isinstance(leaf, str) and any(secret in leaf for secret in secrets):
            return mark_secret(leaf)
        return leaf

    return map_leaves(value, marked)
