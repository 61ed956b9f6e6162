"""A generated chart, as a Release or a v4 Chart."""

import json

import pulumi
import pulumi_kubernetes as k8s

from tests.e2e.cases.mounts import workload
from tests.e2e.support.chart_templates import KEEP, claim, hook, only_if
from tests.e2e.support.program import CHART_YAML

from . import options

YES = (False, True)
CHOICES = {
    "app.form": ("Release", "Chart"),
    "app.present": (True, False),
    "app.resource": ("release", "renamed"),
    "app.alias": YES,
    "app.name": ("app", "other"),
    "app.retain": YES,
    "app.greeting": ("hello", "goodbye"),
    "app.values": ("inline", "file", "secret"),
    "app.unknown": YES,
    "app.post": (None, "cat", "sed 's/name: \\(.*\\)-data$/name: \\1-disk/'"),
    "app.option": (None, *options.RELEASE),
    "claim.enabled": (True, False),
    "claim.in_subchart": YES,
    "claim.prefix": ("", "fixed"),
    "claim.size": ("10Gi", "20Gi", "5Gi"),
    "claim.class": ("fast", "slow"),
    "claim.keep": YES,
    "claim.hook": (None, "pre-install", "pre-install,pre-upgrade"),
    "claim.lookup": (None, "size", "only if missing"),
    "web.volume": ("claim", "emptyDir", "none", "template"),
    "web.size": ("1Gi", "2Gi"),
    "web.replicas": (2, 1),
    "web.policy": ("Retain", "Delete"),
}
ODDS = {"app.form": 0.3, "app.present": 0, "claim.enabled": 0.1, "web.volume": 0.4}
FAMILIES = {
    "Helm hooks": ("claim.hook",),
    "Helm lookups": ("claim.lookup",),
    "post-renderers": ("app.post",),
    "the helm CLI": ("upgraded with helm", "rolled back"),
    "other Releases and Charts": ("",),
}
RESOURCES = ("release", "ns")
HISTORIES = {
    "claim grown": lambda t: t.grow("30Gi", "app-data"),
    "claim kept": lambda t: t.kubectl("annotate", "pvc", "--all", "helm.sh/resource-policy=keep"),
    "upgraded with helm": lambda t: t.helm(
        *("upgrade", "app", chart_of(t), "--reuse-values", "--set=size=30Gi,enabled=true")
    ),
    "rolled back": lambda t: t.helm("rollback", "app", "1"),
}
_NAME = '{{ include "name" . }}-data'
_LIVE = (
    '(lookup "v1" "PersistentVolumeClaim" .Release.Namespace (print (include "name" .) "-data"))'
)


def chart_of(stack):
    return next((stack.environment.kubeconfig.parent / stack.name).glob("*/Chart.yaml")).parent


def in_use(key, choices):
    if key in ("app.option", "claim.hook"):
        return choices["app.form"] == "Release"
    return (
        key in ("web.volume",) or not key.startswith("web.") or choices["web.volume"] == "template"
    )


def _files(choices):
    annotations = (KEEP if choices["claim.keep"] else {}) | (
        hook(choices["claim.hook"]) if choices["claim.hook"] else {}
    )
    size = "{{ .Values.size }}"
    if choices["claim.lookup"] == "size":
        size = '{{ dig "spec" "resources" "requests" "storage" .Values.size ' + _LIVE + " }}"
    text = claim(annotations, size, "{{ .Values.class }}", _NAME)
    text = only_if(f"not {_LIVE}", text) if choices["claim.lookup"] == "only if missing" else text
    helper = '{{ define "name" }}{{ .Values.global.prefix | default .Release.Name }}{{ end }}'
    files = {"templates/_helpers.tpl": helper, "templates/web.yaml": _workload(choices)}
    if not choices["claim.in_subchart"]:
        return files | {"templates/claim.yaml": only_if(".Values.enabled", text)}
    needs = "dependencies: [{name: inner, version: 1.0.0, condition: inner.enabled}]\n"
    return files | {
        "Chart.yaml": CHART_YAML + needs,
        "charts/inner/Chart.yaml": CHART_YAML.replace("own", "inner"),
        "charts/inner/templates/claim.yaml": text,
    }


def _workload(choices):
    sources = {
        "claim": {"persistentVolumeClaim": {"claimName": _NAME.replace('"', "`")}},
        "emptyDir": {"emptyDir": {}},
    }
    if choices["web.volume"] == "none":
        return ""
    found = workload(sources.get(choices["web.volume"]), "{{ .Values.greeting }}")
    if found["kind"] == "StatefulSet":
        policy = dict.fromkeys(("whenDeleted", "whenScaled"), choices["web.policy"])
        found["spec"] |= {"replicas": choices["web.replicas"], "podManagementPolicy": "Parallel"}
        found["spec"] |= {"persistentVolumeClaimRetentionPolicy": policy}
    found["metadata"]["name"] = "{{ .Release.Name }}"
    return json.dumps(found, indent=1).replace("1Gi", choices["web.size"])


def declare(s, before, choices):
    s.ns = s.namespace()
    if not choices["app.present"]:
        return
    own = {key: choices[f"claim.{key}"] for key in ("enabled", "size", "class")}
    values = own | {"inner": own, "global": {"prefix": choices["claim.prefix"]}}
    greeting = choices["app.greeting"]
    values["greeting"] = s.unknown(greeting) if choices["app.unknown"] else greeting
    given = {"values": values}
    if choices["app.values"] == "secret":
        given = {"values": values | {"size": pulumi.Output.secret(own["size"])}}
    elif choices["app.values"] == "file":
        text = json.dumps(values | {"greeting": ""})
        given = {
            "values": {"greeting": values["greeting"]},
            "value_yaml_files": [pulumi.StringAsset(text)],
        }
    given |= {"chart": s.own_chart({}, _files(choices)), "name": choices["app.name"]}
    given |= {"namespace": s.ns.metadata.name, "skip_await": True}
    alias = [pulumi.Alias(name=s.named(before["app.resource"]))] if choices["app.alias"] else None
    opts = s.options(aliases=alias, retain_on_delete=choices["app.retain"])
    post, name = (
        choices["app.post"] and s.script(choices["app.post"]),
        s.named(choices["app.resource"]),
    )
    if choices["app.form"] == "Chart":
        k8s.helm.v4.Chart(name, opts=opts, post_renderer=post and {"command": post}, **given)
    else:
        given |= options.chosen(options.RELEASE, choices["app.option"])
        # An atomic one waits for its pods, which a cluster with no nodes never starts.
        given["timeout"] = 5 if given.get("atomic") else None
        k8s.helm.v3.Release(name, opts=opts, postrender=post, **given)
