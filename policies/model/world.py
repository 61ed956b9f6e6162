"""The forecast's access to the cluster and the provider plugin. It records the reads that fail."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeVar

from .answers import Answer, ApiRequest, Found, Gone, History, Sources, Unreadable
from .changes import KubeObject
from .effects import ClusterId
from .kinds import CRD, RELEASE, SECRET, ObjectRef, is_custom, manifest_kind
from .resources import Entry
from .values import (
    Props,
    Value,
    copy_secret_marks,
    get,
    has_encrypted,
    has_unknown,
    map_at,
    mark_derived_secrets,
)

T = TypeVar("T")


class Risk(Enum):
    """The worst that could go unnoticed if a read fails, and the state has to stand in.

    `forecast/failed_reads.py` turns each of these into a refusal, an advisory or nothing.
    """

    # The answer would only have added detail to a message.
    NONE = auto()
    # No loss could go unnoticed. At worst the update fails, or a refusal is needless.
    FAILED_UPDATE = auto()
    # The state shows no data here. Only a change made outside Pulumi could have put some there.
    UNKNOWN_DATA = auto()
    # There is data here, but edits of this kind are nearly always harmless, like a Helm upgrade.
    UNLIKELY_LOSS = auto()
    # The edit deletes or replaces something, and only the cluster can show that this is harmless.
    LOSS = auto()


@dataclass(frozen=True, repr=False)
class FailedRead:
    # The object whose verdict needed the answer.
    item: KubeObject
    request: ApiRequest
    reason: str
    # False if the cluster was not meant to be asked, as with `liveCluster` off.
    is_fault: bool
    risk: Risk

    @property
    def is_of_other_objects(self) -> bool:
        """True for a list of what belongs to the object, such as the claims in a Namespace."""
        kind = self.item.ref.kind
        return self.request.verb == "list" and kind not in (RELEASE, self.request.kind)

    @property
    def is_of_what_no_state_has(self) -> bool:
        """True for a list of what an operator has made, or of the workloads that read a Secret."""
        kind = self.item.ref.kind
        return self.is_of_other_objects and (kind in (CRD, SECRET) or is_custom(kind))

    @property
    def ref(self) -> ObjectRef:
        """The object that was to be read, or else the one for which others were to be listed."""
        request = self.request
        if request.name:
            return ObjectRef(request.kind, request.namespace, request.name)
        return self.item.ref


class World:
    """Everything outside the state that the forecast may ask about.

    The methods that take a `Risk` record a failure themselves. The others return it, and the
    caller passes it to `record` once it knows what is at risk.
    """

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        # These need no record of their failures, so they go straight to the sources.
        self.context = sources.context
        self.diff = sources.diff
        self.parse_yaml = sources.parse_yaml
        self.render = sources.render
        self.state = sources.state
        self._failed: list[FailedRead] = []

    def current(self, item: KubeObject, risk: Risk) -> Props | None:
        """Returns the object as it is now, or None if it is gone.

        If the cluster cannot say, this records the failure and returns the last known manifest.
        """
        if item.provider_config is None:
            return _with_secrets_marked(item.last_known, item.source_inputs)
        match self.read(item.provider_config, item.api_version, item.ref):
            case Found(live):
                return _with_secrets_marked(live, item.source_inputs)
            case Gone():
                return None
            case Unreadable() as failure:
                self.record(item, failure, risk)
                return _with_secrets_marked(item.last_known, item.source_inputs)

    def read(
        self, provider_config: Props | None, api_version: str, ref: ObjectRef
    ) -> Answer[Props]:
        """Returns the live object, proof that it is gone, or why neither could be had."""
        if provider_config is None:
            return Unreadable("the cluster is not asked", is_fault=False)
        failure = _why_unusable(provider_config)
        answer = failure or self.sources.read(provider_config, api_version, ref)
        return _with_request(answer, _request_for(ref))

    def peek(self, provider_config: Props | None, api_version: str, ref: ObjectRef) -> Props | None:
        """Returns the live object, or None if it is missing or cannot be read.

        This is cheaper than `read`. Use it only where None lets no loss pass.
        """
        if provider_config is None or _why_unusable(provider_config):
            return None
        return self.sources.peek(provider_config, api_version, ref)

    def list_objects(
        self, item: KubeObject, api_version: str, kind: str, namespace: str, risk: Risk
    ) -> tuple[Props, ...] | None:
        """Lists a kind in the cluster of `item`. Returns None if that fails, and records it."""
        config = item.provider_config
        if config is None:
            return ()
        answer = _why_unusable(config) or self.sources.list_objects(
            config, api_version, kind, namespace
        )
        if isinstance(answer, Found):
            return answer.value
        listed_kind = manifest_kind({"apiVersion": api_version, "kind": kind})
        request = answer.request or ApiRequest("list", listed_kind, namespace)
        self.record(item, replace(answer, request=request), risk)
        return None

    def list_namespace(self, provider_config: Props, namespace: str) -> Answer[tuple[Props, ...]]:
        """Returns what a namespace holds, of every custom kind and the common built-in kinds."""
        failure = _why_unusable(provider_config)
        return failure or self.sources.list_namespace(provider_config, namespace)

    def refresh(self, provider_config: Props, old: Entry) -> Answer[Props]:
        """Returns the outputs that `--refresh` gives an entry."""
        return _why_unusable(provider_config) or self.sources.refresh(provider_config, old)

    def history(self, provider_config: Props, release: ObjectRef) -> Answer[History]:
        """Returns Helm's records of a release."""
        answer = _why_unusable(provider_config) or self.sources.history(provider_config, release)
        return _with_request(answer, _request_for(release))

    def record(self, item: KubeObject, failure: Unreadable, risk: Risk) -> None:
        """Notes that the verdict on `item` has had to do without an answer."""
        if risk is not Risk.NONE:
            request = failure.request or _request_for(item.ref)
            self._failed.append(FailedRead(item, request, failure.reason, failure.is_fault, risk))

    def take_failed_reads(self) -> list[FailedRead]:
        """Returns the failures that were recorded since the last call."""
        failed = self._failed
        self._failed = []
        return failed

    def cluster_id(self, provider_config: Props) -> ClusterId:
        """Returns the cluster that a provider selects. Empty without a readable kubeconfig."""
        match self.context(provider_config):
            case Found(context):
                return ClusterId(context.server, context.kubectl_flags)
            case Unreadable():
                return ClusterId()

    def is_same_server(self, one: Props, other: Props) -> bool:
        """True if two provider configs are known to have the same API server address."""
        server = self.cluster_id(one).server
        return bool(server) and server == self.cluster_id(other).server

    def may_share_cluster(self, one: Props, other: Props) -> bool:
        """True unless two provider configs are known to have different API server addresses."""
        server = self.cluster_id(one).server
        other_server = self.cluster_id(other).server
        return not server or not other_server or server == other_server


