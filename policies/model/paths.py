"""Pulumi property paths, as in `ignoreChanges`: `spec.ports[0]`, `labels["a.b"]`, `spec.*`."""

import re
from collections.abc import Iterable

from .values import Path

_PART = re.compile(r'\["((?:\\"|[^"])*)"\]|\[(\d+)\]|\[(\*)\]|([^.\[]+)')


def parse(text: str) -> Path:
    """Returns the keys and indexes of a path: `a.b[0]` gives `("a", "b", 0)`."""
    parts: list[str | int] = []
    for match in _PART.finditer(text):
        quoted, index, star, plain = match.groups()
        if quoted is not None:
            parts.append(quoted.replace('\\"', '"'))
        elif index:
            parts.append(int(index))
        else:
            parts.append(star or plain)
    return tuple(parts)


def format_path(path: Path) -> str:
    """Returns a path as Pulumi writes it. This is the reverse of `parse`."""
    text = ""
    for part in path:
        if isinstance(part, int):
            text += f"[{part}]"
        elif not part or re.search(r'[."\[\]]', part):
            escaped = part.replace('"', '\\"')
            text += f'["{escaped}"]'
        elif text:
            text += f".{part}"
        else:
            text = part
    return text


def contains(outer: Path, inner: Path) -> bool:
    """True if `inner` is `outer` or lies below it. A `*` in `outer` matches any key."""
    if len(outer) > len(inner):
        return False
    return all(wanted in (key, "*") for wanted, key in zip(outer, inner, strict=False))


def covered(path: Path, patterns: Iterable[str]) -> bool:
    """True if one of the patterns names the path, or a path above it."""
    for pattern in patterns:
        outer = parse(pattern)
        if outer and contains(outer, path):
            return True
    return False


def overlaps(pattern: str, path: Path) -> bool:
    """True if the pattern names the path, or a path above or below it."""
    return covered(path, [pattern]) or contains(path, parse(pattern))
