"""Approval IDs, and the approvals that a stack's config holds."""

import hashlib
import json
from collections.abc import Mapping

from ..model import quantity
from ..model.causes import SizeReduced
from ..model.effects import Effect, Fate
from ..model.values import Secret

KEY_PREFIX = "k8s-guard:approve-"
# What the command in a message has in place of the reason.
PLACEHOLDER = "<reason>"
_OUTCOMES = {
    Fate.REJECTED: "changed",
    Fate.UNCHECKED: "unchecked",
    Fate.ABANDONED: "abandoned",
    Fate.KEY_LOST: "key lost",
    Fate.UNLOCKED: "unlocked",
}


def outcome(effect: Effect) -> str:
    """Returns what an approval consents to, such as "lost".

    The cause is no part of that, since it can differ between a preview and its update.
    """
    cause = effect.cause
    if isinstance(cause, SizeReduced):
        # A hash of a secret size could be reversed by trying sizes.
        size = "a secret size" if isinstance(cause.new, Secret) else quantity.parse(cause.new)
        return f"shrunk to {size}"
    return _OUTCOMES.get(effect.fate, "lost")


def approval_id(effect: Effect) -> str:
    """Returns the ID of an outcome for exactly these objects. Users store it: keep the recipe."""
    tokens = {token for stake in effect.stakes for token in stake.tokens}
    return digest([outcome(effect), sorted(tokens)])[:8]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def is_reason(text: str) -> bool:
    """True unless the text is empty, or is the placeholder from a pasted command."""
    return text.strip().strip("\"'").lower() not in ("", PLACEHOLDER)


def from_stack_config(config: Mapping[str, str]) -> dict[str, str]:
    """Returns the reason of each approval in a stack's config, by ID."""
    keys = [key for key in config if key.startswith(KEY_PREFIX)]
    return {key.removeprefix(KEY_PREFIX): config[key] for key in keys}
