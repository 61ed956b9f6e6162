"""Runs a Pulumi program in process, and turns its calls into declarations for the engine."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import yaml
from google.protobuf import empty_pb2, struct_pb2
from pulumi.runtime import Mocks, config, mocks, settings
from pulumi.runtime.proto import resource_pb2
from pulumi.runtime.stack import run_in_stack

from ..model.frozen import dataclass
from ..model.kinds import PROVIDER_TYPE, STACK_TYPE, is_kubernetes, kind_of
from ..model.resources import Deployed
from ..model.urn import name_of, provider_urn
from ..model.values import (
    HIDDEN,
    SEALED,
    UNKNOWN,
    Props,
    Secret,
    Value,
    map_leaves,
    reveal,
    text_at,
)
from ..sources import structs, wire
from .engine import Declared, Engine

Program = Callable[[], object]


@dataclass(frozen=True)
class Project:
    name: str
    stack: str
    config: Mapping[str, str]
    mocks: Mocks | None


def run_program(program: Program, project: Project, engine: Engine) -> None:
    def run() -> None:
        given = (project.name, project.stack, _Monitor(project, engine), mocks.MockEngine(None))
        settings.configure(settings.Settings(*given, dry_run=engine.run.preview))
        secret = [key for key, value in project.config.items() if isinstance(value, Secret)]
        config.set_all_config({key: reveal(text) for key, text in project.config.items()}, secret)

        def declare() -> Any:
            result = program()
            # An Output can be awaited too, but only a coroutine has to be.
            return result if asyncio.iscoroutine(result) else None

        asyncio.run(run_in_stack(declare))

    # With a loop and settings of its own, so that the test's own Pulumi mocks are left alone.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(contextvars.Context().run, run).result()


def _decoded(struct: struct_pb2.Struct) -> Props:
    return structs.decode(struct.SerializeToString())


def _is_ours(request: Any) -> bool:
    return is_kubernetes(request.type) or bool(
        kind_of(request.type, provider_urn(request.provider))
    )


def _inputs(request: Any) -> Props:
    """The engine keeps a provider's `envVarMappings` among its inputs."""
    mappings = dict(getattr(request, "envVarMappings", {}))
    internal = {"__internal": {"envVarMappings": mappings}} if mappings else {}
    return {**_decoded(request.object), **internal}


def _encoded(props: Props) -> struct_pb2.Struct:
    def marked(value: Value) -> Value:
        if isinstance(value, Secret) or value is SEALED:
            plain = (
                reveal(value) if isinstance(value, str) else HIDDEN if value is SEALED else value
            )
            return {wire.SIGNATURE: wire.SECRET, "value": plain}
        return wire.UNKNOWN_TEXT if value is UNKNOWN else value

    struct = struct_pb2.Struct()
    struct.update(map_leaves(props, marked))
    return struct


