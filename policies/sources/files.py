"""JSON files that users hand over: states, plans and pack configs."""

import json
import re
import sys
from collections.abc import Callable
from itertools import islice
from os import PathLike
from typing import Any

from ..model.errors import GuardError
from ..model.values import Value

MOST_MEBIBYTES = 256
MOST_LEVELS = 200


def read(path: str | PathLike[str], hook: Callable[[dict[str, Any]], Value] | None = None) -> Value:
    """`-` is standard input. `json.loads` takes UTF-8, 16 and 32, with or without a mark."""
    name = "standard input" if path == "-" else f"{path}"
    data = _bytes(path, name)
    too_deep = GuardError(f"{name} is nested more than {MOST_LEVELS} levels deep.")
    try:
        document = json.loads(data, object_hook=hook)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise GuardError(f"{name} {_fault(error)}") from None
    except ValueError:
        raise GuardError(
            f"{name} is not JSON in UTF-8 or UTF-16. Is it compressed, or cut off?"
        ) from None
    if _is_too_deep(document):
        raise too_deep
    return document


def _bytes(path: str | PathLike[str], name: str) -> bytes:
    most = MOST_MEBIBYTES * 2**20
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            # In pieces, since one read reserves all that it may return.
            data = b"".join(islice(iter(lambda: file.read(2**20), b""), MOST_MEBIBYTES + 1))
    except OSError as error:
        raise GuardError(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > most:
        raise GuardError(f"{name} is larger than the limit of {MOST_MEBIBYTES} MiB.")
    return data


def _fault(error: json.JSONDecodeError) -> str:
    """Quotes nothing, as the file may hold secrets."""
    text, place = error.doc.strip(), f"line {error.lineno}, column {error.colno}"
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
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MOST_LEVELS):
        inner = (node.values() if isinstance(node, dict) else node for node in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(level)
