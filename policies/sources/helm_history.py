"""Helm's own records of a release: one Secret or ConfigMap for each revision."""

import base64
import gzip
import json
import re
from collections.abc import Callable, Iterator

import yaml

from ..model.kinds import CONFIG_MAP, HELM_POLICY, SECRET, Kind, ObjectRef
from ..model.values import Props, get, list_at, map_at, put, reveal, text_at
from ..model.world import History, Revision
from . import helm_settings
from .plugin import UnavailableError

_STORES = {"secret": SECRET, "configmap": CONFIG_MAP}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STATUS = ("metadata", "labels", "status")


def history(
    read: Callable[[ObjectRef], Props | None],
    provider: Props,
    release: ObjectRef,
    revision: int,
    guarded: frozenset[Kind],
) -> History:
    """`revision` is the latest."""
    driver = helm_settings.driver(provider).removesuffix("s")
    if driver not in _STORES:
        raise UnavailableError("Helm keeps its records outside the cluster")
    store = _STORES[driver]

    def record(number: int) -> Props | None:
        name = f"sh.helm.release.v1.{reveal(release.name)}.v{number}"
        return read(ObjectRef(store, release.namespace, name))

    if (latest := record(revision)) is None:
        raise UnavailableError("Helm's record of the release was not found")
    older = filter(None, map(record, range(revision, 0, -1)))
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
    wanted = re.compile("|".join(re.escape(kind.name) for kind in guarded))
    for document in re.split(r"^---.*$", manifest, flags=re.MULTILINE):
        if wanted.search(document):
            whole = yaml.load(document, _LOADER)
            # An uninstall reads `keep` at the top of a document, and not on the items of a List.
            policy = get(whole, *HELM_POLICY)
            for item in flatten([whole]):
                yield item if get(item, *HELM_POLICY) == policy else put(item, HELM_POLICY, policy)


def flatten(documents: list[object]) -> Iterator[Props]:
    """Helm takes the items of a `List` for objects of their own."""
    for document in documents:
        if text_at(document, "kind").endswith("List"):
            yield from flatten(list_at(document, "items"))
        elif text_at(document, "kind"):
            yield map_at(document)
