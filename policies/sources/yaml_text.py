"""Reads YAML with libyaml, from which the parser of Pulumi, kubectl and Helm was ported."""

import json
import re
from collections.abc import Iterator

import yaml

from ..model.values import Props, Value, plain_text


class _Loader(yaml.CSafeLoader):
    """Reads a date, a bare `=` and a scalar with an unknown tag as text, as those tools do."""


for _tag in ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value", None):
    _Loader.add_constructor(_tag, lambda _, node: node.value)


def load_all(data: bytes) -> Iterator[Value]:
    """Yields each document. Raises `yaml.YAMLError` at the first one that is malformed."""
    # Go's parser takes a comment that is indented with tabs, and libyaml does not.
    return yaml.load_all(re.sub(rb"(?m)^\t+(?=#)", b"", data), _Loader)


def load_first(data: bytes) -> Value:
    """Returns the first document, or None. Pulumi and kubectl ignore what follows a `---`."""
    return next(load_all(data), None)


def load_map(text: str) -> Props | None:
    """Returns the map in a text's first document. None if it is malformed, or is no map."""
    try:
        document = load_first(plain_text(text).encode()) or {}
    except (yaml.YAMLError, ValueError):
        return None
    # This turns a key such as a port number into text, as Helm does.
    return json.loads(json.dumps(document, default=str)) if isinstance(document, dict) else None
