"""The questions that may be asked of the world outside the state, and their answers."""

from dataclasses import field
from typing import Generic, Protocol, TypeVar

from .frozen import dataclass
from .kinds import ObjectRef
from .resources import Deployed, State
from .values import Path, Props

T = TypeVar("T")


@dataclass(frozen=True)
class Found(Generic[T]):
    value: T = field(repr=False)


class Gone:
    """The cluster says that there is no such thing."""


@dataclass(frozen=True)
class Unreadable:
    # A clause for the user. It holds no secret.
    reason: str


Answer = Found[T] | Gone | Unreadable


@dataclass(frozen=True)
class Context:
    """What a provider's settings select in its kubeconfig."""

    server: str
    namespace: str
    cluster: Props


@dataclass(frozen=True)
class Diff:
    """A provider's comparison of an entry with new inputs."""

    changed: tuple[Path, ...] = ()
    replaces: tuple[Path, ...] = ()
    delete_first: bool = False


@dataclass(frozen=True, repr=False)
class Hook:
    """One document of a chart that is a hook. A List has several objects."""

    kind: str
    events: frozenset[str]
    delete_policies: frozenset[str]
    objects: tuple[Props, ...]


@dataclass(frozen=True, repr=False)
class Revision:
    """One revision of a Helm release. It has the objects that may hold, own or mount a claim."""

    objects: tuple[Props, ...]
    hooks: tuple[Hook, ...] = ()
    values: Props = field(default_factory=dict)
    chart_defaults: Props = field(default_factory=dict)
    number: int = 0
    status: str = ""


@dataclass(frozen=True)
class History:
    """An uninstall works from the latest revision, an upgrade from the last that was deployed."""

    latest: Revision
    deployed: Revision


@dataclass(frozen=True, repr=False)
class Order:
    """What Helm is asked to render."""

    # A Release's inputs.
    release: Props
    values: Props
    # 1 is an install.
    revision: int = 1
    # False under `reuseValues`, where the old chart's defaults are among the values instead.
    with_defaults: bool = True
    # Those that the cluster is known to have, for where it cannot be asked.
    api_versions: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Render:
    objects: tuple[Props, ...]
    hooks: tuple[Hook, ...] = ()
    # What it had to assume, if it could not use the cluster.
    blind: str = ""


class World(Protocol):
    """`settings` are the inputs of a Kubernetes provider."""

    def context(self, settings: Props) -> Found[Context] | Unreadable: ...

    def read(self, settings: Props, api_version: str, ref: ObjectRef) -> Answer[Props]: ...

    def items(
        self, settings: Props, api_version: str, kind: str, namespace: str
    ) -> Found[tuple[Props, ...]] | Unreadable:
        """The objects of a kind. With no namespace, those of the whole cluster."""

    def diff(
        self, settings: Props, old: Deployed, inputs: Props, ignored: tuple[str, ...]
    ) -> Found[Diff] | Unreadable:
        """For an object, a Release or a provider, whose settings are then its new inputs."""

    def refresh(self, settings: Props, old: Deployed) -> Answer[Props]:
        """The outputs that a refresh gives an object or a Release."""

    def state(self) -> Found[State] | Unreadable:
        """As the backend has it by now. Secrets are sealed."""

    def history(self, settings: Props, release: ObjectRef) -> Answer[History]: ...

    def render(self, settings: Props, order: Order) -> Found[Render] | Unreadable:
        """What Helm would apply, after the post-renderer and without `crds/`."""


def same_server(world: World, a: Props, b: Props) -> bool | None:
    """None where it cannot be told."""
    match world.context(a), world.context(b):
        case Found(one), Found(other) if one.server and other.server:
            return one.server == other.server
        case _:
            return None
