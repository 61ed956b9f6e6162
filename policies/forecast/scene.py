"""Everything that one forecast reads: the state, the run so far, and the cluster."""

from dataclasses import dataclass, field

from ..model.causes import Cause, NotKnown
from ..model.effects import Effect
from ..model.errors import UnavailableError
from ..model.kinds import ObjectRef
from ..model.probe import History, Probe
from ..model.resources import Deployed, Proposed, State
from ..model.run import Run
from ..model.values import SEALED, UNKNOWN, Props, Value, conceal_derived, get, holds, text_at
from . import kubeconfig
from .inventory import Inventory
from .targets import Targets


@dataclass
class Progress:
    """What the earlier steps of this run have settled. Keys are URNs of the state."""

    continued: dict[str, str] = field(default_factory=dict)
    replaced: dict[str, Cause] = field(default_factory=dict)
    deleted_first: set[str] = field(default_factory=set)
    undecided: dict[str, NotKnown] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    unchanged: set[str] = field(default_factory=set)
    proposals: dict[str, Proposed] = field(default_factory=dict)
    held: dict[str, "Held"] = field(default_factory=dict)


@dataclass(frozen=True)
class Held:
    """Effects that wait for the result of a preview, which shows what an input depends on."""

    key: str
    if_known: tuple[Effect, ...]
    if_unknown: tuple[Effect, ...]


@dataclass(frozen=True)
class Scene:
    inventory: Inventory
    run: Run
    probe: Probe
    targets: Targets
    progress: Progress = field(default_factory=Progress)
    # False where the cluster has nothing to add: the edit is undecided, or already done.
    ask_cluster: bool = True
    # Why reads failed during the present step.
    not_read: list[str] = field(default_factory=list)
    servers: dict[Deployed, str | None] = field(default_factory=dict)

    @property
    def state(self) -> State:
        return self.inventory.state

    def settings_for(self, resource: Deployed) -> Props:
        """The provider settings that reach the object: the new ones, whose token may be fresher."""
        urn = resource.provider_urn
        new = self.progress.proposals.get(urn)
        if new and urn not in self.progress.replaced and not holds(new.props, UNKNOWN):
            return new.props
        return self.inventory.settings_of(resource)

    def live(
        self, provider: Props, api_version: str, ref: ObjectRef, recorded: Props
    ) -> Props | None:
        """The object now, or None if it is gone. Where the cluster cannot say: `recorded`."""
        try:
            if self.ask_cluster:
                return self.probe.read(_usable(provider), api_version, ref)
        except UnavailableError as error:
            self.not_read.append(str(error))
        return recorded

    def live_object(self, resource: Deployed) -> Props | None:
        api_version = text_at(resource.outputs, "apiVersion")
        found = self.live(self.settings_for(resource), api_version, resource.ref, resource.outputs)
        return with_secrets_of(found, resource.inputs.get("spec"))

    def reaches(self, resource: Deployed) -> bool:
        failures = len(self.not_read)
        self.live_object(resource)
        return len(self.not_read) == failures

    def history(self, release: Deployed) -> History | None:
        """Helm's records of the release, or None if it is gone. Raises `UnavailableError`."""
        revision = int(get(release.outputs, "status", "revision") or 1)
        return self.probe.history(_usable(self.settings_for(release)), release.ref, revision)

    def server_of(self, resource: Deployed) -> str | None:
        provider = self.state.provider_of(resource)
        if provider and provider not in self.servers:
            self.servers[provider] = kubeconfig.server_of(provider.inputs, self.probe, self.run.env)
        return self.servers[provider] if provider else None

    def same_cluster(self, a: Deployed, b: Deployed) -> bool:
        if a.provider == b.provider:
            return True
        return self.server_of(a) is not None and self.server_of(a) == self.server_of(b)


def with_secrets_of(live: Props | None, source: Value) -> Props | None:
    """Only the spec is ever quoted. A name is no secret from anyone who can read the state."""
    if live is None or "spec" not in live:
        return live
    return {**live, "spec": conceal_derived(live["spec"], source)}


def _usable(provider: Props) -> Props:
    if holds(provider, SEALED):
        raise UnavailableError("the provider's settings are encrypted")
    if holds(provider, UNKNOWN):
        raise UnavailableError("the provider's settings are not known yet")
    return provider
