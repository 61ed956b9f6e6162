"""What a policy reports besides effects. Notices that compare equal are explained once."""

from dataclasses import field

from .effects import Effect
from .frozen import dataclass
from .kinds import Kind, ObjectRef
from .resources import Deployed, Proposed


@dataclass(frozen=True)
class OnDefaultProvider:
    new: Proposed = field(compare=False)
    # Giving it a provider would replace it.
    trapped: bool


@dataclass(frozen=True)
class LostProvider:
    old: Deployed = field(compare=False)
    losses: tuple[Effect, ...] = field(compare=False)


@dataclass(frozen=True)
class AmbientProvider:
    urn: str = field(compare=False)


@dataclass(frozen=True)
class Unprotected:
    """A guarded object has neither `protect` nor the lock, and `requireProtect` is on."""

    new: Proposed = field(compare=False)


@dataclass(frozen=True)
class NotPreviewed:
    """An update had no preview, and the pack could not run one."""

    reason: str
    # The objects that the update could delete.
    objects: tuple[ObjectRef, ...]


@dataclass(frozen=True)
class UnusedApproval:
    approval_id: str


@dataclass(frozen=True)
class WrongSettings:
    problems: tuple[str, ...]


@dataclass(frozen=True)
class MisspeltKind:
    """An entry of `guardedKinds` that nearly names a kind of the stack. It never blocks."""

    listed: Kind
    found: Kind


@dataclass(frozen=True)
class Failure:
    reason: str
    # The one resource that it concerns, if it is only one.
    urn: str = field(default="", compare=False)
    # The program has no Kubernetes resource, so it is not refused.
    passes: bool = False


_OfProviders = OnDefaultProvider | LostProvider | AmbientProvider
_OfSettings = UnusedApproval | WrongSettings | MisspeltKind
Notice = _OfProviders | _OfSettings | Unprotected | NotPreviewed | Failure
