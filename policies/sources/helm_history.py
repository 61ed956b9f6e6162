"""Helm's own records of a release: one Secret or ConfigMap for each revision."""

import base64
import gzip
import json
from collections.abc import Callable

from ..model.kinds import CONFIG_MAP, SECRET, Kind, ObjectRef
from ..model.values import Props, get, list_at, map_at, reveal, text_at
from ..model.world import History, Revision
from . import helm_settings
from .manifests import Decoder
from .plugin import PluginError, UnavailableError

_STORES = {"secret": SECRET, "configmap": CONFIG_MAP}
_STATUS = ("metadata", "labels", "status")


def history(
    read: Callable[[ObjectRef], Props | None],
    provider: Props,
    release: ObjectRef,
    revision: int,
    decoder: Decoder,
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
    parsed = _revision(latest, store, decoder)
    return History(parsed, parsed if deployed is latest else _revision(deployed, store, decoder))


def _revision(record: Props, store: Kind, decoder: Decoder) -> Revision:
    try:
        packed = base64.b64decode(text_at(record, "data", "release"))
        data = base64.b64decode(packed) if store == SECRET else packed
        # Helm also reads a record that is not compressed.
        release = json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
        return Revision(
            objects=decoder.objects(text_at(release, "manifest")),
            hooks=decoder.hooks(text_at(hook, "manifest") for hook in list_at(release, "hooks")),
            values=map_at(release, "config"),
            chart_defaults=map_at(release, "chart", "values"),
            number=get(release, "version") or 0,
            status=text_at(release, "info", "status"),
        )
    except (ValueError, OSError, EOFError, PluginError):
        raise UnavailableError("Helm's record of the release cannot be decoded") from None
