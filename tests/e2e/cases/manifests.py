"""Objects that come out of YAML files are judged as any others."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import FAILS, allow, case, refuse

from .names import COMPONENT, UNDECLARED

SHRUNK = refuse("no-shrink", "from 10Gi to 5Gi", unguarded=FAILS)


def config_file(s, document, version=k8s.yaml.v2, **options):
    file, options = s.file("objects.yaml", document), s.options(depends_on=[s.ns], **options)
    version.ConfigFile(s.named("file"), file=str(file), opts=options)


def kustomized(s, **kustomization):
    s.file("claim.yaml", s.claim_manifest())
    folder = s.file("kustomization.yaml", {"resources": ["claim.yaml"], **kustomization}).parent
    options = s.options(depends_on=[s.ns])
    k8s.kustomize.Directory(s.named("folder"), directory=str(folder), opts=options)


@case(SHRUNK, real_only=COMPONENT)
def claim_in_a_file_shrinks(s):
    config_file(s, s.claim_manifest(s.edit("10Gi", "5Gi")))


@case(allow(), real_only=COMPONENT)
def claim_in_a_file_moves_into_a_list(s):
    claim = s.claim_manifest()
    config_file(s, s.edit(claim, {"apiVersion": "v1", "kind": "List", "items": [claim]}))


@case(refuse("no-replace"), **UNDECLARED)
def config_file_v1_becomes_v2(s):
    config_file(s, s.claim_manifest(), s.edit(k8s.yaml, k8s.yaml.v2), **s.pasted())


@case(refuse("no-replace"), **UNDECLARED)
def config_file_v1_moved_into_a_component(s):
    parent = s.component("group") if s.stage else None
    config_file(s, s.claim_manifest(), k8s.yaml, parent=parent, **s.pasted())


@case(refuse("no-replace", "give the Directory"), **UNDECLARED)
def kustomize_directory_moved_into_a_component(s):
    s.file("claim.yaml", s.claim_manifest())
    folder = s.file("kustomization.yaml", {"resources": ["claim.yaml"]}).parent
    parent = s.component("group") if s.stage else None
    options = s.options(depends_on=[s.ns], parent=parent, **s.pasted())
    k8s.kustomize.Directory(s.named("folder"), directory=str(folder), opts=options)


@case(refuse("no-delete", "/data"), real_only=COMPONENT)
def kustomize_adds_a_prefix(s):
    kustomized(s, namePrefix=s.edit("", "prod-"))


@case(allow(), real_only=COMPONENT)
def kustomize_adds_an_annotation(s):
    kustomized(s, commonAnnotations=s.edit({}, {"team": "shop"}))
