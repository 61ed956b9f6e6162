"""Resources as they are deployed, and as the program proposes them."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property

from .frozen import dataclass
from .kinds import RELEASE, Kind, ObjectRef, object_kind
from .urn import name_of, provider_urn
from .values import HIDDEN, UNKNOWN, Props, SecretText, Value, get, holds, list_at, text_at


def _is_patch(type_token: str, kind: Kind | None) -> bool:
    return kind is not None and type_token.endswith(f":{kind.name}Patch")


@dataclass(frozen=True, eq=False)
class Deployed:
    """One entry of the state. Two entries can share a URN, so they compare by identity."""

    urn: str
    type: str
    id: str = ""
    custom: bool = True
    inputs: Props = field(default_factory=dict, repr=False)
    outputs: Props = field(default_factory=dict, repr=False)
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
    trigger: Value = field(default=None, repr=False)
    tainted: bool = False
    external: bool = False
    pending_delete: bool = False
    pending_replacement: bool = False
    failed: bool = False
    created: str = ""
    modified: str = ""

    @cached_property
    def kind(self) -> Kind | None:
        kind = object_kind(self.type, self.provider_urn, lambda: self.inputs)
        return kind if self.custom else None

    @property
    def is_patch(self) -> bool:
        return _is_patch(self.type, self.kind)

    @property
    def applied(self) -> Props:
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
        return [text_at(o, "uid") for o in list_at(self.outputs, "metadata", "ownerReferences")]

    def is_kept(self, ignore_protect: bool) -> bool:
        """True if its options in the state stop Pulumi from deleting its object."""
        return self.retain_on_delete or (self.protect and not ignore_protect)

    @property
    def label(self) -> str:
        return f"{self.ref}" if self.kind else f'{self.type} "{name_of(self.urn)}"'

    @cached_property
    def ref(self) -> ObjectRef:
        """The object. Its ID spells it out even where the state holds the name as a secret."""
        where = self.outputs if self.kind == RELEASE else get(self.outputs, "metadata")

        def part(key: str, from_id: str) -> str:
            value = get(where, key)
            if value is None or isinstance(value, str):
                return value or from_id
            return SecretText(from_id or HIDDEN)

        namespace, _, name = self.id.rpartition("/")
        kind = self.kind or Kind("", self.type)
        return ObjectRef(kind, namespace and part("namespace", namespace), part("name", name))


@dataclass(frozen=True)
class State:
    """The stack before this run, in dependency order."""

    resources: tuple[Deployed, ...] = ()

    @cached_property
    def by_urn(self) -> Mapping[str, Deployed]:
        return {r.urn: r for r in self.resources if not r.pending_delete}

    @cached_property
    def _by_reference(self) -> Mapping[str, Deployed]:
        return {f"{r.urn}::{r.id}": r for r in self.resources if ":providers:" in r.type}

    def provider_of(self, resource: Deployed) -> Deployed | None:
        return self._by_reference.get(resource.provider)

    def settings_of(self, resource: Deployed) -> Props:
        provider = self.provider_of(resource)
        return provider.inputs if provider else {}

    def match(self, new: "Proposed") -> Deployed | None:
        """The entry that `new` continues: by its URN first, then by an alias."""
        return next((self.by_urn[u] for u in (new.urn, *new.aliases) if u in self.by_urn), None)


@dataclass(frozen=True)
class Planned:
    """What the engine has already decided, according to `pulumi preview --json`."""

    replaces: bool = False
    # The paths that change, or for a replacement those that force it.
    fields: tuple[str, ...] = ()
    delete_first: bool | None = None


@dataclass(frozen=True)
class Proposed:
    """A resource as the engine shows it. Its properties are decoded on first use."""

    urn: str
    type: str
    load: Callable[[], Props] = field(repr=False)
    provider: "Proposed | None" = None
    aliases: tuple[str, ...] = ()
    ignore_changes: tuple[str, ...] = ()
    delete_before_replace: bool | None = None
    protect: bool = False
    planned: Planned | None = None
    # The engine sends these two only with the result.
    dependencies: tuple[str, ...] = ()
    property_dependencies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def props(self) -> Props:
        """The inputs; in the result of a run, the outputs."""
        return self.load()

    @property
    def settings(self) -> Props:
        return self.provider.props if self.provider else {}

    @property
    def is_configured(self) -> bool:
        """With an unknown setting the engine does not call the provider, to fill in anything."""
        return not holds(self.settings, UNKNOWN)

    @cached_property
    def kind(self) -> Kind | None:
        provider = self.provider.urn if self.provider else ""
        return object_kind(self.type, provider, lambda: self.props)

    @property
    def is_patch(self) -> bool:
        return _is_patch(self.type, self.kind)
