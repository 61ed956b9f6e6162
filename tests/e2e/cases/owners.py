"""Claims that are not in the state, and that go with something that is."""

import json

import pulumi

from tests.e2e.support.case import BY_OPERATOR, allow, case, refuse
from tests.e2e.support.stack import reference_to

from .operator_edits import manifest

OWNED = refuse("no-delete", "Thing", "/made (7Gi)")


def thing(stack, name="thing"):
    return stack.get(f"things.{stack.name}.example.com", name)


def owns_a_claim(stack):
    stack.add_claim(owners=[thing(stack)])


def removed(s, **more):
    s.ns, crd = s.namespace(), s.crd(**more)
    s.custom(crd, "second", "second", namespace=None if more else s.name)
    if not s.stage:
        s.custom(crd, namespace=None if more else s.ns.metadata.name)


@case(OWNED, prepare=owns_a_claim, old=True)
def unlisted_owner_of_a_claim_removed(s):
    removed(s)


@case(allow(), prepare=lambda t: t.add_claim(owners=[thing(t, "second")]))
def unlisted_resource_that_owns_nothing_removed(s):
    removed(s)


@case(
    refuse("no-delete", "credentials that may list persistentvolumeclaims in namespace"),
    prepare=lambda stack: (owns_a_claim(stack), stack.read_as("no-claims")),
)
def owner_removed_by_one_who_may_not_list_claims(s):
    removed(s)


@case(allow(), prepare=lambda stack: stack.read_as("reader"))
def resource_that_owns_nothing_removed_with_read_only_credentials(s):
    removed(s)


@case(
    refuse(
        "no-delete",
        "/made (7Gi, only in the cluster) would be deleted",
        "whose exemption does not reach it",
    ),
    config={"setup": {"exempt": ["no-delete *-ns"]}},
    prepare=lambda stack: stack.add_claim(),
)
def exempt_namespace_with_anothers_claim_removed(s):
    if not s.stage:
        s.namespace()


def owns_through_another(stack):
    metadata = {"name": "between", "ownerReferences": [reference_to(thing(stack))]}
    between = stack.create(f"/api/v1/namespaces/{stack.name}/configmaps", {"metadata": metadata})
    stack.add_claim(owners=[between])


@case(OWNED, prepare=owns_through_another)
def unlisted_owner_of_the_owner_of_a_claim_removed(s):
    removed(s)


def two_owners(stack):
    stack.add_claim(owners=[thing(stack), thing(stack, "second")])


@case(allow(), prepare=two_owners)
def one_of_two_owners_removed(s):
    removed(s)


@case(OWNED, prepare=two_owners)
def both_owners_removed(s):
    s.ns, crd = s.namespace(), s.crd()
    for name in () if s.stage else ("thing", "second"):
        s.custom(crd, name, name)


@case(refuse("no-replace", "/made (7Gi)"), prepare=owns_a_claim)
def unlisted_owner_of_a_claim_renamed(s):
    s.custom(s.crd(), s.edit("thing", "renamed"))


@case(refuse("no-replace", "/made (7Gi)", "aliases"), prepare=owns_a_claim)
def resource_of_an_unlisted_owner_renamed(s):
    s.custom(s.crd(), resource=s.edit("thing", "renamed"))


@case(allow(), prepare=owns_a_claim)
def unlisted_owner_that_orphans_renamed(s):
    orphans = {"annotations": {"pulumi.com/deletionPropagationPolicy": "orphan"}}
    s.custom(s.crd(), s.edit("thing", "renamed"), meta=orphans)


def owns_a_namespace(stack):
    metadata = {"name": f"{stack.name}-tenant", "ownerReferences": [reference_to(thing(stack))]}
    stack.create("/api/v1/namespaces", {"metadata": metadata})
    stack.add_claim(namespace=metadata["name"])


@case(OWNED, prepare=owns_a_namespace)
def cluster_wide_owner_of_a_namespace_removed(s):
    removed(s, scope="Cluster")


def in_a_release(s, declared=True):
    text = json.dumps(manifest(f"{s.name}.example.com/Thing", {}, name="thing"))
    s.ns, options = s.namespace(), {"depends_on": [s.crd()]}
    if declared:
        template = "{{- if .Values.on }}\n" + text + "\n{{- end }}"
        s.own_release({"thing.yaml": template}, values={"on": not s.stage}, opts=options)


@case(refuse("no-helm-data-loss", "/made (7Gi)"), prepare=owns_a_claim)
def upgrade_drops_an_unlisted_owner(s):
    in_a_release(s)


@case(allow(), real_only="a chart")
def upgrade_drops_a_custom_resource_that_owns_nothing(s):
    in_a_release(s)


@case(OWNED, prepare=owns_a_claim)
def release_with_an_unlisted_owner_removed(s):
    in_a_release(s, declared=not s.stage)


