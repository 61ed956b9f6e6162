"""Reads the JSON files that users hand over: states, plans and pack configs."""

import json
import re
import sys
from collections.abc import Callable
from os import PathLike
from typing import Any

from ..model.errors import GuardError
from ..model.values import Value

MOST_MEBIBYTES = 256
MOST_LEVELS = 200
_MEBIBYTE = 2**20


def read(path: str | PathLike[str], hook: Callable[[dict[str, Any]], Value] | None = None) -> Value:
    """Returns the JSON in a file, or in standard input for `-`. `hook` is an `object_hook`.

    The file may be in UTF-8, UTF-16 or UTF-32, with or without a byte order mark.
    """
    name = "standard input" if path == "-" else f"{path}"
    data = _read_bytes(path, name)
    too_deep = GuardError(f"{name} is nested more than {MOST_LEVELS} levels deep.")
    try:
        document = json.loads(data, object_hook=hook)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise GuardError(f"{name} {_describe_error(error)}") from None
    except ValueError:
        raise GuardError(
            f"{name} is not JSON in UTF-8 or UTF-16. Is it compressed, or cut off?"
        ) from None
    if _is_too_deep(document):
        raise too_deep
    return document


def _read_bytes(path: str | PathLike[str], name: str) -> bytes:
    is_stdin = path == "-"
    limit = MOST_MEBIBYTES * _MEBIBYTE
    pieces = []
    try:
        with open(sys.stdin.fileno() if is_stdin else path, "rb", closefd=not is_stdin) as file:
            # One large read would reserve memory for all that it may return.
            for _ in range(MOST_MEBIBYTES + 1):
                piece = file.read(_MEBIBYTE)
                if not piece:
                    break
                pieces.append(piece)
    except OSError as error:
        raise GuardError(f"{name} cannot be read: {error.strerror}.") from None
    data = b"".join(pieces)
    if len(data) > limit:
        raise GuardError(f"{name} is larger than the limit of {MOST_MEBIBYTES} MiB.")
    return data


def _describe_error(error: json.JSONDecodeError) -> str:
    """Returns what is wrong with a file. It quotes nothing, as the file may hold secrets."""
    text = error.doc.strip()
    place = f"line {error.lineno}, column {error.colno}"
    if not text:
        return "is empty. Did the command that writes it fail?"
    if not text.startswith("{"):
        return "does not start with JSON. Is it YAML or plain output, or was a log saved with it?"
    if error.msg == "Extra data":
        return f"has more after its JSON, at {place}. Was other output saved with it?"
    # At most part of a word such as `false`, or of an escape, is left where the text stops.
    rest = error.doc[error.pos :].strip()
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w\\.+-]{0,6}", rest):
        return f"is cut off, at {place}."
    return f"is not valid JSON, at {place}."


def _is_too_deep(document: Value) -> bool:
    """True if objects and lists are nested more than `MOST_LEVELS` deep."""
    containers = _containers_among([document])
    for _ in range(MOST_LEVELS):
        children: list[Value] = []
        for container in containers:
            children.extend(container.values() if isinstance(container, dict) else container)
        containers = _containers_among(children)
    return bool(containers)


def _containers_among(values: list[Value]) -> list[Value]:
    return [value for value in values if isinstance(value, dict | list)]
