"""URNs: `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`. Only the name may hold `::`."""

import re
from itertools import takewhile

from .frozen import dataclass

# What the engine generates: `default`, then the plugin's version or download URL.
_GENERATED = re.compile(r"default(_\d+_\d+_\d+.*|_\w+_/.*)?", re.DOTALL)


def name_of(urn: str) -> str:
    return urn.split("::", 3)[-1]


def type_of(urn: str) -> str:
    return "".join(urn.split("::", 3)[2:3]).rpartition("$")[2]


def is_root_stack(urn: str) -> bool:
    return type_of(urn) == "pulumi:pulumi:Stack"


def parent_type_of(urn: str) -> str:
    types = "".join(urn.split("::", 3)[2:3])
    return types.rpartition("$")[0].rpartition("$")[2]


@dataclass(frozen=True)
class Renaming:
    """An old URN is `head`, the type, `::`, and the new name with the old prefix for its own."""

    head: str
    old_prefix: str
    new_prefix: str


def renaming(old: str, new: str) -> Renaming:
    """From one child of a component, the rule for its siblings too."""
    was, now = name_of(old), name_of(new)
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, reversed(was), reversed(now))))
    head = old.removesuffix(f"{type_of(old)}::{was}")
    return Renaming(head, was[: len(was) - shared], now[: len(now) - shared])


def stack_of(urn: str) -> str:
    """`PROJECT/STACK`."""
    stack, _, rest = urn.removeprefix("urn:pulumi:").partition("::")
    return f"{rest.partition('::')[0]}/{stack}"


def provider_urn(reference: str) -> str:
    """The URN in a provider reference, `URN::ID`."""
    return reference.rpartition("::")[0]


def is_default_provider(urn: str) -> bool:
    return _GENERATED.fullmatch(name_of(urn)) is not None


def engine_calls_default(urn: str) -> bool:
    """The engine's looser test, which also takes in a user's `default-cluster`."""
    return name_of(urn).startswith("default")


def matches_target(pattern: str, urn: str) -> bool:
    """The engine's glob for `--target` and `--replace`: `*` stops at a colon, `**` does not."""
    if "*" not in pattern:
        return pattern == urn
    # Every place that the pattern so far can reach. A regular expression would backtrack.
    reached = {0}
    for part in re.findall(r"\*\*?|[^*]+", pattern):
        if part[0] != "*":
            reached = {place + len(part) for place in reached if urn.startswith(part, place)}
            continue
        starts, reached, stop = sorted(reached), set(), ":" if part == "*" else "\n"
        text = urn + stop
        for place in starts:
            if place not in reached:
                reached.update(range(place, text.index(stop, place) + 1))
    return len(urn) in reached
