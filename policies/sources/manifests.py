"""Helm's manifests, decoded by the plugin, whose YAML parser is Helm's own."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..model.kinds import CLAIM_KEYS, HELM_HOOK, HELM_POLICY, Kind
from ..model.values import Props, Value, get, list_at, map_at, put, text_at
from ..model.world import Hook

_EVENTS = {
    f"{when}-{what}"
    for when in ("pre", "post")
    for what in ("install", "upgrade", "rollback", "delete")
}
_EVENTS |= {"test", "test-success"}


def documents(text: str) -> list[str]:
    return [part for part in re.split(r"^---[^\S\n]*\n?", text, flags=re.MULTILINE) if part.strip()]


@dataclass(frozen=True)
class Decoder:
    # From YAML to one value for each document that has a kind.
    decode: Callable[[str], list[Props]]
    guarded: frozenset[Kind]

    def _wanted(self, texts: Iterable[str]) -> list[Props]:
        """Only what may hold data or mount a claim: decoding is the slow part."""
        words = (*CLAIM_KEYS, *(kind.name for kind in self.guarded))
        wanted = [text for text in texts if any(word in text for word in words)]
        # A stream that starts with a brace would be taken for JSON throughout.
        return self.decode("#\n" + "\n---\n".join(wanted)) if wanted else []

    def objects(self, manifest: str) -> tuple[Props, ...]:
        """An uninstall reads `keep` at the top of a document, and not on the items of a List."""
        return tuple(
            item if get(item, *HELM_POLICY) == policy else put(item, HELM_POLICY, policy)
            for whole in self._wanted(documents(manifest))
            for policy in [get(whole, *HELM_POLICY)]
            for item in _flatten(whole)
        )

    def is_hook(self, text: str) -> bool:
        found = self.decode(text) if "helm.sh/hook" in text else []
        return any(get(whole, *HELM_HOOK) is not None for whole in found)

    def hooks(self, texts: Iterable[str]) -> tuple[Hook, ...]:
        """Helm passes over a hook with an event that it does not know."""
        return tuple(hook for hook in map(_hook, self._wanted(texts)) if hook.events <= _EVENTS)


def _hook(whole: Props) -> Hook:
    def words(annotation: str) -> frozenset[str]:
        text = get(whole, "metadata", "annotations", annotation)
        return (
            frozenset(w.strip().lower() for w in text.split(","))
            if isinstance(text, str)
            else frozenset()
        )

    events, policies = words("helm.sh/hook"), words("helm.sh/hook-delete-policy")
    return Hook(text_at(whole, "kind"), events, policies, tuple(_flatten(whole)))


def _flatten(document: Value) -> Iterator[Props]:
    """Helm takes the items of a `List` for objects of their own."""
    if isinstance(get(document, "items"), list):
        yield from (found for item in list_at(document, "items") for found in _flatten(item))
    elif text_at(document, "kind"):
        yield map_at(document)
