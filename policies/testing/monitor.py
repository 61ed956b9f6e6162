"""The resource monitor that a program's SDK calls. It passes the calls to the harness's engine."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from google.protobuf import empty_pb2, struct_pb2
from pulumi.runtime import Mocks, mocks
from pulumi.runtime.proto import resource_pb2

from ..model.kinds import PROVIDER_TYPE, STACK_TYPE, is_kubernetes, kind_of
from ..model.resources import Entry
from ..model.urn import name_of, provider_urn, type_of
from ..model.values import (
    ENCRYPTED,
    HIDDEN,
    UNKNOWN,
    Props,
    Secret,
    SecretText,
    Value,
    map_leaves,
    plain_text,
    text_at,
)
from ..sources import structs, wire, yaml_text
from .engine import Declared, Engine


@dataclass(frozen=True)
class Project:
    """What a program sees of its surroundings."""

    name: str
    stack: str
    config: Mapping[str, str]
    mocks: Mocks | None


class HarnessMonitor(mocks.MockMonitor):
    """Answers the SDK's calls. The base class is used only to ask the user's mocks."""

    def __init__(self, project: Project, engine: Engine) -> None:
        super().__init__(project.mocks)  # type: ignore[arg-type]
        self._project = project
        self._engine = engine
        self._aliases_by_urn: dict[str, list[str]] = {}
        # This maps a plugin version to the reference, `URN::ID`, of its default provider.
        self._default_providers: dict[str, str] = {}
        self._lock = threading.RLock()

    def RegisterResource(self, request: Any) -> Any:
        mocked_outputs = None
        if self._project.mocks and request.custom and not _is_kubernetes_resource(request):
            mocked = super().RegisterResource(request)  # type: ignore[no-untyped-call]
            mocked_outputs = _decode(mocked.object)
        with self._lock:
            urn = self._urn(request.parent, request.type, request.name)
            self._aliases_by_urn[urn] = self._all_aliases(request)
            if request.transforms:
                self._engine.unseen.append(f'The transforms of "{request.name}" were not run.')
            entry = self._engine.register(self._declaration(urn, request, mocked_outputs))
        response = resource_pb2.RegisterResourceResponse(urn=urn, id=entry.id)
        response.object.CopyFrom(_encode(entry.outputs))
        return response

    def ReadResource(self, request: Any) -> Any:
        mocked_outputs = None
        if self._project.mocks:
            mocked = super().ReadResource(request)  # type: ignore[no-untyped-call]
            mocked_outputs = _decode(mocked.properties)
        urn = self._urn(request.parent, request.type, request.name)
        with self._lock:
            outputs = self._engine.read(urn, request.type, request.id, mocked_outputs)
        return resource_pb2.ReadResourceResponse(urn=urn, properties=_encode(outputs))

    def Invoke(self, request: Any) -> Any:
        """Answers a function call. Of the Kubernetes functions, only `yaml:decode` has a result."""
        arguments = _decode(request.args)
        answer: Props
        if request.tok == "kubernetes:yaml:decode":
            documents = yaml_text.load_all(text_at(arguments, "text").encode())
            answer = {"result": [document for document in documents if document]}
        elif request.tok == "pulumi:pulumi:getResource":
            entry = self._engine.results[arguments["urn"]]
            answer = {"urn": entry.urn, "id": entry.id, "state": entry.outputs}
        elif is_kubernetes(request.tok):
            answer = {"result": []}
        elif self._project.mocks:
            return super().Invoke(request)  # type: ignore[no-untyped-call]
        else:
            self._engine.unseen.append(f"The function {request.tok} was not called. Set `mocks`.")
            answer = {}
        response = resource_pb2.ResourceInvokeResponse()
        # The field is named `return`, which is a keyword in Python.
        getattr(response, "return").CopyFrom(_encode(answer))
        return response

    def RegisterStackTransform(self, _request: Any) -> Any:
        self._engine.unseen.append("The stack's transforms were not run.")
        return empty_pb2.Empty()

    def GetDeploymentInfo(self, request: Any) -> Any:
        """Reports support for state migrations, so that a program that has some can run."""
        info = super().GetDeploymentInfo(request)  # type: ignore[no-untyped-call]
        for name, number in resource_pb2.ResourceMonitorFeature.items():
            if name.endswith("MIGRATIONS"):
                info.supportedFeatures.append(number)
        return info

    def _declaration(self, urn: str, request: Any, mocked_outputs: Props | None) -> Declared:
        """Returns a `RegisterResource` request in the form that the engine takes."""
        property_dependencies = {
            key: tuple(dependencies.urns)
            for key, dependencies in request.propertyDependencies.items()
        }
        entry = Entry(
            urn=urn,
            type=request.type,
            id=request.importId,
            custom=request.custom,
            inputs=_inputs(request),
            provider=self._provider_reference(request) if request.custom else "",
            parent=request.parent,
            dependencies=tuple(request.dependencies),
            property_dependencies=property_dependencies,
            protect=request.protect,
            retain_on_delete=request.retainOnDelete,
            deleted_with=request.deletedWith,
            replace_with=tuple(request.replace_with),
            replace_on_changes=tuple(request.replaceOnChanges),
            ignore_changes=tuple(request.ignoreChanges),
            trigger=_replacement_trigger(request),
        )
        delete_before_replace = None
        if request.deleteBeforeReplaceDefined:
            delete_before_replace = request.deleteBeforeReplace
        return Declared(
            entry=entry,
            aliases=tuple(self._aliases_by_urn[urn]),
            delete_before_replace=delete_before_replace,
            remote=request.remote,
            outputs=mocked_outputs,
            migrates=bool(getattr(request, "state_migrations", ())),
        )

    def _provider_reference(self, request: Any) -> str:
        """Returns the resource's provider. A Kubernetes resource without one gets the default."""
        package = request.type.partition(":")[0]
        if request.provider or package != "kubernetes":
            return str(request.provider)
        if request.version not in self._default_providers:
            reference = self._register_default_provider(request.version)
            self._default_providers[request.version] = reference
        return self._default_providers[request.version]

    def _register_default_provider(self, version: str) -> str:
        """Registers a provider with the stack's `kubernetes:` config, and returns its reference.

        Its name is like `default_4_25_0`. Pulumi: `DefaultName` in providers/provider.go.
        """
        name = "default"
        if version:
            name += "_" + version.replace(".", "_")
        provider_config = {
            key.removeprefix("kubernetes:"): value
            for key, value in self._project.config.items()
            if key.startswith("kubernetes:")
        }
        urn = self._urn(parent="", type_token=PROVIDER_TYPE, name=name)
        entry = self._engine.register(Declared(Entry(urn, PROVIDER_TYPE, inputs=provider_config)))
        return f"{urn}::{entry.id or wire.UNKNOWN_TEXT}"

    def _urn(
        self, parent: str, type_token: str, name: str, stack: str = "", project: str = ""
    ) -> str:
        """Returns a resource's URN. Pulumi: `generateURN` in deployment.go."""
        qualified_type = type_token
        if parent:
            parent_type = parent.split("::")[2]
            if parent_type != STACK_TYPE:
                qualified_type = f"{parent_type}${type_token}"
        stack = stack or self._project.stack
        project = project or self._project.name
        return f"urn:pulumi:{stack}::{project}::{qualified_type}::{name}"

    def _all_aliases(self, request: Any) -> list[str]:
        """Returns the URNs of the resource's own aliases, then those inherited from its parent.

        Pulumi: `generateAliases` in step_generator.go.
        """
        own_aliases = [self._alias_urn(request, alias) for alias in request.aliases]
        types_and_names = [(request.type, request.name)]
        for urn in own_aliases:
            types_and_names.append((type_of(urn), name_of(urn)))

        inherited_aliases = []
        for parent_alias in self._aliases_by_urn.get(request.parent, []):
            for type_token, name in types_and_names:
                old_name = _inherited_name(name, name_of(request.parent), name_of(parent_alias))
                inherited_aliases.append(self._urn(parent_alias, type_token, old_name))
        return own_aliases + inherited_aliases

    def _alias_urn(self, request: Any, alias: Any) -> str:
        """Returns an alias as a URN. What the alias leaves out is taken from the resource."""
        if alias.urn:
            return str(alias.urn)
        spec = alias.spec
        parent = spec.parentUrn or request.parent
        return self._urn(
            parent="" if spec.noParent else parent,
            type_token=spec.type or request.type,
            name=spec.name or request.name,
            stack=spec.stack,
            project=spec.project,
        )


