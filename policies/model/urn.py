"""URNs: `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`. Only the name may hold `::`."""

import re
from dataclasses import dataclass

# What the engine generates: `default`, then the plugin's version or download URL.
_GENERATED = re.compile(r"default(_\d+_\d+_\d+.*|_\w+_/.*)?", re.DOTALL)


def name_of(urn: str) -> str:
    return urn.split("::", 3)[-1]


def type_chain(urn: str) -> list[str]:
    """Returns the types of a resource's ancestors, and then its own."""
    parts = urn.split("::", 3)
    if len(parts) < 3:
        return [""]
    return parts[2].split("$")


def type_of(urn: str) -> str:
    return type_chain(urn)[-1]


def parent_type_of(urn: str) -> str:
    """Returns the type of a resource's parent, or "" if the parent is the stack."""
    types = type_chain(urn)
    return types[-2] if len(types) > 1 else ""


def is_root_stack(urn: str) -> bool:
    return type_of(urn) == "pulumi:pulumi:Stack"


@dataclass(frozen=True)
class Renaming:
    """How to get a child's old URN after its component is renamed or moved.

    With prefixes `db` and `store`, `store-data` was `db-data`.
    """

    # The old URN, up to the child's own type.
    head: str
    old_prefix: str
    new_prefix: str
    # These differ if the child has a new API version.
    old_type: str
    new_type: str


def renaming(old: str, new: str) -> Renaming:
    """Returns the rule for all children of a component, from the URNs of one."""
    old_name = name_of(old)
    # The prefixes are what is left once the shared ending is taken off.
    old_prefix = old_name
    new_prefix = name_of(new)
    while old_prefix and new_prefix and old_prefix[-1] == new_prefix[-1]:
        old_prefix, new_prefix = old_prefix[:-1], new_prefix[:-1]
    return Renaming(
        head=old.removesuffix(f"{type_of(old)}::{old_name}"),
        old_prefix=old_prefix,
        new_prefix=new_prefix,
        old_type=type_of(old),
        new_type=type_of(new),
    )


def sibling(urn: str, type_token: str, name: str) -> str:
    """Returns the URN of a resource with no parent, in the same stack as `urn`."""
    return "::".join([*urn.split("::", 2)[:2], type_token, name])


def stack_of(urn: str) -> str:
    """Returns the stack of a URN, as `PROJECT/STACK`."""
    stack, _, rest = urn.removeprefix("urn:pulumi:").partition("::")
    return f"{rest.partition('::')[0]}/{stack}"


def provider_urn(reference: str) -> str:
    """Returns the URN in a provider reference, `URN::ID`."""
    return reference.rpartition("::")[0]


def is_default_provider(urn: str) -> bool:
    """True if the engine has made this provider, and the program has not."""
    return _GENERATED.fullmatch(name_of(urn)) is not None


def engine_calls_default(urn: str) -> bool:
    """True if the engine takes this for a default provider. A user's `default-cluster` is one."""
    return name_of(urn).startswith("default")


def matches_target(pattern: str, urn: str) -> bool:
    """True if a `--target` or `--replace` pattern matches. `*` stops at a colon, `**` does not.

    Pulumi: `getMatcher` in deployment.go.
    """
    if "*" not in pattern:
        return pattern == urn
    # The positions in the URN that the pattern can reach so far. A regular expression would
    # backtrack, and could take minutes.
    reached = {0}
    for part in re.findall(r"\*\*?|[^*]+", pattern):
        if part == "*":
            reached = _after_wildcard(urn, reached, stops_at=":")
        elif part == "**":
            reached = _after_wildcard(urn, reached, stops_at="\n")
        else:
            reached = {start + len(part) for start in reached if urn.startswith(part, start)}
    return len(urn) in reached


def _after_wildcard(urn: str, starts: set[int], stops_at: str) -> set[int]:
    """Returns the positions that a wildcard can reach from `starts`, without passing `stops_at`."""
    text = urn + stops_at
    reached: set[int] = set()
    for start in sorted(starts):
        if start not in reached:
            reached.update(range(start, text.index(stops_at, start) + 1))
    return reached
