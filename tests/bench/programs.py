"""The stacks that the benchmark previews."""

import json

import pulumi
import pulumi_kubernetes as k8s

from ..e2e.registry import chart_files

# In every name, so that a recording can be multiplied by changing its last letter.
MARK = "copy0"


def shop(s, size="10Gi", protect=False):
    """420 resources: 20 Namespaces, 40 claims, and 120 each of three other kinds."""
    s.k8s = s.provider(kubeconfig=pulumi.Output.secret(s.kubeconfig()))
    for team in range(20):
        s.ns = s.namespace(f"{MARK}-{team}", f"{s.name}-{MARK}-{team}", protect=protect)
        for number in range(2):
            s.claim(f"{MARK}-{team}-{number}", f"data-{number}", size=size, protect=protect)
        for number in range(6):
            _service(s, f"{MARK}-{team}-{number}")


def protected_shop(s):
    shop(s, protect=True)


def busy_shop(s):
    """The same, with its claims grown, 10 Releases upgraded and 20 custom resources removed."""
    shop(s, s.edit("10Gi", "20Gi"))
    crd = s.crd()
    for number in range(10):
        s.release(version=s.edit("2.0.0", "2.1.0"), name=f"app{number}", resource=f"app{number}")
    for number in range(s.edit(20, 0)):
        s.custom(crd, f"thing{number}", f"thing{number}", namespace=f"{s.name}-{MARK}-{number}")


def _service(s, name):
    settings = k8s.core.v1.ConfigMap(
        name,
        metadata=s.metadata(name),
        data={f"key{n}": "value " * 8 for n in range(10)},
        opts=s.options(),
    )
    labels = {"app": name}
    container = {
        "name": "app",
        "image": "example.com/app:1",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{n}", "value": str(n)} for n in range(8)],
        "envFrom": [{"configMapRef": {"name": settings.metadata.name}}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    metadata = s.metadata(name, annotations={"pulumi.com/skipAwait": "true"})
    k8s.apps.v1.Deployment(
        name,
        metadata=metadata,
        spec={"selector": {"matchLabels": labels}, "template": pod},
        opts=s.options(),
    )
    k8s.core.v1.Service(
        name,
        metadata=metadata,
        spec={"selector": labels, "ports": [{"port": 80}]},
        opts=s.options(),
    )


def big_release(s):
    s.release(version=s.edit("1.0.0", "1.1.0"))


def big_chart(version):
    """120 objects and 1.2 MB of manifest, as a monitoring stack with its dashboards has."""
    panels = json.dumps(
        [{"id": n, "title": f"Panel {n}", "query": "rate(x[5m])" * 4} for n in range(110)]
    )
    template = (
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{{{ .Release.Name }}}}-{}\n"
        "  labels: {{version: {{{{ .Chart.Version | quote }}}}}}\ndata:\n  panels: '{}'\n"
    )
    more = {f"templates/dashboard-{n}.yaml": template.format(n, panels) for n in range(118)}
    return chart_files(version) | more
