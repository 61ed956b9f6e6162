"""Declares the resources of a case. A case's function gets a `ProgramBuilder` as `s`.

Every default is that of the base program: an explicit provider, a Namespace with a fixed name, and
a 10Gi claim in that Namespace. The provider and the Namespace are declared when they are first
used. Keyword arguments that a method does not name are resource options.
"""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s

from .chart_server import NAME as CHART
from .cluster import crd_spec, crd_version, kubeconfig

# As an argument, this stands for the base program's value, since None has a meaning of its own.
BASE = object()
CHART_YAML = "apiVersion: v2\nname: own\nversion: 1.0.0\n"
# No pod ever runs. `skipAwait` would also skip the wait for a delete, which a create then races.
NO_WAIT = {"pulumi.com/waitFor": "jsonpath={.metadata.name}"}


def present(**fields):
    return {key: value for key, value in fields.items() if value is not None}


class ProgramBuilder:
    """Declares the resources of one case at one stage.

    `name` is unique to the case. It is the Namespace's name and the prefix of every resource name.
    `shared` is the builder whose provider all the cases of one stack use.
    """

    def __init__(self, name, stage, environment, shared=None):
        self.name = name
        self.stage = stage
        self.environment = environment
        self._shared = shared
        self._unknowns = 0

    def edit(self, *values):
        """Returns this stage's value: as deployed, as edited, then along the safe route."""
        return values[min(self.stage, len(values) - 1)]

    def env(self, name):
        return os.environ.get(name)

    def pasted(self):
        """Returns the resource option that `StackUnderTest.paste` took from a message."""
        return eval(f"dict({self.env('PASTED') or ''})", {"pulumi": pulumi})

    def named(self, word):
        return f"{self.name}-{word}"

    def file(self, name, document):
        path = Path(self.environment["scratch"], self.name, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(document))
        return path

    def options(self, provider=BASE, **options):
        return pulumi.ResourceOptions(
            provider=self.k8s if provider is BASE else provider, **options
        )

    def unknown(self, value, provider=BASE):
        """Returns `value`. From the edit on, it is an output that is unknown in the preview."""
        if self.stage == 0:
            return value
        self._unknowns += 1
        name = self.named(f"source{self._unknowns}")
        source = k8s.core.v1.ConfigMap(name, opts=self.options(provider))
        return source.id.apply(lambda _: value)

    def kubeconfig(self, current="a", **more):
        return json.dumps(kubeconfig(self.environment["clusters"], current, **more))

    def provider(self, name="k8s", aliases=None, opts=None, **settings):
        settings.setdefault("kubeconfig", self.kubeconfig())
        options = pulumi.ResourceOptions(aliases=aliases, **(opts or {}))
        return k8s.Provider(self.named(name), options, **settings)

    @cached_property
    def k8s(self):
        return self._shared.k8s if self._shared else self.provider()

    @cached_property
    def ns(self):
        return self.namespace()

    def base(self, provider=BASE, **options):
        self.k8s = self.k8s if provider is BASE else provider
        self.ns = self.namespace(**options)
        return self.claim(**options)

    def namespace(self, resource="ns", name=BASE, labels=None, **options):
        metadata = present(name=self.name if name is BASE else name, labels=labels)
        return k8s.core.v1.Namespace(
            self.named(resource), metadata=metadata, opts=self.options(**options)
        )

    def metadata(self, name, namespace=BASE, **more):
        return present(
            name=name, namespace=self.ns.metadata.name if namespace is BASE else namespace, **more
        )

    def claim_spec(self, size="10Gi", storage_class="fast", modes=("ReadWriteOnce",), **more):
        requests = {"requests": {"storage": size}}
        return present(
            accessModes=[*modes], storageClassName=storage_class, resources=requests, **more
        )

    def claim(self, resource="data", name="data", namespace=BASE, meta=None, spec=None, **options):
        shape = {k: options.pop(k) for k in ("size", "storage_class", "modes") if k in options}
        return k8s.core.v1.PersistentVolumeClaim(
            self.named(resource),
            metadata=self.metadata(name, namespace, **(meta or {})),
            spec=self.claim_spec(**shape, **(spec or {})),
            opts=self.options(**options),
        )

    def claim_manifest(self, size="10Gi"):
        return {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "data", "namespace": self.name},
            "spec": self.claim_spec(size),
        }

    def claim_patch(self, size, name="data", **options):
        return k8s.core.v1.PersistentVolumeClaimPatch(
            self.named(f"patch-{name}"),
            metadata=self.metadata(name, annotations={"pulumi.com/patchForce": "true"}),
            spec={"resources": {"requests": {"storage": size}}},
            opts=self.options(**options),
        )

    def stateful_set(
        self,
        resource="db",
        name="db",
        size="10Gi",
        replicas=2,
        template="data",
        spec=None,
        **options,
    ):
        """Declares a StatefulSet with one claim template, or with none if `template` is None."""
        retention = {k: options.pop(k) for k in ("whenDeleted", "whenScaled") if k in options}
        env = [{"name": "SETTINGS", "value": options.pop("env", "none")}]
        annotations = NO_WAIT | options.pop("annotations", {})
        labels = {"app": options.pop("app", resource)}
        templates = [{"metadata": {"name": template}, "spec": self.claim_spec(size)}]
        return k8s.apps.v1.StatefulSet(
            self.named(resource),
            metadata=self.metadata(name, annotations=annotations),
            spec={
                "replicas": replicas,
                "serviceName": "db",
                "podManagementPolicy": "Parallel",
                "selector": {"matchLabels": labels},
                "template": {
                    "metadata": {"labels": labels},
                    "spec": {"containers": [{"name": "db", "image": "none", "env": env}]},
                },
                **present(
                    volumeClaimTemplates=templates if template else None,
                    persistentVolumeClaimRetentionPolicy=retention or None,
                ),
                **(spec or {}),
            },
            opts=self.options(**options),
        )

    def set_patch(self, spec, resource="patch", manager=None, **options):
        annotations = {"pulumi.com/patchForce": "true", "pulumi.com/skipAwait": "true"}
        annotations |= {"pulumi.com/patchFieldManager": manager} if manager else {}
        return k8s.apps.v1.StatefulSetPatch(
            self.named(resource),
            metadata=self.metadata("db", annotations=annotations),
            spec=spec,
            opts=self.options(**options),
        )

    def config_map(self, value, name="settings", resource="settings", **options):
        return k8s.core.v1.ConfigMap(
            self.named(resource),
            metadata=self.metadata(name),
            data=value if isinstance(value, dict) else {"value": value},
            opts=self.options(**options),
        )

    def deployment(self, *claims, name="web", namespace=BASE, replicas=None):
        """Declares a Deployment whose volumes `data` and `more` are on these claims."""
        volumes = [
            {"name": volume, "persistentVolumeClaim": {"claimName": claim}}
            for volume, claim in zip(("data", "more"), claims, strict=False)
        ]
        labels = {"app": "web"}
        pod = {"containers": [{"name": "web", "image": "none"}], "volumes": volumes}
        return k8s.apps.v1.Deployment(
            self.named("web"),
            metadata=self.metadata(name, namespace, annotations=NO_WAIT),
            spec={
                "replicas": replicas,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
            opts=self.options(),
        )

    def stateless_deployment(self, **container):
        labels = {"app": "web"}
        pod = {"containers": [{"name": "web", "image": "none"} | container]}
        return k8s.apps.v1.Deployment(
            self.named("web"),
            metadata=self.metadata("web", annotations=NO_WAIT),
            spec={
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
            opts=self.options(),
        )

    def secret(self, value):
        return k8s.core.v1.Secret(
            self.named("key"),
            metadata=self.metadata("key"),
            string_data={"value": value},
            opts=self.options(),
        )

    def storage_class(self, disk, name=BASE, **options):
        return k8s.storage.v1.StorageClass(
            self.named("class"),
            metadata=present(name=self.name if name is BASE else name),
            provisioner="example.com/tests",
            parameters={"disk": disk},
            allow_volume_expansion=True,
            opts=self.options(**options),
        )

    def crd(self, schema=None, versions=None, scope="Namespaced", **options):
        group = f"{self.name}.example.com"
        return k8s.apiextensions.v1.CustomResourceDefinition(
            self.named("crd"),
            metadata={"name": f"things.{group}"},
            spec=crd_spec(group, "Thing", versions or [crd_version(schema)], scope),
            opts=self.options(**options),
        )

    def custom(self, crd, name="thing", resource="thing", spec=None, meta=None, namespace=BASE):
        return k8s.apiextensions.CustomResource(
            self.named(resource),
            api_version=f"{self.name}.example.com/v1",
            kind="Thing",
            metadata=self.metadata(name, namespace, **(meta or {})),
            spec=spec or {"instances": 1},
            opts=self.options(depends_on=[crd]),
        )

    def operated(self, kind, spec, name="db", meta=None, **options):
        """Declares an operator's resource. `kind` is `GROUP/Kind`, from the table of operators."""
        group, _, kind = kind.partition("/")
        return k8s.apiextensions.CustomResource(
            self.named("db"),
            api_version=f"{group}/v1",
            kind=kind,
            metadata=self.metadata(name, **(meta or {})),
            spec=spec,
            opts=self.options(**options),
        )

    def component(self, name, **options):
        opts = pulumi.ResourceOptions(providers=[self.k8s], **options)
        return pulumi.ComponentResource("tests:index:Group", self.named(name), opts=opts)

    def release(
        self, values=None, version="1.0.0", name="app", resource="release", opts=None, **more
    ):
        source = {"chart": CHART, "repository_opts": {"repo": self.environment["charts"]["url"]}}
        return k8s.helm.v3.Release(
            self.named(resource),
            name=name,
            namespace=more.pop("namespace", self.ns.metadata.name),
            version=version,
            values=values,
            skip_await=True,
            opts=self.options(**(opts or {})),
            **(more if "chart" in more else source | more),
        )

    def own_chart(self, templates, more=None):
        """Writes a local chart with these templates, and returns its folder."""
        files = {f"templates/{name}": text for name, text in templates.items()}
        files = {"Chart.yaml": CHART_YAML} | files | (more or {})
        digest = hashlib.sha256(repr(files).encode()).hexdigest()[:8]
        folder = Path(self.environment["scratch"], self.name, digest)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return str(folder)

    def own_release(self, templates, **more):
        """Declares a Release of a local chart. The edit changes one of its values."""
        chart = self.own_chart(templates, more.pop("files", None))
        values = {"greeting": self.edit("hello", "goodbye")} | more.pop("values", {})
        return self.release(values, None, chart=chart, **more)

    def script(self, body):
        path = self.file(hashlib.sha256(body.encode()).hexdigest()[:8], "")
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    def chart(self, values=None, version="1.0.0", resource="chart", name="app", **options):
        return k8s.helm.v4.Chart(
            self.named(resource),
            name=name,
            chart=f"{self.environment['charts']['folder']}/{version}/{CHART}",
            namespace=self.ns.metadata.name,
            values=values,
            opts=self.options(**options),
        )
