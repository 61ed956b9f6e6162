"""Property values: JSON, plus marks for what is unknown, secret or still encrypted.

A secret is pushed down to its leaves. They compare like the plain value and format as `[secret]`,
so the forecast needs no special case and an f-string cannot leak one.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any

from .errors import SealedError

Value = Any
Props = Mapping[str, Value]
Path = tuple[str | int, ...]

HIDDEN = "[secret]"


class Mark(Enum):
    UNKNOWN = "not known until the update"
    SEALED = "encrypted in the state"


UNKNOWN = Mark.UNKNOWN
SEALED = Mark.SEALED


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
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    return [map_leaves(v, change) for v in value] if isinstance(value, list) else change(value)


def conceal(value: Value) -> Value:
    """Mark every string and number in `value` as secret."""
    if isinstance(value, dict | list):
        return map_leaves(value, conceal)
    if isinstance(value, str):
        return SecretText(reveal(value))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return SecretNumber(value) if is_number else value


def reveal(text: str) -> str:
    """The plain string, for a parser or a hash. Never for a message."""
    return str.__str__(text)


def get(value: Value, *path: str | int) -> Value:
    """The value at `path`: None if absent, or the mark that stands in its way."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return value if isinstance(value, Mark) else None
    return value


def need(value: Value, *path: str | int) -> Value:
    """Like `get`, for a value without which there is no verdict."""
    found = get(value, *path)
    if holds(found, SEALED):
        raise SealedError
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
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
        else:
            yield item


def holds(value: Value, mark: Mark) -> bool:
    return any(leaf is mark for leaf in leaves(value))


def places(value: Value, mark: Mark | None, path: Path = ()) -> Iterator[Path]:
    if value is mark:
        yield path
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, mark, (*path, key))


def under(value: Value, keys: tuple[str, ...]) -> Iterator[Value]:
    """What stands under any of `keys`, at any depth."""
    children = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value) if isinstance(value, list) else children:
        yield from [item] if key in keys and item else under(item, keys)


def merge(base: Value, over: Value) -> Value:
    """`over` laid on `base`: maps merge, anything else replaces."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return {**base, **{key: merge(base.get(key), item) for key, item in over.items()}}


def put(value: Value, path: Path, new: Value) -> Value:
    """A copy of `value` with `new` at `path`."""
    if not path:
        return new
    copy: Value = list(value) if isinstance(value, list) else dict(value or {})
    copy[path[0]] = put(get(value, path[0]), path[1:], new)
    return copy


def is_true(value: Value) -> bool:
    """SDKs send a provider's booleans as strings."""
    return value is True or value == "true"


def show(value: Value) -> str:
    """A scalar or a list of scalars, as a message quotes it."""
    if isinstance(value, Secret | Mark):
        return "[unknown]" if value is UNKNOWN else HIDDEN
    if isinstance(value, list):
        return f"[{', '.join(show(item) for item in value)}]"
    if isinstance(value, dict):
        return "{...}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def conceal_like(value: Value, source: Value) -> Value:
    """Mark what stands where `source` has a secret."""
    if isinstance(value, dict) and isinstance(source, dict):
        return {key: conceal_like(item, source.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(source, list) and len(value) == len(source):
        return [*map(conceal_like, value, source)]
    is_secret = any(isinstance(leaf, Secret) or leaf is SEALED for leaf in leaves(source))
    return conceal(value) if is_secret else value


def conceal_derived(value: Value, source: Value) -> Value:
    """Objects from a cluster or a chart have no marks. Mark what holds a secret of `source`."""
    found = [*leaves(source)]
    if any(leaf is SEALED for leaf in found):
        return conceal(value)
    secrets = {reveal(leaf) for leaf in found if isinstance(leaf, SecretText) and leaf}

    def marked(item: Value) -> Value:
        return conceal(item) if isinstance(item, str) and any(s in item for s in secrets) else item

    return map_leaves(value, marked) if secrets else value
