"""Asks the provider plugin about one resource, in the form in which the engine asks it."""

from pulumi.runtime.proto.provider_pb2 import DiffResponse

from ..model import paths
from ..model.answers import Diff
from ..model.kinds import PROVIDER_TYPE, RELEASE, RELEASE_TYPE, ObjectRef
from ..model.resources import Entry
from ..model.values import Props, has_encrypted, list_at, plain_text
from . import wire
from .plugin import PendingRead, Plugin, PluginError, UnavailableError


def diff(plugin: Plugin, old: Entry, inputs: Props, ignored: tuple[str, ...]) -> Diff:
    """Returns the plugin's comparison of an entry with new inputs. `ignored` is `ignoreChanges`."""
    try:
        if old.type == PROVIDER_TYPE:
            response = _diff_provider(plugin, old, inputs, ignored)
        else:
            response = _diff_resource(plugin, old, inputs, ignored)
    except PluginError as error:
        # The engine gets the same error for this kubeconfig and stops, so nothing is replaced.
        if old.type == PROVIDER_TYPE and "failed to parse kubeconfig" in str(error):
            return Diff(changed=(("kubeconfig",),))
        raise UnavailableError("the Kubernetes provider plugin could not compare it") from None
    return _parse_diff(response)


def _diff_provider(
    plugin: Plugin, old: Entry, inputs: Props, ignored: tuple[str, ...]
) -> DiffResponse:
    return plugin.diff(
        PROVIDER_TYPE,
        plain_text(old.id),
        ignored,
        old_outputs=_without_internal(old.outputs),
        old_inputs=_without_internal(old.inputs),
        new_inputs=_without_internal(inputs),
    )


def _without_internal(provider_config: Props) -> Props:
    """Returns a provider config without the engine's own key, which no plugin is sent.

    Pulumi: `FilterProviderConfig` in providers/registry.go.
    """
    return {key: value for key, value in provider_config.items() if key != "__internal"}


def _diff_resource(
    plugin: Plugin, old: Entry, inputs: Props, ignored: tuple[str, ...]
) -> DiffResponse:
    # A type from a package of custom resources is asked about as a `kubernetes:` type. The pack's
    # copy of the plugin knows no such package, and needs none.
    module_and_kind = old.type.partition(":")[2]
    return plugin.diff(
        f"kubernetes:{module_and_kind}",
        plain_text(old.id),
        ignored,
        old_outputs=_checkpoint(old.outputs, old.applied_inputs, is_release=old.kind == RELEASE),
        old_inputs=old.inputs,
        new_inputs=inputs,
    )


def _parse_diff(response: DiffResponse) -> Diff:
    """Returns a response as a `Diff`. If it names no changed path, the whole resource changes."""
    if response.changes == DiffResponse.DIFF_NONE:
        return Diff()
    replaces = tuple(paths.parse(path) for path in response.replaces)
    changed = tuple(paths.parse(path) for path in sorted(response.detailedDiff or response.diffs))
    if not changed:
        changed = replaces
    if not changed:
        whole_resource = ()
        changed = (whole_resource,)
    return Diff(changed=changed, replaces=replaces, delete_first=response.deleteBeforeReplace)


def read_object(plugin: Plugin, api_version: str, ref: ObjectRef) -> Props | None:
    """Returns the live object, or None if the plugin does not find it.

    None does not prove that the object is gone. The plugin also finds nothing after a gateway's
    404, after a failed discovery, and for an API version that is no longer served. Provider: `Read`
    in provider.go.
    """
    inputs = _inputs_for_read(api_version, ref)
    try:
        return plugin.read(_type_of(api_version, ref), _id_of(ref), inputs=inputs, outputs={})
    except PluginError as error:
        raise UnavailableError(why_unread(error, "read")) from None


def start_reading_object(plugin: Plugin, api_version: str, ref: ObjectRef) -> PendingRead:
    """Starts the same read as `read_object`, and does not wait for the answer."""
    inputs = _inputs_for_read(api_version, ref)
    return plugin.start_read(_type_of(api_version, ref), _id_of(ref), inputs=inputs)


def read_release(plugin: Plugin, ref: ObjectRef, outputs: Props) -> Props | None:
    """Returns `outputs` updated from Helm's latest revision, or None if Helm has no such release.

    Provider: `Read` in helm_release.go.
    """
    named = {**outputs, "name": ref.name, "namespace": ref.namespace}
    readable = {key: value for key, value in named.items() if not has_encrypted(value)}
    checkpoint = _checkpoint(readable, {}, is_release=True)
    try:
        return plugin.read(RELEASE_TYPE, _id_of(ref), inputs={}, outputs=checkpoint)
    except PluginError as error:
        raise UnavailableError(why_unread(error, "read")) from None


def decode(plugin: Plugin, text: str) -> list[Props]:
    """Returns the objects in a YAML text, as the provider parses them."""
    return list_at(plugin.invoke("kubernetes:yaml:decode", {"text": text}), "result")


def why_unread(error: PluginError, verb: str) -> str:
    """Returns the reason for a failed "read" or "list", without quoting the plugin's error."""
    text = str(error).lower()
    if "forbidden" in text:
        return f"the cluster refused the {verb}"
    if "unauthorized" in text or "provide credentials" in text:
        return "the cluster refused the credentials"
    if "too many requests" in text:
        return "the cluster is turning requests away"
    return "the cluster is unreachable"


def _type_of(api_version: str, ref: ObjectRef) -> str:
    """Returns an object's Pulumi type, such as `kubernetes:core/v1:Namespace`."""
    module = api_version if "/" in api_version else f"core/{api_version}"
    return f"kubernetes:{module}:{ref.kind.name}"


def _id_of(ref: ObjectRef) -> str:
    """Returns an object's Pulumi ID: `NAMESPACE/NAME`, or `NAME` if it has no namespace."""
    parts = [plain_text(part) for part in (ref.namespace, ref.name) if part]
    return "/".join(parts)


def _inputs_for_read(api_version: str, ref: ObjectRef) -> Props:
    """Returns the least inputs with which the plugin reads an object at once.

    Without `skipAwait`, the plugin waits for a claim to be bound. Provider: `Read` in await.go.
    """
    metadata = {"name": plain_text(ref.name), "annotations": {"pulumi.com/skipAwait": "true"}}
    if ref.namespace:
        metadata["namespace"] = plain_text(ref.namespace)
    return {"apiVersion": api_version, "kind": ref.kind.name, "metadata": metadata}


def _checkpoint(outputs: Props, inputs: Props, *, is_release: bool) -> Props:
    """Returns outputs as the plugin stores them: with the inputs under `__inputs`.

    A Release's inputs are stored as a secret. Provider: `checkpointObject` in provider.go, and
    `checkpointRelease` in helm_release.go.
    """
    if is_release:
        return {**outputs, "__inputs": {wire.SIGNATURE: wire.SECRET, "value": inputs}}
    return {**outputs, "__inputs": inputs}
