"""Charts whose objects depend on the cluster, on this being an upgrade, or on a post-renderer."""

import json

import pulumi

from tests.e2e.support.case import (
    FAILS,
    LOST,
    Verdict,
    allow,
    case,
    refuse,
    refuse_in_update,
    stages,
)
from tests.e2e.support.chart_server import chart_files
from tests.e2e.support.chart_templates import NAMESPACE, claim, only_if
from tests.e2e.support.program import CHART_YAML

from .releases import HELM

IS_MISSING = 'not (lookup "v1" "Namespace" "" (print .Release.Namespace "-extra"))'
LOSES_NAMESPACE = refuse(HELM, "-extra would be deleted, with everything in it")
LOSES_CLAIM = refuse(HELM, "/data (10Gi, bound) would be deleted")
OFF_LIMITS = {"setup": {"liveCluster": False}}


@case(LOSES_NAMESPACE, old=True, helm=True)
def namespace_is_rendered_only_while_it_is_missing(s):
    s.own_release({"a.yaml": only_if(IS_MISSING, NAMESPACE)})


def point_the_helm_cli_elsewhere(stack):
    stack.workspace.env["HELM_KUBECONTEXT"] = "b"


@case(LOSES_NAMESPACE, prepare=point_the_helm_cli_elsewhere)
def lookup_goes_to_the_providers_cluster(s):
    s.own_release({"a.yaml": only_if(IS_MISSING, NAMESPACE)})


@case(LOSES_NAMESPACE, helm=True)
def lookup_is_in_a_helper_of_a_subchart(s):
    helper = '{{- define "missing" }}{{ if ' + IS_MISSING + " }}yes{{ end }}{{ end }}"
    inner = {
        "Chart.yaml": CHART_YAML.replace("own", "inner"),
        "templates/_helpers.tpl": helper,
        "templates/a.yaml": only_if('include "missing" .', NAMESPACE),
    }
    s.own_release({}, files={f"charts/inner/{name}": text for name, text in inner.items()})


@case(allow(), prepare=lambda stack: stack.grow("30Gi"))
def size_follows_the_live_claim(s):
    live = '(lookup "v1" "PersistentVolumeClaim" .Release.Namespace "data")'
    size = '{{ dig "spec" "resources" "requests" "storage" "10Gi" ' + live + " }}"
    s.own_release({"a.yaml": claim(size=size)})


@case(allow(), helm=True)
def password_is_looked_up_above_the_set(s):
    password = '{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}\n'
    values = {
        "statefulSet": {"enabled": True, "size": "1Gi", "replicas": 1, "whenScaled": "Retain"}
    }
    s.own_release({"a.yaml": password + chart_files("1.0.0")["templates/set.yaml"]}, values=values)


@case(LOSES_CLAIM, helm=True)
def claim_is_rendered_only_on_an_install(s):
    s.own_release({"a.yaml": only_if(".Release.IsInstall", claim())})


@case(LOSES_CLAIM, helm=True)
def claim_is_named_after_the_revision(s):
    name = '{{ ternary "data" "next" (ne .Release.Revision 2) }}'
    s.own_release({"a.yaml": claim(name=name)})


@case(allow(), helm=True)
def claim_is_rendered_for_an_upgrade_too(s):
    s.own_release({"a.yaml": only_if(s.edit("true", ".Release.IsUpgrade"), claim())})


@case(LOSES_CLAIM, helm=True)
def claim_needs_an_api_that_only_helm_has_built_in(s):
    condition = '.Capabilities.APIVersions.Has "policy/v1beta1"'
    s.own_release({"a.yaml": only_if(s.edit("true", condition), claim())})


@case(allow(), helm=True)
def chart_prints_the_version_of_kubernetes_whole(s):
    condition = 'semverCompare ">=1.30" (include "version" .)'
    helper = '{{- define "version" }}{{ .Capabilities.KubeVersion }}{{ end }}'
    s.own_release({"_helpers.tpl": helper, "a.yaml": only_if(condition, claim())})


@case(LOSES_CLAIM, route=stages(1), helm=True)
def post_renderer_now_renames_the_claim(s):
    renames = s.script("sed 's/name: data/name: other/'")
    s.own_release({"a.yaml": claim()}, postrender=s.edit("cat", renames, "cat"))


@case(allow(), helm=True)
def post_renderer_has_always_renamed_the_claim(s):
    s.own_release({"a.yaml": claim()}, postrender=s.script("sed 's/name: data/name: other/'"))


@case(refuse_in_update(HELM, "its post-renderer failed", unguarded=FAILS), helm=True)
def post_renderer_fails(s):
    s.own_release({"a.yaml": claim()}, postrender=s.edit("cat", "false"))


@case(allow("undecided-change", "Kubernetes was taken to be 1.34"), config=OFF_LIMITS, helm=True)
def chart_needs_a_recent_kubernetes_with_the_cluster_off_limits(s):
    files = {"Chart.yaml": CHART_YAML + 'kubeVersion: ">=1.25"\n'}
    s.own_release({"a.yaml": claim()}, files=files)


@case(
    refuse(HELM, "/data would be deleted", "`lookup` found nothing"), config=OFF_LIMITS, helm=True
)
def post_renderer_renames_the_claim_with_the_cluster_off_limits(s):
    renames = s.script("sed 's/name: data/name: other/'")
    s.own_release({"a.yaml": claim()}, postrender=s.edit("cat", renames))