def _inherited_name(child_name: str, parent_name: str, old_parent_name: str) -> str:
    """Returns the name that a child had before its parent was renamed.

    If the parent `db` is now `store`, the child `store-data` was `db-data`. A name that does not
    start with the parent's stays as it is. Pulumi: `inheritedChildAlias` in step_generator.go.
    """
    if child_name.startswith(parent_name):
        return old_parent_name + child_name.removeprefix(parent_name)
    return child_name


def _is_kubernetes_resource(request: Any) -> bool:
    """True if the resource's type or its provider is of the Kubernetes package."""
    if is_kubernetes(request.type):
        return True
    return kind_of(request.type, provider_urn(request.provider)) is not None


def _inputs(request: Any) -> Props:
    """Returns the inputs. Like the engine, it adds a provider's `envVarMappings` to them."""
    inputs = dict(_decode(request.object))
    mappings = dict(getattr(request, "envVarMappings", {}))
    if mappings:
        inputs["__internal"] = {"envVarMappings": mappings}
    return inputs


def _replacement_trigger(request: Any) -> Value:
    if not request.HasField("replacement_trigger"):
        return None
    # The decoder takes only a whole Struct.
    wrapper = struct_pb2.Struct()
    wrapper.fields["value"].CopyFrom(request.replacement_trigger)
    return _decode(wrapper).get("value")


def _decode(struct: struct_pb2.Struct) -> Props:
    return structs.decode(struct.SerializeToString())


def _encode(props: Props) -> struct_pb2.Struct:
    struct = struct_pb2.Struct()
    struct.update(map_leaves(props, _encode_leaf))
    return struct


def _encode_leaf(value: Value) -> Value:
    """Returns a scalar in Pulumi's wire format, which has its own form for secrets and unknowns."""
    if value is UNKNOWN:
        return wire.UNKNOWN_TEXT
    if value is ENCRYPTED:
        return _wire_secret(HIDDEN)
    if isinstance(value, SecretText):
        return _wire_secret(plain_text(value))
    if isinstance(value, Secret):
        return _wire_secret(value)
    return value


def _wire_secret(value: Value) -> Props:
    return {wire.SIGNATURE: wire.SECRET, "value": value}
