"""What the provider plugin is asked about one resource, put as the engine puts it."""

from pulumi.runtime.proto.provider_pb2 import DiffResponse

from ..model import paths
from ..model.kinds import PROVIDER_TYPE, RELEASE, RELEASE_TYPE, ObjectRef
from ..model.resources import Deployed
from ..model.values import SEALED, Props, holds, list_at, reveal
from ..model.world import Diff
from . import wire
from .plugin import Plugin, PluginError, UnavailableError

_REASONS = (
    ("forbidden", "the cluster refused the {}"),
    ("unauthorized", "the cluster refused the credentials"),
    ("provide credentials", "the cluster refused the credentials"),
)


def diff(plugin: Plugin, old: Deployed, inputs: Props, ignored: tuple[str, ...]) -> Diff:
    is_provider = old.type == PROVIDER_TYPE
    sides = {"olds": old.outputs, "old_inputs": old.inputs, "news": inputs}
    if is_provider:
        sides = {name: _less(side, "__internal") for name, side in sides.items()}
    else:
        sides["olds"] = _checkpoint(old.outputs, old.applied, is_release=old.kind == RELEASE)
    # The pack's copy of the plugin knows no package of custom resources, and needs none.
    type_token = old.type if is_provider else f"kubernetes:{old.type.partition(':')[2]}"
    try:
        answer = plugin.diff(type_token, reveal(old.id), ignored, **sides)
    except PluginError as error:
        # The engine gets the same error for the same text, and stops there.
        if is_provider and "failed to parse kubeconfig" in str(error):
            return Diff(changed=(("kubeconfig",),))
        raise UnavailableError("the Kubernetes provider plugin could not compare it") from None
    if answer.changes == DiffResponse.DIFF_NONE:
        return Diff()
    replaces = tuple(map(paths.parse, answer.replaces))
    changed = tuple(map(paths.parse, sorted(answer.detailedDiff or answer.diffs))) or replaces
    return Diff(changed or ((),), replaces, answer.deleteBeforeReplace)


def read_object(plugin: Plugin, api_version: str, ref: ObjectRef) -> Props | None:
    name, namespace = reveal(ref.name), reveal(ref.namespace)
    # Without this annotation the plugin waits for a claim to be bound.
    metadata = {"name": name, "annotations": {"pulumi.com/skipAwait": "true"}}
    inputs = {
        "apiVersion": api_version,
        "kind": ref.kind.name,
        "metadata": {**metadata, "namespace": namespace} if namespace else metadata,
    }
    module = api_version if "/" in api_version else f"core/{api_version}"
    return _read(plugin, f"kubernetes:{module}:{ref.kind.name}", ref, inputs=inputs)


def read_release(plugin: Plugin, ref: ObjectRef, outputs: Props) -> Props | None:
    """`outputs`, with Helm's latest revision laid over them."""
    named = {**outputs, "name": ref.name, "namespace": ref.namespace}
    known = {key: value for key, value in named.items() if not holds(value, SEALED)}
    return _read(plugin, RELEASE_TYPE, ref, properties=_checkpoint(known, {}, is_release=True))


def decode(plugin: Plugin, text: str) -> list[Props]:
    return list_at(plugin.invoke("kubernetes:yaml:decode", {"text": text}), "result")


def _read(plugin: Plugin, type_token: str, ref: ObjectRef, **sides: Props) -> Props | None:
    object_id = "/".join(map(reveal, filter(None, (ref.namespace, ref.name))))
    try:
        return plugin.read(type_token, object_id, **sides)
    except PluginError as error:
        raise why_unread(error, "read") from None


def why_unread(error: PluginError, call: str) -> UnavailableError:
    reasons = (text.format(call) for word, text in _REASONS if word in str(error).lower())
    return UnavailableError(next(reasons, "the cluster is unreachable"))


def _checkpoint(outputs: Props, inputs: Props, *, is_release: bool) -> Props:
    """The plugin keeps the old inputs among the outputs, and a Release's as a secret."""
    kept = {wire.SIGNATURE: wire.SECRET, "value": inputs} if is_release else inputs
    return {**outputs, "__inputs": kept}


def _less(props: Props, key: str) -> Props:
    return {name: value for name, value in props.items() if name != key}
