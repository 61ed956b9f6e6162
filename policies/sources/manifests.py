"""Decodes Helm's manifests through the plugin, whose YAML parser is Helm's own."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import yaml

from ..model.answers import Hook
from ..model.inventory import matters_though_unguarded
from ..model.key_names import Worth, worth_of
from ..model.kinds import CONFIG_MAP, CRD, HELM_POLICY, SECRET, Kind, manifest_kind
from ..model.mounts import WORKLOADS
from ..model.values import Props, Value, get, list_at, map_at, put, text_at
from . import yaml_text

_SEPARATOR = re.compile(r"^---[^\S\n]*\n?", re.MULTILINE)
_API_VERSION_OR_KIND = re.compile(
    r"""^(apiVersion|kind): +["']?([\w./-]+)["']?\s*$""", re.MULTILINE
)
# This finds the name of each item of a ConfigMap, and of few other things.
_ITEM_NAME = re.compile(r"""^ {1,4}["']?([\w.-]+)["']?:""", re.MULTILINE)
_HOOK_ANNOTATION = "helm.sh/hook"
_HOOK_EVENTS = {
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
    "test",
    "test-success",
}


def documents(manifest: str) -> list[str]:
    """Splits a manifest into its YAML documents. Helm: `SplitManifests` in manifest.go."""
    return [part for part in _SEPARATOR.split(manifest) if part.strip()]


@dataclass(frozen=True)
class Decoder:
    # This is the plugin's parser. It returns one value for each YAML document that has a kind.
    decode: Callable[[str], list[Props]]
    guarded: frozenset[Kind]

    def objects(self, manifest: str) -> tuple[Props, ...]:
        """Returns the objects of a manifest that may hold data or keys, or own or mount a claim.

        Each item of a List gets the List's resource policy in place of its own, since an uninstall
        reads `keep` only at the top of a document. Helm: `filterManifestsToKeep` in
        resource_policy.go.
        """
        objects = []
        for document in self._decode_relevant(documents(manifest)):
            policy = get(document, *HELM_POLICY)
            for item in _flatten(document):
                if get(item, *HELM_POLICY) != policy:
                    item = put(item, HELM_POLICY, policy)
                objects.append(item)
        return tuple(objects)

    def is_hook(self, text: str) -> bool:
        if _HOOK_ANNOTATION not in text:
            return False
        return any(
            _HOOK_ANNOTATION in map_at(document, "metadata", "annotations")
            for document in self._decode_with_nulls(text)
        )

    def hooks(self, texts: Iterable[str]) -> tuple[Hook, ...]:
        """Returns the hooks in `texts`, except those with an event that Helm does not know.

        Helm skips such a hook. Helm: `manifestFile.sort` in manifest_sorter.go.
        """
        hooks = [_parse_hook(document) for document in self._decode_relevant(texts)]
        return tuple(hook for hook in hooks if hook.events <= _HOOK_EVENTS)

    def _decode_relevant(self, texts: Iterable[str]) -> list[Props]:
        decoded = []
        for text in texts:
            if self._may_be_relevant(text):
                decoded += self._decode_with_nulls(text)
        return decoded

    def _may_be_relevant(self, text: str) -> bool:
        """False if a document holds neither data nor keys, and owns and mounts no claim.

        The kind is read with a regular expression, because decoding is the slow part.
        """
        header = dict(_API_VERSION_OR_KIND.findall(text))
        if header.keys() != {"apiVersion", "kind"}:
            return True
        kind = manifest_kind(header)
        return (
            matters_though_unguarded(kind)
            or kind in self.guarded
            or kind in WORKLOADS
            or kind == SECRET
            or (kind == CONFIG_MAP and _has_key_like_item(text))
            or kind.name.endswith("List")
        )

    def _decode_with_nulls(self, text: str) -> list[Props]:
        """Decodes a document, and puts back the nulls that the plugin leaves out.

        To Helm, a key that is null is not the same as a missing key.
        """
        decoded = self.decode(text)
        if len(decoded) != 1 or decoded[0].get("kind") == CRD.name:
            return decoded
        try:
            return [_with_nulls(decoded[0], yaml_text.load_first(text.encode()))]
        except (yaml.YAMLError, ValueError):
            return decoded


def _has_key_like_item(config_map: str) -> bool:
    """True if a ConfigMap may have a key. Most have only settings, and some are very large."""
    return any(worth_of(name) is Worth.NEEDED_BY_DATA for name in _ITEM_NAME.findall(config_map))


def _with_nulls(value: Value, original: Value) -> Value:
    """Returns `value` with the keys that are null in `original` put back, at any depth."""
    if isinstance(value, dict) and isinstance(original, dict):
        restored: dict[str, Value] = {
            f"{key}": None for key, item in original.items() if item is None
        }
        for key, item in value.items():
            restored[key] = _with_nulls(item, original.get(key))
        return restored
    if isinstance(value, list) and isinstance(original, list) and len(value) == len(original):
        return list(map(_with_nulls, value, original))
    return value


def _parse_hook(document: Props) -> Hook:
    return Hook(
        kind=text_at(document, "kind"),
        events=_annotation_values(document, _HOOK_ANNOTATION),
        delete_policies=_annotation_values(document, "helm.sh/hook-delete-policy"),
        objects=tuple(_flatten(document)),
    )


def _annotation_values(document: Props, annotation: str) -> frozenset[str]:
    """Returns the comma-separated values of an annotation, in lower case."""
    text = text_at(document, "metadata", "annotations", annotation)
    if not text:
        return frozenset()
    return frozenset(value.strip().lower() for value in text.split(","))


def _flatten(document: Value) -> Iterator[Props]:
    """Yields the objects in a document. Helm treats each item of a List as an object of its own."""
    if isinstance(get(document, "items"), list):
        for item in list_at(document, "items"):
            yield from _flatten(item)
    elif text_at(document, "kind"):
        yield map_at(document)
