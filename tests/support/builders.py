"""Builds resources as entries of `pulumi stack export`, and judges an edit between two states."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from policies.assembly import build_judge
from policies.model.answers import Found, Gone, History, Render, Revision, Unreadable
from policies.model.kinds import PROVIDER_TYPE, RELEASE, STACK_TYPE, manifest_ref
from policies.model.resources import Proposed
from policies.model.run import Run
from policies.model.values import merge
from policies.sources import state, yaml_text
from policies.sources.kubeconfig import Kubeconfigs
from policies.testing.diffs import Imitation
from policies.verdict import config as pack_config
from policies.verdict.approvals import KEY_PREFIX

SERVER = "https://a.example"
CLAIM = "kubernetes:core/v1:PersistentVolumeClaim"
_KUBECONFIGS = Kubeconfigs(Path("/nowhere"), {"KUBECONFIG": "none"})


def urn(type_token, name):
    return f"urn:pulumi:prod::shop::{type_token}::{name}"


def kubeconfig(server=SERVER, token="t", **more):
    return {
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "me"}}],
        "clusters": [{"name": "main", "cluster": {"server": server, **more}}],
        "users": [{"name": "me", "user": {"token": token}}],
    }


def provider(name="k8s", **settings):
    settings.setdefault("kubeconfig", json.dumps(kubeconfig()))
    inputs = {key: value for key, value in settings.items() if value is not None}
    entry = {"urn": urn(PROVIDER_TYPE, name), "type": PROVIDER_TYPE, "id": "1", "custom": True}
    return entry | {"inputs": inputs, "outputs": inputs}


K8S = provider()
DEFAULT = provider("default_4_25_0", kubeconfig=None)
ROOT = {"urn": urn(STACK_TYPE, "shop-prod"), "type": STACK_TYPE, "custom": False}


def resource(api_version, kind, name, namespace, body, *, called=None, on=K8S, live=None, **more):
    type_token = f"kubernetes:{api_version if '/' in api_version else 'core/v1'}:{kind}"
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    inputs = merge({"apiVersion": api_version, "kind": kind, "metadata": metadata}, body)
    return {
        "urn": urn(type_token, called or name),
        "type": type_token,
        "id": f"{namespace}/{name}" if namespace else name,
        "custom": True,
        "provider": f"{on['urn']}::1",
        "inputs": inputs,
        "outputs": merge(merge(inputs, {"metadata": {"uid": f"uid-{kind}-{name}"}}), live or {}),
        **more,
    }


def namespace(name="shop", called="shop", **more):
    return resource("v1", "Namespace", name, "", {}, called=called, **more)


def claim_spec(size="10Gi", storage_class="gp2", **more):
    chosen = {"storageClassName": storage_class} if storage_class else {}
    return {"resources": {"requests": {"storage": size}}, **chosen, **more}


def claim(size="10Gi", storage_class="gp2", name="orders", spec=None, capacity=None, **more):
    status = {"phase": "Bound", "capacity": {"storage": capacity or size}}
    body = {"spec": claim_spec(size, storage_class, **(spec or {}))}
    return resource(
        "v1", "PersistentVolumeClaim", name, "shop", body, live={"status": status}, **more
    )


def stateful_set(size="10Gi", replicas=2, name="db", generated=False, retention=None, **more):
    spec = {
        "replicas": replicas,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(size)}],
        "persistentVolumeClaimRetentionPolicy": retention or {},
    }
    metadata = {"annotations": {"pulumi.com/autonamed": "true"}} if generated else {}
    body = {"metadata": metadata, "spec": spec}
    return resource("apps/v1", "StatefulSet", name, "shop", body, called="db", **more)


def deployment(source, name="web", namespace="shop", image="postgres", **more):
    """Returns a Deployment that mounts `source`, a claim's name or another volume, at /data."""
    volume = {"persistentVolumeClaim": {"claimName": source}} if isinstance(source, str) else source
    mounts = [{"name": "data", "mountPath": "/data"}]
    pod = {
        "containers": [{"name": "db", "image": image, "volumeMounts": mounts}],
        "volumes": [{"name": "data", **volume}],
    }
    body = {"spec": {"template": {"spec": pod}}}
    return resource("apps/v1", "Deployment", name, namespace, body, **more)


