"""The stacks that the benchmark previews."""

import json

import pulumi
import pulumi_kubernetes as k8s

from tests.e2e.support.chart_server import chart_files

# Every name in the shop has this word. A recording is multiplied by changing its last character.
COPY_MARK = "copy0"
SHOP_SIZE = 420
DISTANT_CLAIMS = 50
# This environment variable gives `distant_claims` its kubeconfig.
GATEWAY_VARIABLE = "GATEWAY_KUBECONFIG"


def shop(s, size="10Gi", protect=False):
    """Declares 20 Namespaces, 40 claims, and 120 each of Deployments, Services and ConfigMaps.

    Each claim is mounted by one of the Deployments.
    """
    s.k8s = s.provider(kubeconfig=pulumi.Output.secret(s.kubeconfig()))
    for team in range(20):
        prefix = f"{COPY_MARK}-{team}"
        s.ns = s.namespace(prefix, f"{s.name}-{prefix}", protect=protect)
        for number in range(2):
            claim = s.claim(f"{prefix}-{number}", f"data-{number}", size=size, protect=protect)
            _service(s, f"{prefix}-{number}", claim)
        for number in range(2, 6):
            _service(s, f"{prefix}-{number}", claim=None)


def protected_shop(s):
    shop(s, protect=True)


def busy_shop(s):
    """Declares the shop. The edit grows its claims, upgrades 10 Releases and removes 20 objects."""
    shop(s, size=s.edit("10Gi", "20Gi"))
    crd = s.crd()
    for number in range(10):
        s.release(version=s.edit("2.0.0", "2.1.0"), name=f"app{number}", resource=f"app{number}")
    for number in range(s.edit(20, 0)):
        namespace = f"{s.name}-{COPY_MARK}-{number}"
        s.custom(crd, f"thing{number}", f"thing{number}", namespace=namespace)


def distant_claims(s):
    """Declares mounted claims. Stage 1 relabels them, and stage 2 removes them with their pods."""
    s.k8s = s.provider(kubeconfig=s.env(GATEWAY_VARIABLE))
    s.ns = s.namespace()
    if s.stage == 2:
        return
    labels = {"team": s.edit("a", "b")}
    for number in range(DISTANT_CLAIMS):
        claim = s.claim(f"data-{number}", f"data-{number}", meta={"labels": labels})
        _deployment(s, f"app-{number}", {"name": "app", "image": "example.com/app:1"}, claim)


def _service(s, name, claim):
    """Declares a ConfigMap, a Deployment that reads it and may mount `claim`, and a Service."""
    settings = k8s.core.v1.ConfigMap(
        name,
        metadata=s.metadata(name),
        data={f"key{number}": "value " * 8 for number in range(10)},
        opts=s.options(),
    )
    container = {
        "name": "app",
        "image": "example.com/app:1",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{number}", "value": str(number)} for number in range(8)],
        "envFrom": [{"configMapRef": {"name": settings.metadata.name}}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    _deployment(s, name, container, claim)
    k8s.core.v1.Service(
        name,
        metadata=s.metadata(name, annotations={"pulumi.com/skipAwait": "true"}),
        spec={"selector": {"app": name}, "ports": [{"port": 80}]},
        opts=s.options(),
    )


def _deployment(s, name, container, claim):
    pod = {"containers": [container]}
    if claim is not None:
        mounts = [{"name": "data", "mountPath": "/data"}]
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": claim.metadata.name}}
        pod = {"containers": [{**container, "volumeMounts": mounts}], "volumes": [volume]}
    labels = {"app": name}
    k8s.apps.v1.Deployment(
        name,
        metadata=s.metadata(name, annotations={"pulumi.com/skipAwait": "true"}),
        spec={
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
        opts=s.options(),
    )


def big_release(s):
    s.release(version=s.edit("1.0.0", "1.1.0"))


_DASHBOARD = """apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-NUMBER
  labels: {version: {{ .Chart.Version | quote }}}
data:
  panels: 'PANELS'
"""


def big_chart(version):
    """Returns a chart of 120 objects and 1.2 MB, like a monitoring stack with its dashboards."""
    panels = [
        {"id": number, "title": f"Panel {number}", "query": "rate(x[5m])" * 4}
        for number in range(110)
    ]
    dashboard = _DASHBOARD.replace("PANELS", json.dumps(panels))
    files = dict(chart_files(version))
    for number in range(118):
        files[f"templates/dashboard-{number}.yaml"] = dashboard.replace("NUMBER", str(number))
    return files