ODD = """apiVersion: v1
kind: ConfigMap
metadata:
  name: odd
data:
  about: &a PersistentVolumeClaim
  again: &a 2020-13-45
  equals: =
"""


@case(LOSES_CLAIM, helm=True)
def manifest_is_yaml_that_only_helm_reads(s):
    s.own_release({"odd.yaml": ODD, "a.yaml": s.edit(claim(), "")})


@case(Verdict(update=(HELM,), unguarded=LOST), helm=True)
def lookup_finds_what_the_same_update_creates(s):
    missing = 'not (lookup "v1" "ConfigMap" .Release.Namespace "settings")'
    after = {"depends_on": [s.config_map("a")]} if s.stage else None
    s.own_release({"a.yaml": only_if(missing, claim())}, opts=after)


CANARY = "canary-from-a-secret"


def make_a_secret(stack):
    stack.kubectl("create", "secret", "generic", "found", f"--from-literal=class={CANARY}")


def secret_was_not_shown(stack):
    assert CANARY not in stack.messages


FOUND = '(dig "data" "class" ("fast" | b64enc) (lookup "v1" "Secret" .Release.Namespace "found"))'
SECRET = {"prepare": make_a_secret, "route": secret_was_not_shown}


@case(refuse(HELM, "from [secret] to [secret]", unguarded=FAILS), **SECRET)
def class_comes_out_of_a_secret(s):
    s.own_release({"a.yaml": claim(storage_class="{{ " + FOUND + " | b64dec }}")})


@case(refuse_in_update(HELM, "templates/b.yaml", unguarded=FAILS), **SECRET)
def error_quotes_a_secret(s):
    s.own_release({"a.yaml": claim(), "b.yaml": s.edit("", "{{ fail (b64dec " + FOUND + ") }}")})


@case(refuse(HELM, "from 10Gi to 5Gi", unguarded=FAILS), helm=True)
def size_is_put_together_by_the_chart(s):
    s.own_release({"a.yaml": claim(size="{{ .Values.size }}Gi")}, values={"size": s.edit(10, 5)})


@case(LOSES_CLAIM, helm=True)
def reused_values_leave_out_a_new_default(s):
    files = {"values.yaml": s.edit("{}", json.dumps({"wanted": True}))}
    template = only_if(s.edit("true", ".Values.wanted"), claim())
    s.own_release({"a.yaml": template}, files=files, reuse_values=True)


def scale_up(stack):
    stack.kubectl("scale", "sts", "app", "--replicas=2")
    stack.settle()


def unsized_set(s, line="", **more):
    text = chart_files("1.0.0")["templates/set.yaml"].replace("  replicas: {{ .replicas }}\n", line)
    values = {"statefulSet": {"enabled": True, "size": "1Gi", "whenScaled": "Delete"}}
    s.own_release({"a.yaml": text}, values=values, **more)


@case(refuse(HELM, "would lose the claims data-app-1"), prepare=scale_up)
def forced_upgrade_clears_the_replicas_that_kubectl_set(s):
    unsized_set(s, force_update=True)


@case(allow(), prepare=scale_up)
def upgrade_leaves_the_replicas_that_kubectl_set(s):
    unsized_set(s)


LOSES_ONE = refuse(HELM, "would lose the claims data-app-1")


@case(LOSES_ONE, prepare=scale_up)
def replicas_render_as_null(s):
    unsized_set(s, "  replicas: {{ .replicas }}\n")


@case(LOSES_ONE, prepare=scale_up)
def replicas_that_were_null_are_left_out(s):
    unsized_set(s, s.edit("  replicas: null\n", ""))


@case(allow(), prepare=scale_up)
def replicas_stand_on_the_next_line(s):
    unsized_set(s, s.edit("", "  replicas:\n    2\n"))


@case(LOSES_CLAIM, helm=True)
def chart_prints_the_version_and_needs_a_built_in_api(s):
    recent = 'semverCompare ">=1.30" (include "version" .)'
    condition = s.edit(recent, f'and ({recent}) (.Capabilities.APIVersions.Has "policy/v1beta1")')
    helper = '{{- define "version" }}{{ .Capabilities.KubeVersion -}}{{ end }}'
    s.own_release({"_helpers.tpl": helper, "a.yaml": only_if(condition, claim())})


@case(refuse_in_update(HELM, ".helmignore hides"), helm=True)
def helmignore_hides_the_packs_template(s):
    files = {".helmignore": "templates/*/\n"}
    s.own_release({"a.yaml": only_if(".Release.IsInstall", claim())}, files=files)


@case(allow(), helm=True)
def chart_has_the_files_that_macos_leaves(s):
    s.own_release({"a.yaml": claim()}, files={"charts/._common-1.0.0.tgz": "no archive"})


@case(refuse(HELM, "to [secret]", "values greeting, users.", unguarded=FAILS), **SECRET)
def secret_value_is_transformed_by_the_chart(s):
    users = pulumi.Output.secret({s.edit("a", CANARY): s.edit("FAST", CANARY.upper())})
    chosen = "{{ .Values.users | values | first | lower }}"
    s.own_release({"a.yaml": claim(storage_class=chosen)}, values={"users": users})