def _with_secrets_marked(manifest: Props, source_inputs: Value) -> Props:
    """Returns a manifest in whose spec the program's secrets are marked as such.

    Only the spec is ever quoted. A name is no secret from anyone who can read the state.
    """
    if "spec" not in manifest:
        return manifest
    spec = mark_derived_secrets(manifest["spec"], source_inputs)
    # That finds a secret by its text, which a number does not have.
    if "ordinals" in map_at(spec):
        ordinals = copy_secret_marks(spec["ordinals"], get(source_inputs, "ordinals"))
        spec = {**spec, "ordinals": ordinals}
    return {**manifest, "spec": spec}


def _why_unusable(provider_config: Props) -> Unreadable | None:
    """Returns why no cluster can be reached with this config, if that is so."""
    if has_encrypted(provider_config):
        return Unreadable("the provider's settings are encrypted")
    if has_unknown(provider_config):
        return Unreadable("the provider's settings are not known yet", is_fault=False)
    return None


def _request_for(ref: ObjectRef) -> ApiRequest:
    """Returns the request that reads an object. Helm finds a Release by listing its Secrets."""
    if ref.kind == RELEASE:
        return ApiRequest("list", SECRET, ref.namespace)
    return ApiRequest("get", ref.kind, ref.namespace, ref.name)


def _with_request(answer: Answer[T], request: ApiRequest) -> Answer[T]:
    """Returns the answer. If it is a failure that names no request, it now names this one."""
    if isinstance(answer, Unreadable) and answer.request is None:
        return replace(answer, request=request)
    return answer
