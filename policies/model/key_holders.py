"""The entries of the state that may have the keys to its data, or generate them."""

from dataclasses import dataclass
from functools import cached_property

from . import keys
from .inventory import Inventory
from .kinds import CLAIM_KEYS, CONFIG_MAP, RELEASE, SECRET, is_chart_child, is_custom
from .releases import kinds_in_release
from .resources import Entry
from .values import Props, values_under

_GENERATOR_PACKAGE = "random:"
# The outputs in which the resources of that package have their value.
_GENERATED_OUTPUTS = ("result", "hex", "base64", "b64Std", "b64Url")


@dataclass(frozen=True)
class KeyHolders:
    """Finds those entries from the state alone, so that an unchanged stack needs no read."""

    inventory: Inventory

    @cached_property
    def secrets(self) -> frozenset[Entry]:
        """The Secrets that a workload with a claim reads, or a Release or an operator is given."""
        found = set()
        for entry in self.inventory.state.by_urn.values():
            is_own_secret = entry.kind == SECRET and self.inventory.owns_object(entry)
            if is_own_secret and (
                self._is_read(entry) or self._is_named_by_release_or_operator(entry)
            ):
                found.add(entry)
        return frozenset(found)

    @cached_property
    def rendered_by_charts(self) -> frozenset[Entry]:
        """The holders that a Chart renders. It does that anew in every run."""
        found = set()
        for entry in self.inventory.state.by_urn.values():
            if not is_chart_child(entry.urn) or not self.inventory.owns_object(entry):
                continue
            is_read_config_map = entry.kind == CONFIG_MAP and self._is_read(entry)
            is_workload = entry in self.inventory.claim_workloads
            if entry in self.secrets or is_read_config_map or is_workload:
                found.add(entry)
        return frozenset(found)

    @cached_property
    def releases(self) -> frozenset[Entry]:
        """The Releases that have a claim, or are given one to mount."""
        found = set()
        for entry in self.inventory.state.by_urn.values():
            if entry.kind != RELEASE or not self.inventory.owns_object(entry):
                continue
            names_a_claim = any(values_under(entry.inputs.get("values"), CLAIM_KEYS))
            # The harness renders no chart, so its state does not list a Release's objects.
            may_have_a_claim = (
                self.inventory.is_guarded(entry) or "resourceNames" not in entry.outputs
            )
            if names_a_claim or may_have_a_claim:
                found.add(entry)
        return frozenset(found)

    @cached_property
    def generators(self) -> tuple[Entry, ...]:
        """The resources such as a `RandomPassword`, if the stack has a holder to give one to."""
        entries = self.inventory.state.by_urn.values()
        found = [e for e in entries if e.type.startswith(_GENERATOR_PACKAGE) and not e.external]
        return tuple(found) if found and self._receivers else ()

    def holders_fed_by(self, generator: Entry) -> list[Entry]:
        """Returns the holders that depend on a generator, or have its value in their inputs.

        A Chart's children have no dependency on its values, so only the value shows those.
        """
        values = generated_values(generator.outputs)
        found = []
        for holder in self._receivers:
            texts = list(keys.texts_in(holder.inputs))
            has_value = any(keys.occurs_in(value, texts) for value in values)
            if has_value or generator.urn in holder.dependencies:
                found.append(holder)
        return found

    @cached_property
    def deletion_may_lose_a_key(self) -> frozenset[Entry]:
        """The entries whose deletion may delete the only copy of a key."""
        found = set(self.secrets)
        found.update(each for each in self.generators if self.holders_fed_by(each))
        for release in self.releases:
            if any(kind == SECRET for kind, _ in kinds_in_release(release)):
                found.add(release)
        return frozenset(found)

    @cached_property
    def _receivers(self) -> list[Entry]:
        """The holders that a generated value may be given to, in the order of the state."""
        holders = self.secrets | self.releases | self.inventory.claim_workloads
        return [entry for entry in self.inventory.state.by_urn.values() if entry in holders]

    def _is_read(self, holder: Entry) -> bool:
        for workload in self.inventory.claim_workloads:
            is_beside = workload.ref.namespace == holder.ref.namespace
            if is_beside and keys.references_to(workload.inputs, holder.ref):
                return True
        return False

    def _is_named_by_release_or_operator(self, secret: Entry) -> bool:
        """True if a Release's values or an operator's resource name the Secret."""
        return (secret.ref.namespace, secret.ref.name) in self._named_by_deployers

    @cached_property
    def _named_by_deployers(self) -> set[tuple[str, str]]:
        """Each text that a Release with claims or a custom resource has, with its namespace."""
        custom = [entry for entry in self.inventory.data_holders if is_custom(entry.kind)]
        found: set[tuple[str, str]] = set()
        for entry in (*self.releases, *custom):
            settings = [entry.inputs.get("values"), entry.inputs.get("spec")]
            found.update((entry.ref.namespace, text) for text in keys.texts_in(settings))
        return found


def generated_values(outputs: Props) -> list[str]:
    """Returns a generator's value, in each encoding that it offers."""
    values = [outputs.get(name) for name in _GENERATED_OUTPUTS]
    return [value for value in values if isinstance(value, str) and value]
