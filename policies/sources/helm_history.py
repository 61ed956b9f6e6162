"""Helm's own records of a release: one Secret or ConfigMap for each revision."""

import base64
import gzip
import json
import re
from collections.abc import Callable, Iterator

import yaml

from ..model.kinds import CONFIG_MAP, SECRET, Kind, ObjectRef
from ..model.values import Props, get, list_at, map_at, reveal, text_at
from ..model.world import History, Revision
from . import helm_settings
from .plugin import UnavailableError

_STORES = {"secret": SECRET, "configmap": CONFIG_MAP}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STATUS = ("metadata", "labels", "status")
# How far past a missing revision to look, since `maxHistory` prunes old ones.
_SEARCH = 12


def history(
    read: Callable[[ObjectRef], Props | None],
    provider: Props,
    release: ObjectRef,
    revision: int,
    guarded: frozenset[Kind],
) -> History | None:
    driver = helm_settings.driver(provider).removesuffix("s")
    if driver not in _STORES:
        raise UnavailableError("Helm keeps its records outside the cluster")
    store = _STORES[driver]

    def record(number: int) -> Props | None:
        name = f"sh.helm.release.v1.{reveal(release.name)}.v{number}"
        return read(ObjectRef(store, release.namespace, name))

    # A rollback or `helm upgrade` outside Pulumi goes past the revision in the state.
    # One that was installed again starts over.
    likely = (*range(revision, revision + _SEARCH), *range(1, min(revision, _SEARCH)))
    number = next(filter(record, likely), None)
    if number is None:
        return None
    while record(number + 1):
        number += 1
    latest = map_at(record(number))
    older = filter(None, map(record, range(number, 0, -1)))
    deployed = next((r for r in older if get(r, *_STATUS) == "deployed"), latest)
    parsed = _revision(latest, store, guarded)
    return History(parsed, parsed if deployed is latest else _revision(deployed, store, guarded))


def _revision(record: Props, store: Kind, guarded: frozenset[Kind]) -> Revision:
    try:
        packed = base64.b64decode(text_at(record, "data", "release"))
        zipped = base64.b64decode(packed) if store == SECRET else packed
        release = json.loads(gzip.decompress(zipped))
        hooks = "\n---\n".join(text_at(hook, "manifest") for hook in list_at(release, "hooks"))
        return Revision(
            objects=tuple(_objects(text_at(release, "manifest"), guarded)),
            hooks=tuple(_objects(hooks, guarded)),
            values=map_at(release, "config"),
            chart_defaults=map_at(release, "chart", "values"),
            chart_version=text_at(release, "chart", "metadata", "version"),
        )
    except (ValueError, OSError, EOFError, yaml.YAMLError):
        raise UnavailableError("Helm's record of the release cannot be decoded") from None


def _objects(manifest: str, guarded: frozenset[Kind]) -> Iterator[Props]:
    """Only the documents that may be of a guarded kind: parsing YAML is the slow part."""
    names = "|".join(re.escape(kind.name) for kind in guarded)
    wanted = re.compile(rf"""kind["']?\s*:\s*["']?({names})\b""")
    for document in re.split(r"^---.*$", manifest, flags=re.MULTILINE):
        if wanted.search(document):
            yield from flatten([yaml.load(document, _LOADER)])


def flatten(documents: list[object]) -> Iterator[Props]:
    """Helm takes the items of a `List` for objects of their own."""
    for document in documents:
        if text_at(document, "kind").endswith("List"):
            yield from flatten(list_at(document, "items"))
        elif text_at(document, "kind"):
            yield map_at(document)