def live_claim(name, size="10Gi", owner=None):
    """A claim that only the cluster has. `owner` is an entry."""
    found = claim(size, name=name)["outputs"]
    if owner is None:
        return found
    outputs = owner["outputs"]
    reference = {key: outputs[key] for key in ("apiVersion", "kind")} | outputs["metadata"]
    return merge(found, {"metadata": {"ownerReferences": [reference]}})


def provisioned_volume(claim_ref, policy="Delete"):
    """The volume that a storage driver has made for a claim."""
    bound_to = {"namespace": claim_ref.namespace, "name": claim_ref.name}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"pvc-{claim_ref.name}"},
        "spec": {"claimRef": bound_to, "persistentVolumeReclaimPolicy": policy},
        "status": {"phase": "Bound"},
    }


def custom(kind, spec, name="db", metadata=None, **more):
    group, _, kind = kind.partition("/")
    body = {"spec": spec, "metadata": metadata or {}}
    return resource(f"{group}/v1", kind, name, "shop", body, **more)


def patch_of(entry, called="patch"):
    patch = f"{entry['type']}Patch"
    return entry | {"type": patch, "urn": urn(patch, called)}


def config_map(value="a", name="settings", **more):
    return resource("v1", "ConfigMap", name, "shop", {"data": {"value": value}}, **more)


def release(version="1.0.0", values=None, name="grafana", holds=("grafana",), **more):
    type_token = "kubernetes:helm.sh/v3:Release"
    inputs = {"name": name, "namespace": "shop", "chart": "grafana", "version": version}
    inputs |= {"values": values or {}, **more}
    names = {"PersistentVolumeClaim/v1": [f"shop/{held}" for held in holds]} if holds else {}
    return {
        "urn": urn(type_token, "grafana"),
        "type": type_token,
        "id": f"shop/{name}",
        "custom": True,
        "provider": f"{K8S['urn']}::1",
        "inputs": inputs,
        "outputs": inputs | {"resourceNames": names, "status": {"revision": 1}},
    }


@dataclass
class FakeCluster:
    """The clusters of a stack. Each has the objects that were deployed through its providers."""

    deployed: list = field(default_factory=list)
    # What differs from that in the cluster of `K8S`, by name, in the namespace shop. None is gone.
    live: dict = field(default_factory=dict)
    manifest: tuple = ()
    # What a chart renders to, or a function that takes the request and returns that.
    rendered: tuple | Unreadable | Exception | Callable = ()
    hooks: tuple = ()
    status: str = "deployed"
    revision: int = 1
    blind: str = ""
    # Why the cluster cannot be read, and why the plugin cannot compare.
    down: str = ""
    broken: str = ""
    # The kinds that the credentials may neither get nor list.
    forbidden: tuple = ()
    calls: int = 0
    lists: list = field(default_factory=list)

    def _failure(self, kind):
        if self.down:
            return Unreadable(self.down, is_fault=self.down != "liveCluster is off")
        return Unreadable("the cluster refused the request") if kind in self.forbidden else None

    def _answer(self, kind, found):
        self.calls += 1
        return self._failure(kind) or (Gone() if found is None else Found(found))

    def _server(self, settings):
        """A provider whose kubeconfig cannot be read is taken to reach the cluster of `K8S`."""
        context = self.context(settings)
        return context.value.server if isinstance(context, Found) else SERVER

    def _entries(self, settings):
        providers = {f"{e['urn']}::1": e.get("inputs", {}) for e in self.deployed}
        server = self._server(settings)
        return [
            e for e in self.deployed if self._server(providers.get(e.get("provider"), {})) == server
        ]

    def _objects(self, settings, kind):
        found = [entry.get("outputs", {}) for entry in self._entries(settings)]
        if self._server(settings) == SERVER:
            unchanged = [o for o in (*self.manifest, *found) if not self._has_drifted(o)]
            found = [*unchanged, *filter(None, self.live.values())]
        if kind == "PersistentVolume":
            claims = self._objects(settings, "PersistentVolumeClaim")
            found = [*map(provisioned_volume, claims), *found]
        return {manifest_ref(o): o for o in found if kind in ("", o.get("kind"))}

    def _has_drifted(self, manifest):
        ref = manifest_ref(manifest)
        if ref.name not in self.live or ref.namespace not in ("", "shop"):
            return False
        return self.live[ref.name] is None or manifest_ref(self.live[ref.name]) == ref

    def context(self, settings):
        return _KUBECONFIGS.context(settings)

    def read(self, settings, _api_version, ref):
        return self._answer(ref.kind.name, self._objects(settings, ref.kind.name).get(ref))

    def peek(self, *question):
        return getattr(self.read(*question), "value", None)

    def list_objects(self, settings, _api_version, kind, namespace):
        self.lists.append((kind, namespace))
        objects = self._objects(settings, kind).items()
        found = tuple(o for ref, o in objects if namespace in ("", ref.namespace))
        return self._failure(kind) or Found(found)

    def list_namespace(self, settings, namespace):
        objects = self._objects(settings, "").items()
        found = tuple(o for ref, o in objects if ref.namespace == namespace)
        return self._failure(next(iter(self.forbidden), "")) or Found(found)

    def parse_yaml(self, text):
        return yaml_text.load_map(text)

    def diff(self, *question):
        self.calls += 1
        imitation = Imitation(Path("/nowhere"), {}, "")
        return Unreadable(self.broken) if self.broken else imitation.diff(*question)

    def refresh(self, settings, old):
        is_release = old.kind == RELEASE
        return (
            self._answer("Secret", old.outputs) if is_release else self.read(settings, "", old.ref)
        )

    def state(self):
        return Found(state.from_document(export(self.deployed)))

    def history(self, settings, release):
        if not any(
            e.get("id") == f"{release.namespace}/{release.name}" for e in self._entries(settings)
        ):
            return self._answer("Secret", None)
        revision = Revision(self.manifest, self.hooks, number=self.revision, status=self.status)
        return self._answer("Secret", History(revision, revision))

    def render(self, _settings, request):
        self.calls += 1
        if callable(self.rendered):
            return Found(Render(tuple(self.rendered(request)), self.hooks, self.blind))
        if isinstance(self.rendered, Exception):
            raise self.rendered
        return (
            self.rendered
            if isinstance(self.rendered, Unreadable)
            else Found(Render(self.rendered, self.hooks, self.blind))
        )


