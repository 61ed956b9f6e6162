"""Approval IDs, and the approvals that a stack's config holds."""

import hashlib
import json
from collections.abc import Mapping

from ..model import quantity
from ..model.causes import Smaller
from ..model.effects import Effect, Fate
from ..model.values import Secret

KEY_PREFIX = "k8s-guard:approve-"
# What a message has in place of the reason.
PLACEHOLDER = "<reason>"
_OUTCOMES = {
    Fate.REJECTED: "changed",
    Fate.UNCHECKED: "unchecked",
    Fate.ABANDONED: "abandoned",
    Fate.UNLOCKED: "unlocked",
}


def outcome(effect: Effect) -> str:
    """What is approved. The cause stays out, as it can differ between preview and update."""
    if isinstance(cause := effect.cause, Smaller):
        # A hash of a secret size could be reversed by trying sizes.
        size = "a secret size" if isinstance(cause.new, Secret) else quantity.parse(cause.new)
        return f"shrunk to {size}"
    return _OUTCOMES.get(effect.fate, "lost")


def approval_id(effect: Effect) -> str:
    """Users store these, so the recipe must never change."""
    stakes = [stake for stake in effect.stakes if stake.in_id] or effect.stakes
    subject = [outcome(effect), sorted(stake.token for stake in stakes)]
    return hashlib.sha256(json.dumps(subject).encode()).hexdigest()[:8]


def is_reason(text: str) -> bool:
    return text.strip().strip("\"'").lower() not in ("", PLACEHOLDER)


def from_stack_config(config: Mapping[str, str]) -> dict[str, str]:
    """ID to reason."""
    return {k.removeprefix(KEY_PREFIX): v for k, v in config.items() if k.startswith(KEY_PREFIX)}
