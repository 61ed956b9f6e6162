"""Edits of the chart that Flux or Argo CD deploys. Neither runs, so the helm CLI installs it."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import BY_OPERATOR, allow, case, refuse
from tests.e2e.support.chart_server import NAME as CHART

from .owners import ARGO, HELM_RELEASE, RESOURCES, has_applied, installed
from .releases import HELM

OFF = {"persistence": {"enabled": False}}


def refused(*words, policy=HELM):
    return refuse(policy, *words, unguarded=BY_OPERATOR)


DROPS_THE_CLAIM = refused("/db-data (10Gi, bound) would be deleted", "no longer renders it")


def flux(s, values=None, version="1.0.0", source_kind="HelmRepository"):
    k8s.apiextensions.CustomResource(
        s.named("repository"),
        api_version="source.toolkit.fluxcd.io/v1",
        kind="HelmRepository",
        metadata=s.metadata("charts"),
        spec={"url": s.environment["charts"]["url"]},
        opts=s.options(),
    )
    chart = {
        "chart": CHART,
        "version": version,
        "sourceRef": {"kind": source_kind, "name": "charts"},
    }
    s.operated(HELM_RELEASE, {"chart": {"spec": chart}, "values": values or {"greeting": "hi"}})


@case(DROPS_THE_CLAIM, prepare=installed)
def flux_values_turn_storage_off(s):
    flux(s, s.edit(None, OFF))


@case(DROPS_THE_CLAIM, prepare=installed)
def flux_version_renames_the_claim(s):
    flux(s, version=s.edit("1.0.0", "2.0.0"))


@case(refused("spec.storageClassName changes"), prepare=installed)
def flux_values_change_the_class(s):
    flux(s, {"persistence": {"storageClass": s.edit("fast", "slow")}})


def is_not_said_to_have_grown(stack):
    assert "grown outside" not in stack.messages


@case(refused("from 10Gi to 5Gi"), prepare=installed, route=is_not_said_to_have_grown)
def flux_values_shrink_the_claim(s):
    flux(s, s.edit(None, {"persistence": {"size": "5Gi"}}))


@case(allow(), prepare=installed)
def flux_version_and_values_are_harmless(s):
    flux(s, {"persistence": {"size": s.edit("10Gi", "20Gi")}}, s.edit("1.0.0", "1.1.0"))


@case(refused("values.persistence.enabled", "could not render", "/db-data"), prepare=installed)
def flux_values_of_a_chart_from_git_turn_storage_off(s):
    flux(s, s.edit(None, OFF), source_kind="GitRepository")


@case(allow(), real_only="a list of the release's claims")
def flux_values_turn_off_storage_that_it_never_had(s):
    flux(s, s.edit(None, OFF), source_kind="GitRepository")


def argo(s, helm, prune=True):
    url = s.environment["charts"]["url"]
    spec = {
        "source": {"repoURL": url, "chart": CHART, "targetRevision": "1.0.0", "helm": helm},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": s.name},
        "syncPolicy": {"automated": {"prune": prune}},
    }
    s.operated(ARGO, spec)


@case(DROPS_THE_CLAIM, prepare=installed)
def argo_values_turn_storage_off(s):
    argo(s, {"values": s.edit("greeting: hi", "persistence:\n  enabled: false")})


@case(allow(), prepare=installed)
def argo_does_not_prune_a_claim_that_nothing_mounts(s):
    argo(s, {"values": s.edit("greeting: hi", "persistence:\n  enabled: false")}, prune=False)


@case(
    refused("helm.releaseName", "prunes the old objects", policy="no-replace"),
    prepare=has_applied(ARGO, RESOURCES),
)
def argo_gets_another_release_name(s):
    argo(s, {"releaseName": s.edit("db", "new")})


@case(allow(), prepare=has_applied(ARGO, RESOURCES))
def argo_spells_out_its_release_name(s):
    argo(s, {"passCredentials": False} | s.edit({}, {"releaseName": "db"}))