@dataclass(frozen=True)
class Report:
    findings: list

    @property
    def policies(self):
        return [f.policy for f in self.findings if f.mandatory]

    @property
    def advisories(self):
        return [f.policy for f in self.findings if not f.mandatory]

    @property
    def approval(self):
        return next(f.approval_id for f in self.findings if f.approval_id)

    @property
    def text(self):
        return "\n".join(
            f"[{'mandatory' if f.mandatory else 'advisory'}] {f.policy}\n{f.message}\n"
            for f in self.findings
        )


def _program(side):
    entries = side if isinstance(side, list) else [side]
    has_provider = any(e["type"] == PROVIDER_TYPE for e in entries)
    return [ROOT, *([] if has_provider else [K8S]), *entries]


def export(entries):
    return {"version": 3, "deployment": {"resources": _program(entries)}}


def _proposed(entry, program, side):
    on = next((e for e in program if f"{e['urn']}::1" == entry.get("provider")), None)
    return Proposed(
        entry["urn"],
        entry["type"],
        lambda: entry.get(side, {}),
        on and _proposed(on, program, "inputs"),
        aliases=tuple(entry.get("aliases", ())),
        ignore_changes=tuple(entry.get("ignoreChanges", ())),
        delete_before_replace=entry.get("deleteBeforeReplace"),
        protect=entry.get("protect", False),
        dependencies=tuple(entry.get("dependencies", ())),
        property_dependencies=entry.get("propertyDependencies", {}),
    )


def judge_of(before, config=None, approvals=None, cluster=None, env=None, **run):
    """Returns the judge of a stack that has `before` deployed."""
    cluster = cluster or FakeCluster()
    cluster.deployed = _program(before)
    return build_judge(
        pack_config.parse(config or {}),
        Run(env or {}, **run),
        cluster,
        state.from_document(export(before)),
        {KEY_PREFIX + key: reason for key, reason in (approvals or {}).items()},
    )


def register(verdicts, after):
    """Shows the judge each resource of `after`. Returns the findings, and the run's result."""
    program = _program(after)
    findings = [f for e in program for f in verdicts.resource(_proposed(e, program, "inputs"))]
    return findings, [_proposed(e, program, "outputs") for e in program]


def judge(before, after, *settings, plan=None, **more):
    verdicts = judge_of(before, *settings, **more)
    findings, results = register(verdicts, after)
    return Report(findings + verdicts.result(results, plan))
