"""What the forecast may ask of the world outside the state."""

from dataclasses import dataclass, field
from typing import Protocol

from .kinds import ObjectRef
from .values import Props


@dataclass(frozen=True)
class Revision:
    """One revision of a Helm release, as Helm stored it."""

    objects: tuple[Props, ...] = field(repr=False)
    hooks: tuple[Props, ...] = field(default=(), repr=False)
    values: Props = field(default_factory=dict, repr=False)
    chart_defaults: Props = field(default_factory=dict, repr=False)
    chart_version: str = ""


@dataclass(frozen=True)
class History:
    """An uninstall works from the latest revision, an upgrade from the last that was deployed."""

    latest: Revision
    deployed: Revision


@dataclass(frozen=True)
class Render:
    objects: tuple[Props, ...] = field(repr=False)
    # Template file to kind, where `lookup` or `.Release.IsUpgrade` may decide whether it is there.
    conditional: tuple[tuple[str, str], ...] = ()


class Probe(Protocol):
    """All but `file` raise `UnavailableError`. `provider` is a Kubernetes provider's inputs."""

    def file(self, path: str) -> bytes | None:
        """A file's content, with `path` resolved as the provider does. None if it is no file."""

    def read(self, provider: Props, api_version: str, ref: ObjectRef) -> Props | None:
        """The live object, or None if it is gone."""

    def history(self, provider: Props, release: ObjectRef, revision: int) -> History | None:
        """Helm's records, searched from `revision`. None if the release is gone."""

    def render(self, provider: Props, release: Props, values: Props) -> Render:
        """The chart of a Release's inputs, with hooks and without `crds/`."""