@case(refuse("no-replace", "17Gi in all", "/made (7Gi)"), prepare=lambda t: t.add_claim())
def namespace_with_a_claim_that_pulumi_does_not_know_renamed(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")))
    s.claim()


def has_an_object_that_owns_a_claim(stack):
    group = f"{stack.name}.example.com"
    path = f"/apis/{group}/v1/namespaces/{stack.name}/things"
    stack.add_claim(owners=[stack.create(path, manifest(f"{group}/Thing", {}, name="a"))])


@case(
    refuse("no-delete", "CustomResourceDefinition", "7Gi in all"),
    prepare=has_an_object_that_owns_a_claim,
)
def crd_whose_object_owns_a_claim_removed(s):
    s.ns = s.namespace()
    if not s.stage:
        s.crd()


@case(
    allow("undecided-change", "were not listed"),
    config={"setup": {"liveCluster": False}},
    real_only="a list",
)
def unlisted_resource_removed_with_the_cluster_off_limits(s):
    removed(s)


FLUX, ARGO = "kustomize.toolkit.fluxcd.io/Kustomization", "argoproj.io/Application"
PRUNES = refuse(
    "no-replace", "and with it PersistentVolumeClaim", "/made (7Gi", unguarded=BY_OPERATOR
)


def has_applied(kind, status, **metadata):
    def prepare(stack):
        stack.add_claim(**metadata)
        group, _, name = kind.partition("/")
        patch = json.dumps({"status": status}).replace("NS", stack.name)
        stack.kubectl("patch", f"{name}.{group}", "db", "--type=merge", "-p", patch)

    return prepare


INVENTORY = {"inventory": {"entries": [{"id": "NS_made__PersistentVolumeClaim", "v": "v1"}]}}
RESOURCES = {
    "resources": [
        {"version": "v1", "kind": "PersistentVolumeClaim", "namespace": "NS", "name": "made"}
    ]
}


@case(PRUNES, prepare=has_applied(FLUX, INVENTORY))
def kustomization_that_prunes_renamed(s):
    s.operated(FLUX, {"prune": True}, s.edit("db", "new"))


@case(allow(), prepare=has_applied(FLUX, INVENTORY))
def kustomization_that_orphans_renamed(s):
    s.operated(FLUX, {"prune": True, "deletionPolicy": "Orphan"}, s.edit("db", "new"))


@case(
    allow(),
    prepare=has_applied(
        FLUX, INVENTORY, annotations={"kustomize.toolkit.fluxcd.io/prune": "disabled"}
    ),
)
def kustomization_that_spares_its_claim_renamed(s):
    s.operated(FLUX, {"prune": True}, s.edit("db", "new"))


FINALIZER = {
    "finalizers": ["resources-finalizer.argocd.argoproj.io/background"],
    "annotations": {"pulumi.com/skipAwait": "true"},
}


@case(PRUNES, prepare=has_applied(ARGO, RESOURCES))
def application_with_the_finalizer_renamed(s):
    # No Argo CD runs here to take the finalizer off.
    patience = pulumi.CustomTimeouts(delete="3s")
    s.operated(ARGO, {"project": "a"}, s.edit("db", "new"), FINALIZER, custom_timeouts=patience)


@case(allow(), prepare=has_applied(ARGO, RESOURCES))
def application_without_the_finalizer_renamed(s):
    s.operated(ARGO, {"project": "a"}, s.edit("db", "new"))


HELM_RELEASE = "helm.toolkit.fluxcd.io/HelmRelease"


def installed(stack):
    stack.helm(
        "install", "db", f"{stack.environment.charts.describe()['folder']}/1.0.0/small-store"
    )
    stack.settle()


@case(
    refuse(
        "no-replace",
        "would lose PersistentVolumeClaim",
        "/db-data",
        "uninstalls the release",
        unguarded=BY_OPERATOR,
    ),
    prepare=installed,
)
def helm_release_gets_another_release_name(s):
    s.operated(HELM_RELEASE, {"interval": "1m", "releaseName": s.edit(None, "new")})


@case(allow(), prepare=installed)
def helm_release_spells_out_its_release_name(s):
    s.operated(HELM_RELEASE, {"interval": "1m", "releaseName": s.edit(None, "db")})


@case(refuse("no-replace", "/db-data", "spec.suspend", unguarded=BY_OPERATOR), prepare=installed)
def helm_release_renamed(s):
    s.operated(HELM_RELEASE, {"interval": "1m"}, s.edit("db", "new"))


def thing_with_a_disk(s, after):
    s.ns = s.namespace()
    s.custom(s.crd(), spec=s.edit({"instances": 1, "storage": {"size": "7Gi"}}, after))


@case(
    refuse(
        "no-replace", "spec.storage.size is no longer set", "/made (7Gi)", unguarded=BY_OPERATOR
    ),
    prepare=owns_a_claim,
)
def unlisted_owner_of_a_claim_loses_its_storage(s):
    thing_with_a_disk(s, {"instances": 1})


@case(refuse("no-shrink", "from 7Gi to 5Gi", unguarded=BY_OPERATOR), prepare=owns_a_claim)
def unlisted_owner_of_a_claim_shrinks(s):
    thing_with_a_disk(s, {"instances": 1, "storage": {"size": "5Gi"}})


@case(allow(), prepare=lambda stack: stack.add_claim())
def unlisted_resource_that_owns_nothing_loses_its_storage(s):
    thing_with_a_disk(s, {"instances": 1})
