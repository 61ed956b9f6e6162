"""Reads YAML with libyaml, from which the parser of Pulumi, kubectl and Helm was ported."""

import re
from collections.abc import Iterator

import yaml

from ..model.values import Value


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