class _Monitor(mocks.MockMonitor):
    """The SDK's own monitor is left to ask the user's mocks."""

    def __init__(self, project: Project, engine: Engine) -> None:
        super().__init__(project.mocks)  # type: ignore[arg-type]
        self._project = project
        self._engine = engine
        self._aliases: dict[str, list[str]] = {}
        self._defaults: dict[str, str] = {}
        self._lock = threading.RLock()

    def _urn(
        self, parent: str, type_token: str, name: str, stack: str = "", project: str = ""
    ) -> str:
        parents = parent.split("::")[2] if parent else STACK_TYPE
        types = type_token if parents == STACK_TYPE else f"{parents}${type_token}"
        where = f"{stack or self._project.stack}::{project or self._project.name}"
        return f"urn:pulumi:{where}::{types}::{name}"

    def _own_aliases(self, request: Any) -> Iterator[str]:
        for alias in request.aliases:
            spec = alias.spec
            parent = "" if spec.noParent else spec.parentUrn or request.parent
            names = (spec.type or request.type, spec.name or request.name)
            yield alias.urn or self._urn(parent, *names, spec.stack, spec.project)

    def _all_aliases(self, request: Any) -> list[str]:
        """A child follows its parent's aliases; so does a name that starts with the parent's."""
        own = [*self._own_aliases(request)]
        forms = [(request.type, request.name)]
        forms += [(urn.split("::")[2].rpartition("$")[2], name_of(urn)) for urn in own]
        prefix = name_of(request.parent)
        return own + [
            self._urn(
                parent,
                type_token,
                name_of(parent) + name.removeprefix(prefix) if name.startswith(prefix) else name,
            )
            for parent in self._aliases.get(request.parent, ())
            for type_token, name in forms
        ]

    def _provider(self, request: Any) -> str:
        package = request.type.partition(":")[0]
        if request.provider or package != "kubernetes":
            return f"{request.provider}"
        if request.version not in self._defaults:
            name = "_".join(filter(None, ("default", *request.version.split("."))))
            given = self._project.config.items()
            inputs = {k.partition(":")[2]: v for k, v in given if k.startswith("kubernetes:")}
            urn = self._urn("", PROVIDER_TYPE, name)
            made = self._engine.register(Declared(Deployed(urn, PROVIDER_TYPE, inputs=inputs)))
            self._defaults[request.version] = f"{urn}::{made.id or wire.UNKNOWN_TEXT}"
        return self._defaults[request.version]

    def RegisterResource(self, request: Any) -> Any:
        outputs = None
        if self._project.mocks and request.custom and not _is_ours(request):
            outputs = _decoded(super().RegisterResource(request).object)  # type: ignore[no-untyped-call]
        with self._lock:
            urn = self._urn(request.parent, request.type, request.name)
            self._aliases[urn] = self._all_aliases(request)
            if request.transforms:
                self._engine.unseen.append(f'The transforms of "{request.name}" were not run.')
            made = self._engine.register(self._declared(urn, request, outputs))
        response = resource_pb2.RegisterResourceResponse(urn=urn, id=made.id)
        response.object.CopyFrom(_encoded(made.outputs))
        return response

    def _declared(self, urn: str, request: Any, outputs: Props | None) -> Declared:
        trigger = struct_pb2.Struct()
        if request.HasField("replacement_trigger"):
            trigger.fields["value"].CopyFrom(request.replacement_trigger)
        entry = Deployed(
            urn,
            request.type,
            id=request.importId,
            custom=request.custom,
            inputs=_inputs(request),
            provider=self._provider(request) if request.custom else "",
            parent=request.parent,
            dependencies=tuple(request.dependencies),
            property_dependencies={
                key: tuple(found.urns) for key, found in request.propertyDependencies.items()
            },
            protect=request.protect,
            retain_on_delete=request.retainOnDelete,
            deleted_with=request.deletedWith,
            replace_with=tuple(request.replace_with),
            replace_on_changes=tuple(request.replaceOnChanges),
            ignore_changes=tuple(request.ignoreChanges),
            trigger=_decoded(trigger).get("value"),
        )
        delete_first = request.deleteBeforeReplace if request.deleteBeforeReplaceDefined else None
        aliases, migrates = (
            tuple(self._aliases[urn]),
            bool(getattr(request, "state_migrations", ())),
        )
        return Declared(entry, aliases, delete_first, request.remote, outputs, migrates)

    def GetDeploymentInfo(self, request: Any) -> Any:
        info = super().GetDeploymentInfo(request)  # type: ignore[no-untyped-call]
        features = resource_pb2.ResourceMonitorFeature.items()
        info.supportedFeatures.extend(n for name, n in features if name.endswith("MIGRATIONS"))
        return info

    def ReadResource(self, request: Any) -> Any:
        outputs = None
        if self._project.mocks:
            outputs = _decoded(super().ReadResource(request).properties)  # type: ignore[no-untyped-call]
        urn = self._urn(request.parent, request.type, request.name)
        with self._lock:
            outputs = self._engine.read(urn, request.type, request.id, outputs)
        return resource_pb2.ReadResourceResponse(urn=urn, properties=_encoded(outputs))

    def RegisterStackTransform(self, _request: Any) -> Any:
        self._engine.unseen.append("The stack's transforms were not run.")
        return empty_pb2.Empty()

    def Invoke(self, request: Any) -> Any:
        arguments = _decoded(request.args)
        answer: Props = {"result": []} if is_kubernetes(request.tok) else {}
        if request.tok == "kubernetes:yaml:decode":
            documents = yaml.load_all(text_at(arguments, "text"), _Manifests)
            answer = {"result": [document for document in documents if document]}
        elif request.tok == "pulumi:pulumi:getResource":
            made = self._engine.results[arguments["urn"]]
            answer = {"urn": made.urn, "id": made.id, "state": made.outputs}
        elif self._project.mocks and not is_kubernetes(request.tok):
            return super().Invoke(request)  # type: ignore[no-untyped-call]
        elif not is_kubernetes(request.tok):
            self._engine.unseen.append(f"The function {request.tok} was not called. Set `mocks`.")
        response = resource_pb2.ResourceInvokeResponse()
        getattr(response, "return").CopyFrom(_encoded(answer))
        return response


class _Manifests(yaml.SafeLoader):
    """To Kubernetes a date is a string."""


_Manifests.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
