"""Helm's manifests, decoded by the plugin, whose YAML parser is Helm's own."""

import re
from collections.abc import Callable, Iterable, Iterator

import yaml

from ..model.frozen import dataclass
from ..model.inventory import may_matter
from ..model.kinds import CRD, HELM_HOOK, HELM_POLICY, Kind, manifest_kind
from ..model.mounts import WORKLOADS
from ..model.values import Props, Value, get, list_at, map_at, put, text_at
from ..model.world import Hook

_KEYS_ONLY = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HEAD = re.compile(r"""^(apiVersion|kind): +["']?([\w./-]+)["']?\s*$""", re.MULTILINE)
_NULL = ("", "~", "null", "Null", "NULL")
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
        return [o for text in texts if not self._is_plain(text) for o in self._document(text)]

    def _is_plain(self, text: str) -> bool:
        """Shown to hold, own and mount nothing, without the decoding, which is the slow part."""
        head = dict(_HEAD.findall(text))
        kind, is_whole = manifest_kind(head), head.keys() == {"apiVersion", "kind"}
        matters = may_matter(kind) or kind in self.guarded or kind in WORKLOADS
        return is_whole and not (matters or kind.name.endswith("List"))

    def _document(self, text: str) -> list[Props]:
        """The plugin leaves out each null, which to Helm is not the same as no key."""
        found = self.decode(text)
        if len(found) != 1 or found[0].get("kind") == CRD.name:
            return found
        try:
            return [_with_nulls(found[0], yaml.load(text, _KEYS_ONLY))]
        except yaml.YAMLError:
            return found

    def objects(self, manifest: str) -> tuple[Props, ...]:
        """An uninstall reads `keep` at the top of a document, and not on the items of a List."""
        found = []
        for whole in self._wanted(documents(manifest)):
            policy = get(whole, *HELM_POLICY)
            for item in _flatten(whole):
                agrees = get(item, *HELM_POLICY) == policy
                found.append(item if agrees else put(item, HELM_POLICY, policy))
        return tuple(found)

    def is_hook(self, text: str) -> bool:
        found = self._document(text) if "helm.sh/hook" in text else []
        return any(HELM_HOOK[-1] in map_at(whole, *HELM_HOOK[:-1]) for whole in found)

    def hooks(self, texts: Iterable[str]) -> tuple[Hook, ...]:
        """Helm passes over a hook with an event that it does not know."""
        return tuple(hook for hook in map(_hook, self._wanted(texts)) if hook.events <= _EVENTS)


def _with_nulls(value: Value, written: Value) -> Value:
    if isinstance(value, dict) and isinstance(written, dict):
        nulls = {key: None for key, item in written.items() if item in _NULL}
        return nulls | {key: _with_nulls(item, written.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return [*map(_with_nulls, value, written)]
    return value


def _hook(whole: Props) -> Hook:
    def words(annotation: str) -> frozenset[str]:
        text = text_at(whole, "metadata", "annotations", annotation)
        return frozenset(word.strip().lower() for word in text.split(",") if text)

    events, policies = words("helm.sh/hook"), words("helm.sh/hook-delete-policy")
    return Hook(text_at(whole, "kind"), events, policies, tuple(_flatten(whole)))


def _flatten(document: Value) -> Iterator[Props]:
    """Helm takes the items of a `List` for objects of their own."""
    if isinstance(get(document, "items"), list):
        yield from (found for item in list_at(document, "items") for found in _flatten(item))
    elif text_at(document, "kind"):
        yield map_at(document)
