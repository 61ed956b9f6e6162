"""What the CLI was asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Run:
    preview: bool = True
    skip_preview: bool = False
    refresh: bool = False
    ignore_protect: bool = False
    replace: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    target_dependents: bool = False
    excludes: tuple[str, ...] = ()
    exclude_dependents: bool = False
    # Before CLI 3.151 the engine replaces whatever moves to or from an explicit provider.
    legacy_engine: bool = False
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def partial(self) -> bool:
        return bool(self.targets or self.excludes)
