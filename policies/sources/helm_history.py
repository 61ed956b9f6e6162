"""Reads Helm's own records of a release: one Secret or ConfigMap for each revision."""

import base64
import gzip
import json
from collections.abc import Callable

from ..model.answers import History, Revision
from ..model.kinds import CONFIG_MAP, SECRET, Kind, ObjectRef
from ..model.values import Props, Value, get, list_at, map_at, plain_text, text_at
from . import helm_settings
from .manifests import Decoder
from .plugin import PluginError, UnavailableError

_RECORD_KIND_BY_DRIVER = {"secret": SECRET, "configmap": CONFIG_MAP}
_GZIP_MAGIC = b"\x1f\x8b"


def history(
    read: Callable[[ObjectRef], Props | None],
    provider_config: Props,
    release: ObjectRef,
    latest_number: int,
    decoder: Decoder,
) -> History:
    """Returns the release's latest revision, and the last one that has the status `deployed`.

    The two differ after a failed upgrade. If no revision is deployed, the latest stands for both.
    """
    driver = helm_settings.driver(provider_config).removesuffix("s")
    if driver not in _RECORD_KIND_BY_DRIVER:
        raise UnavailableError("Helm keeps its records outside the cluster", is_fault=False)
    kind = _RECORD_KIND_BY_DRIVER[driver]

    def read_record(number: int) -> Props | None:
        # Helm: `makeKey` in storage.go.
        name = f"sh.helm.release.v1.{plain_text(release.name)}.v{number}"
        return read(ObjectRef(kind, release.namespace, name))

    latest_record = read_record(latest_number)
    if latest_record is None:
        raise UnavailableError("Helm's record of the release was not found")
    deployed_record = latest_record
    for number in range(latest_number, 0, -1):
        record = read_record(number)
        if record and get(record, "metadata", "labels", "status") == "deployed":
            deployed_record = record
            break

    latest = _parse_revision(latest_record, kind, decoder)
    if deployed_record is latest_record:
        return History(latest, latest)
    return History(latest, _parse_revision(deployed_record, kind, decoder))


def _parse_revision(record: Props, kind: Kind, decoder: Decoder) -> Revision:
    try:
        release = _decode_release(record, kind)
        hook_manifests = [text_at(hook, "manifest") for hook in list_at(release, "hooks")]
        return Revision(
            objects=decoder.objects(text_at(release, "manifest")),
            hooks=decoder.hooks(hook_manifests),
            values=map_at(release, "config"),
            chart_defaults=map_at(release, "chart", "values"),
            number=get(release, "version") or 0,
            status=text_at(release, "info", "status"),
        )
    except (ValueError, OSError, EOFError, PluginError):
        raise UnavailableError("Helm's record of the release cannot be decoded") from None


def _decode_release(record: Props, kind: Kind) -> Value:
    """Returns the JSON in a record. Helm: `decodeRelease` in storage/driver/util.go."""
    data = base64.b64decode(text_at(record, "data", "release"))
    if kind == SECRET:
        # Kubernetes encodes the data of a Secret once more.
        data = base64.b64decode(data)
    # Helm also reads a record that is not compressed.
    if data.startswith(_GZIP_MAGIC):
        data = gzip.decompress(data)
    return json.loads(data)
