"""Pulumi property paths, as in `ignoreChanges`: `spec.ports[0]`, `labels["a.b"]`, `spec.*`."""

import re
from collections.abc import Iterable

from .values import Path

_PART = re.compile(r'\["((?:\\"|[^"])*)"\]|\[(\d+)\]|\[(\*)\]|([^.\[]+)')


def parse(text: str) -> Path:
    parts: list[str | int] = []
    for match in _PART.finditer(text):
        quoted, index, star, plain = match.groups()
        if quoted is not None:
            parts.append(quoted.replace('\\"', '"'))
        else:
            parts.append(int(index) if index else star or plain)
    return tuple(parts)


def spell(path: Path) -> str:
    text = ""
    for part in path:
        if isinstance(part, int):
            text += f"[{part}]"
        elif not part or re.search(r'[."\[\]]', part):
            escaped = part.replace('"', '\\"')
            text += f'["{escaped}"]'
        else:
            text += f".{part}" if text else part
    return text


def contains(outer: Path, inner: Path) -> bool:
    """Whether `inner` is `outer` or lies below it."""
    return len(outer) <= len(inner) and all(
        a in (b, "*") for a, b in zip(outer, inner, strict=False)
    )


def covered(path: Path, patterns: Iterable[str]) -> bool:
    return any(contains(outer, path) for outer in map(parse, patterns) if outer)


def overlaps(pattern: str, path: Path) -> bool:
    return covered(path, [pattern]) or contains(path, parse(pattern))
