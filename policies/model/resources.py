"""Resources as they are deployed, and as the program proposes them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .kinds import RELEASE, Kind, ObjectRef, is_provider, object_kind
from .urn import name_of, provider_urn
from .values import HIDDEN, Props, SecretText, Value, get, has_unknown, list_at, text_at


def _is_patch(type_token: str, kind: Kind | None) -> bool:
    return kind is not None and type_token.endswith(f":{kind.name}Patch")


@dataclass(frozen=True, eq=False)
class Entry:
    """The record of one resource in the state.

    After an interrupted replacement two entries share a URN, so entries compare by identity.
    """

    urn: str
    type: str
    id: str = ""
    # False for a component, which has no object of its own.
    custom: bool = True
    inputs: Props = field(default_factory=dict, repr=False)
    outputs: Props = field(default_factory=dict, repr=False)
    # A provider reference, `URN::ID`.
    provider: str = ""
    parent: str = ""
    dependencies: tuple[str, ...] = ()
    property_dependencies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    protect: bool = False
    retain_on_delete: bool = False
    deleted_with: str = ""
    replace_with: tuple[str, ...] = ()
    replace_on_changes: tuple[str, ...] = ()
    ignore_changes: tuple[str, ...] = ()
    # The value of `replacementTrigger`.
    trigger: Value = field(default=None, repr=False)
    tainted: bool = False
    # True for a `.get()`.
    external: bool = False
    # True if it has been replaced, and the update stopped before it deleted this old object.
    pending_delete: bool = False
    # True if its object has been deleted, and the update stopped before it created the new one.
    pending_replacement: bool = False
    # True if its last create or update failed to become ready.
    failed: bool = False
    created: str = ""
    modified: str = ""

    @cached_property
    def kind(self) -> Kind | None:
        """The Kubernetes kind, or None for any other resource."""
        if not self.custom:
            return None
        return object_kind(self.type, self.provider_urn, lambda: self.inputs)

    @property
    def is_patch(self) -> bool:
        return _is_patch(self.type, self.kind)

    @property
    def applied_inputs(self) -> Props:
        """The provider's own record of the inputs, which it reads in place of the engine's."""
        recorded = self.outputs.get("__inputs")
        return recorded if isinstance(recorded, Mapping) else self.inputs

    @property
    def field_manager(self) -> str:
        return text_at(self.outputs, "__fieldManager")

    @property
    def provider_urn(self) -> str:
        return provider_urn(self.provider)

    @property
    def uid(self) -> str:
        return text_at(self.outputs, "metadata", "uid")

    @property
    def owner_uids(self) -> list[str]:
        owners = list_at(self.outputs, "metadata", "ownerReferences")
        return [text_at(owner, "uid") for owner in owners]

    def is_kept(self, ignore_protect: bool) -> bool:
        """True if its options in the state stop Pulumi from deleting its object."""
        return self.retain_on_delete or (self.protect and not ignore_protect)

    @property
    def label(self) -> str:
        """How a message names the entry."""
        if self.kind:
            return f"{self.ref}"
        return f'{self.type} "{name_of(self.urn)}"'

    @cached_property
    def ref(self) -> ObjectRef:
        """The entry's object. Its ID is `NAMESPACE/NAME`, or `NAME` if it is cluster-wide."""
        metadata = self.outputs if self.kind == RELEASE else get(self.outputs, "metadata")
        namespace, _, name = self.id.rpartition("/")
        if namespace:
            namespace = _output_or_id(get(metadata, "namespace"), namespace)
        name = _output_or_id(get(metadata, "name"), name)
        return ObjectRef(self.kind or Kind("", self.type), namespace, name)


def _output_or_id(output: Value, from_id: str) -> str:
    """Returns a name from the outputs, or else from the ID. One that is encrypted stays secret."""
    if output is None or isinstance(output, str):
        return output or from_id
    return SecretText(from_id or HIDDEN)


@dataclass(frozen=True)
class State:
    """The stack before this run, in dependency order."""

    resources: tuple[Entry, ...] = ()

    @cached_property
    def by_urn(self) -> Mapping[str, Entry]:
        """The entries by URN, without those that are only waiting to be deleted."""
        return {entry.urn: entry for entry in self.resources if not entry.pending_delete}

    @cached_property
    def _providers_by_reference(self) -> Mapping[str, Entry]:
        providers = [entry for entry in self.resources if is_provider(entry.type)]
        return {f"{entry.urn}::{entry.id}": entry for entry in providers}

    def entries(self, urns: Iterable[str]) -> list[Entry]:
        """Returns the entry of each URN that has one."""
        return [self.by_urn[urn] for urn in urns if urn in self.by_urn]

    def provider_of(self, entry: Entry) -> Entry | None:
        return self._providers_by_reference.get(entry.provider)

    def provider_config_of(self, entry: Entry) -> Props:
        """Returns the inputs of the provider that the entry was deployed with."""
        provider = self.provider_of(entry)
        return provider.inputs if provider else {}

    def match(self, new: "Proposed") -> Entry | None:
        """Returns the entry of a resource of the program: by its URN, or else by an alias.

        Pulumi: `getOldResource` in step_generator.go.
        """
        for urn in (new.urn, *new.aliases):
            if urn in self.by_urn:
                return self.by_urn[urn]
        return None


@dataclass(frozen=True)
class PlannedStep:
    """What the engine has already decided, according to `pulumi preview --json`."""

    replaces: bool = False
    # The paths that change, or for a replacement those that force it.
    fields: tuple[str, ...] = ()
    # None if the plan does not show the order.
    delete_first: bool | None = None


@dataclass(frozen=True)
class Proposed:
    """A resource of the program, as the engine shows it to a policy.

    Its properties are decoded on first use.
    """

    urn: str
    type: str
    load: Callable[[], Props] = field(repr=False)
    provider: "Proposed | None" = None
    aliases: tuple[str, ...] = ()
    ignore_changes: tuple[str, ...] = ()
    delete_before_replace: bool | None = None
    protect: bool = False
    # Only `k8s-guard check` has this, since it judges a saved plan.
    planned: PlannedStep | None = None
    # The engine sends these two only with the result.
    dependencies: tuple[str, ...] = ()
    property_dependencies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def props(self) -> Props:
        """The inputs; in the result of a run, the outputs."""
        return self.load()

    @property
    def provider_config(self) -> Props:
        return self.provider.props if self.provider else {}

    @property
    def is_configured(self) -> bool:
        """False while the provider's config has an unknown value.

        The engine then does not call the provider, so no name or namespace has been filled in.
        """
        return not has_unknown(self.provider_config)

    @cached_property
    def kind(self) -> Kind | None:
        provider = self.provider.urn if self.provider else ""
        return object_kind(self.type, provider, lambda: self.props)

    @property
    def is_patch(self) -> bool:
        return _is_patch(self.type, self.kind)
