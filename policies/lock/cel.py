"""The table's settings as CEL. No expression fails on an object that lacks a field."""

import json
from collections.abc import Iterable

from ..forecast.objects.specs import ANY, Setting
from ..model import paths
from ..model.values import Path, Value

OLD, NEW = "variables.old", "variables.new"


def literal(value: Value) -> str:
    """JSON's escapes are all CEL's too."""
    return json.dumps(value, ensure_ascii=False)


def text(template: str, *expressions: str) -> str:
    """A string, with an expression in place of each `{}`."""
    words = [literal(part) if part else "" for part in template.split("{}")]
    parts = (part for pair in zip(words, (*expressions, ""), strict=True) for part in pair)
    return " + ".join(filter(None, parts))


def _optional(root: str, path: Path) -> str:
    return root + "".join(f"[?{literal(key)}]" for key in path)


def field(root: str, pattern: str, default: Value) -> str:
    return f"{_optional(root, paths.parse(pattern))}.orValue({literal(default)})"


def has(root: str, pattern: str) -> str:
    return f"{_optional(root, paths.parse(pattern))}.hasValue()"


def all_of(tests: Iterable[str]) -> str:
    found = [test for test in tests if test != "true"]
    return "false" if "false" in found else _joined(" && ", found) or "true"


def any_of(tests: Iterable[str]) -> str:
    found = [test for test in tests if test != "false"]
    return "true" if "true" in found else _joined(" || ", found) or "false"


def _joined(operator: str, tests: list[str]) -> str:
    return f"({operator.join(tests)})" if len(tests) > 1 else "".join(tests)


def _is_among(root: str, path: Path, values: tuple[Value, ...]) -> str:
    place = _optional(root, path)
    if ANY in values:
        return f"{place}.hasValue()"
    if path[-1] == "finalizers":
        return any_of(f"{literal(value)} in {place}.orValue([])" for value in values)
    return any_of(f"dyn({place}.orValue(null)) == {literal(value)}" for value in values)


def _decided(setting: Setting, root: str, path: Path, otherwise: str) -> str:
    on, off = (_is_among(root, path, values) for values in (setting.on, setting.off))
    return any_of([on, all_of(["true" if off == "false" else f"!({off})", otherwise])])


def is_on(setting: Setting, root: str = OLD) -> str:
    """As `Setting.find` has it. Only the first of its places may have a list on the way."""
    test = literal(setting.default)
    for path in map(paths.parse, reversed(setting.at)):
        split = next((i for i, key in enumerate(path) if f"{key}".startswith("{")), None)
        if split is None:
            test = _decided(setting, root, path, test)
        else:
            items = f"{_optional(root, path[:split])}.orValue([])"
            each = _decided(setting, "dyn(item)", path[split + 1 :], test)
            test = f"(size({items}) > 0 ? {items}.exists(item, {each}) : {test})"
    return test
