"""Reads and lists the objects of one cluster, and remembers the answers."""

from collections import Counter

from ..model.answers import ApiRequest
from ..model.kinds import CLAIM, CRD, Kind, ObjectRef, is_custom, manifest_kind, manifest_ref
from ..model.values import Props, text_at
from . import lists, questions
from .memo import Memo
from .plugin import Plugin, UnavailableError
from .read_ahead import ReadAhead, UnjudgedEntries

# A list takes five round trips, three of them for discovery. A read takes two, or one if the object
# is missing. Provider: `setKubeVersionAndAPIVersions` in helm/v4/chart.go.
READS_BEFORE_A_LIST = 5


class ClusterReader:
    """Every method raises `UnavailableError` if the cluster cannot answer."""

    def __init__(self, plugin: Plugin, unjudged: UnjudgedEntries) -> None:
        self._plugin = plugin
        self._read_ahead = ReadAhead(plugin, unjudged)
        self._objects = Memo[Props | None]()
        self._lists = Memo[tuple[Props, ...]]()
        # The keys of these two are namespaces.
        self._claims_read: Counter[str] = Counter()
        self._claims_by_name: dict[str, dict[str, Props] | None] = {}

    def read(self, api_version: str, ref: ObjectRef) -> Props | None:
        """Returns the live object, or None if it is proved to be gone.

        The proof is a list of its kind that succeeds and lacks the object. That list goes through
        the provider that would delete the object. Without the proof this raises, and the forecast
        judges the object from the state.
        """
        found = self.peek(api_version, ref)
        if found is not None:
            return found
        for listed in self.list_objects(api_version, ref.kind.name, ref.namespace):
            if manifest_ref(listed).name == ref.name:
                return listed
        return None

    def peek(self, api_version: str, ref: ObjectRef) -> Props | None:
        """Returns the live object, or None if it is not found. None is no proof that it is gone."""
        return self._objects.get((api_version, ref), lambda: self._fetch(api_version, ref))

    def list_objects(self, api_version: str, kind_name: str, namespace: str) -> tuple[Props, ...]:
        """Returns the objects of a kind. With no namespace, it returns those of the cluster."""
        kind = manifest_kind({"apiVersion": api_version, "kind": kind_name})
        in_whole_cluster = self._lists.answers.get((kind, ""))
        if namespace and in_whole_cluster is not None:
            return tuple(
                listed
                for listed in in_whole_cluster
                if manifest_ref(listed).namespace in ("", namespace)
            )
        try:
            return self._lists.get(
                (kind, namespace), lambda: self._fetch_list(api_version, kind, namespace)
            )
        except UnavailableError as error:
            # The error already names a request if it was the list of CRDs that failed.
            failure = error.answer
            request = failure.request or ApiRequest("list", kind, namespace)
            raise UnavailableError(
                failure.reason, is_fault=failure.is_fault, request=request
            ) from None

    def _fetch(self, api_version: str, ref: ObjectRef) -> Props | None:
        """Returns an object from a batch that has it, or else from a single read."""
        read_ahead = self._read_ahead.take(api_version, ref)
        if read_ahead is not None:
            return read_ahead.value

        is_claim = ref.kind == CLAIM and ref.namespace != ""
        if is_claim and self._claims_read[ref.namespace] >= READS_BEFORE_A_LIST:
            claims = self._try_to_list_claims(ref.namespace)
            if claims is not None:
                return claims.get(ref.name)

        self._read_ahead.before_single_read(api_version, ref)
        found = questions.read_object(self._plugin, api_version, ref)
        if is_claim:
            self._claims_read[ref.namespace] += 1
        return found

    def _try_to_list_claims(self, namespace: str) -> dict[str, Props] | None:
        """Returns the claims of a namespace by name, or None if they cannot be listed.

        This serves claims that the state lacks, and which therefore cannot be read ahead: new ones,
        and those of StatefulSets and Releases. Single reads would do, so a failure is not kept
        as the answer to `list_objects`.
        """
        if namespace in self._claims_by_name:
            return self._claims_by_name[namespace]
        self._claims_by_name[namespace] = None
        claims = self._lists.answers.get((CLAIM, namespace))
        if claims is None:
            try:
                claims = lists.items(self._plugin, "v1", CLAIM.name, namespace, is_optional=True)
            except UnavailableError:
                return None
        if claims is None:
            return None
        self._lists.answers[CLAIM, namespace] = claims
        self._claims_by_name[namespace] = {manifest_ref(claim).name: claim for claim in claims}
        return self._claims_by_name[namespace]

    def _fetch_list(self, api_version: str, kind: Kind, namespace: str) -> tuple[Props, ...]:
        """Lists a kind. A custom kind is listed in whichever API version the cluster serves."""
        found = lists.items(self._plugin, api_version, kind.name, namespace)
        if found is None and is_custom(kind):
            crd = self._crd_of(kind)
            if crd is None:
                return ()
            found = lists.items(self._plugin, lists.served_api_version(crd), kind.name, namespace)
        if found is None:
            raise UnavailableError('the cluster answered "not found" for the list itself')
        return found

    def _crd_of(self, kind: Kind) -> Props | None:
        for crd in self.list_objects(f"{CRD.group}/v1", CRD.name, ""):
            if Kind(text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")) == kind:
                return crd
        return None
