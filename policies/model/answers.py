"""The questions that may be asked of the world outside the state, and their answers."""

from dataclasses import dataclass, field
from typing import Generic, Literal, Protocol, TypeVar

from .kinds import Kind, ObjectRef
from .resources import Entry, State
from .values import Path, Props

T = TypeVar("T")


@dataclass(frozen=True)
class Found(Generic[T]):
    value: T = field(repr=False)


class Gone:
    """The cluster has shown that it could have found the object, and does not have it."""


@dataclass(frozen=True)
class ApiRequest:
    """A request to the API server, in the words of a Role."""

    verb: Literal["get", "list"]
    kind: Kind
    # Empty for the whole cluster.
    namespace: str
    name: str = ""


@dataclass(frozen=True)
class Unreadable:
    # A clause for the user. It holds no secret.
    reason: str
    # False if the cluster was not meant to be asked, as with `liveCluster` off.
    is_fault: bool = True
    # The request that failed. It may be a list that was to prove an object gone.
    request: ApiRequest | None = None


Answer = Found[T] | Gone | Unreadable


@dataclass(frozen=True)
class Context:
    """The context that a provider's config selects in its kubeconfig."""

    server: str
    namespace: str
    # The fields of the cluster entry, such as `server`.
    cluster: Props
    # The flags that make kubectl select it. Empty if the provider follows the current context.
    kubectl_flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Diff:
    """A provider's comparison of an entry with new inputs."""

    changed: tuple[Path, ...] = ()
    # The changed paths that force a replacement.
    replaces: tuple[Path, ...] = ()
    delete_first: bool = False


@dataclass(frozen=True, repr=False)
class Hook:
    """A Helm hook. It is one object, unless its `kind` is List."""

    kind: str
    events: frozenset[str]
    delete_policies: frozenset[str]
    objects: tuple[Props, ...]


@dataclass(frozen=True, repr=False)
class Revision:
    """One revision of a Helm release. It has the objects that may matter to data or its keys."""

    objects: tuple[Props, ...]
    hooks: tuple[Hook, ...] = ()
    values: Props = field(default_factory=dict)
    chart_defaults: Props = field(default_factory=dict)
    number: int = 0
    status: str = ""


@dataclass(frozen=True)
class History:
    """Helm's records of a release.

    An uninstall works from the latest revision, and an upgrade from the last that was deployed.
    """

    latest: Revision
    deployed: Revision


@dataclass(frozen=True, repr=False)
class RenderRequest:
    """What Helm is asked to render."""

    # A Release's inputs.
    release: Props
    values: Props
    # 1 is an install.
    revision: int = 1
    # False under `reuseValues`, where the old chart's defaults are among the values instead.
    with_defaults: bool = True
    # The API versions that the cluster is known to have. They are used if it cannot be asked.
    api_versions: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Render:
    """What a chart renders to."""

    objects: tuple[Props, ...]
    hooks: tuple[Hook, ...] = ()
    # A clause for the user on what had to be assumed. Empty if the render could use the cluster.
    assumptions: str = ""
    # True if those are due to a failed read, and not because `liveCluster` is off.
    read_has_failed: bool = False


class Sources(Protocol):
    """Answers the forecast's questions: from a real cluster, or from a stand-in for one."""

    def context(self, provider_config: Props) -> Found[Context] | Unreadable:
        """Returns the context that the provider selects. This reads only the kubeconfig."""

    def read(self, provider_config: Props, api_version: str, ref: ObjectRef) -> Answer[Props]:
        """Returns the live object. The answer is `Gone` only with proof."""

    def peek(self, provider_config: Props, api_version: str, ref: ObjectRef) -> Props | None:
        """Returns the live object, or None if it is missing or unreadable. This needs no proof."""

    def list_objects(
        self, provider_config: Props, api_version: str, kind: str, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        """Returns the objects of a kind. With no namespace, those of the whole cluster."""

    def list_namespace(
        self, provider_config: Props, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        """Returns a namespace's objects of every custom kind, and of the common built-in kinds."""

    def parse_yaml(self, text: str) -> Props | None:
        """Returns the map in a YAML text, or None if it is malformed or has something else."""

    def diff(
        self, provider_config: Props, old: Entry, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff] | Unreadable:
        """Returns the plugin's diff. For a provider, `provider_config` is its new inputs."""

    def refresh(self, provider_config: Props, old: Entry) -> Answer[Props]:
        """Returns the outputs that a refresh gives an object or a Release."""

    def state(self) -> Found[State] | Unreadable:
        """Returns the state as the backend has it by now, with its secrets still encrypted."""

    def history(self, provider_config: Props, release: ObjectRef) -> Answer[History]:
        """Returns Helm's records of a release."""

    def render(self, provider_config: Props, request: RenderRequest) -> Found[Render] | Unreadable:
        """Returns what Helm would apply, after the post-renderer and without `crds/`."""
