"""The claim stays, and the workload no longer sees its data."""

import json

import pulumi_kubernetes as k8s

from tests.e2e.support.case import (
    BY_OPERATOR,
    UNMOUNTS,
    allow,
    case,
    refuse,
    refuse_in_update,
    stages,
    wait,
)
from tests.e2e.support.chart_templates import KEEP, claim, hook
from tests.e2e.support.program import NO_WAIT

CLAIM = {"persistentVolumeClaim": {"claimName": "data"}}


def abandons(*words):
    return refuse("abandoned-data", "/data (10Gi, bound) would stay", *words, unguarded=UNMOUNTS)


def workload(source=CLAIM, image="a", name="web", volume="data", **mount):
    """With no `source`, a StatefulSet that has claims of its own."""
    mounts = [{"name": volume, "mountPath": "/data"} | mount]
    pod = {"containers": [{"name": "web", "image": image, "volumeMounts": mounts}]}
    pod |= {"volumes": [{"name": volume} | source]} if source else {}
    labels = {"app": name}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    own = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec |= (
        {} if source else {"volumeClaimTemplates": [{"metadata": {"name": volume}, "spec": own}]}
    )
    kind = "Deployment" if source else "StatefulSet"
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def declare(s, found, **options):
    s.claim()
    if found:
        metadata = s.metadata(found["metadata"]["name"], annotations=NO_WAIT)
        kind = getattr(k8s.apps.v1, found["kind"])
        kind(s.named("web"), metadata=metadata, spec=found["spec"], opts=s.options(**options))


@case(abandons("/data is no longer on a claim"), old=True, with_plan=True, route=stages(1))
def volume_becomes_an_empty_dir(s):
    declare(s, workload(s.edit(CLAIM, {"emptyDir": {}}, CLAIM)))


@case(abandons("another claim"))
def volume_names_another_claim(s):
    s.claim("second", "second")
    declare(s, workload({"persistentVolumeClaim": {"claimName": s.edit("data", "second")}}))


@case(abandons("another subPath"))
def mount_gets_a_sub_path(s):
    declare(s, workload(subPath=s.edit("", "files")))


@case(abandons("takes the place of Deployment", "new claims of its own"))
def deployment_becomes_a_stateful_set(s):
    declare(s, workload(s.edit(CLAIM, None)))


@case(abandons("takes the place of Deployment"))
def stateful_set_comes_beside_a_retained_deployment(s):
    declare(s, workload(s.edit(CLAIM, None)), retain_on_delete=True)


@case(refuse("no-delete"))
def claim_and_its_mount_program_has_ended_together(s):
    web = workload(s.edit(CLAIM, {"emptyDir": {}}))
    metadata = s.metadata("web", annotations=NO_WAIT)
    k8s.apps.v1.Deployment(s.named("web"), metadata=metadata, spec=web["spec"], opts=s.options())
    if not s.stage:
        s.claim()


@case(allow())
def mistyped_claim_name_is_corrected(s):
    declare(s, workload({"persistentVolumeClaim": {"claimName": s.edit("dtaa", "data")}}))


@case(wait())
def claim_name_unknown_then_the_same(s):
    s.claim()
    s.deployment(s.unknown("data"))


@case(refuse_in_update("abandoned-data", unguarded=UNMOUNTS))
def claim_name_unknown_then_another(s):
    s.claim()
    s.claim("second", "second")
    s.deployment(s.unknown(s.edit("data", "second")))


@case(wait())
def workloads_namespace_unknown_then_the_same(s):
    claim = s.claim()
    s.deployment(claim.metadata.name, namespace=s.unknown(s.name))


@case(
    refuse("abandoned-data", "/data-db-1", "a claim of another namespace", unguarded=UNMOUNTS),
    old=True,
)
def namespace_renamed_after_all_is_retained(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")), retain_on_delete=True)
    s.deployment(s.claim(retain_on_delete=True).metadata.name)
    s.stateful_set(retain_on_delete=True)


@case(abandons("in another cluster"))
def provider_names_another_cluster_after_all_is_retained(s):
    claim = s.base(s.provider(kubeconfig=s.kubeconfig(s.edit("a", "b"))), retain_on_delete=True)
    s.deployment(claim.metadata.name)


BESIDE = refuse("abandoned-data", "/data-db-0", "/data-db-1", unguarded=UNMOUNTS)


@case(BESIDE)
def retained_stateful_set_renamed(s):
    s.stateful_set(name=s.edit("db", "new"), retain_on_delete=True)


@case(BESIDE)
def retained_stateful_set_gives_way_to_a_new_resource(s):
    name = s.edit("db", "new")
    s.stateful_set(name, name, app="db", retain_on_delete=True)


@case(allow())
def retained_stateful_set_goes_while_an_unrelated_one_comes(s):
    name = s.edit("db", "queue")
    s.stateful_set(name, name, retain_on_delete=True)


POSTGRES = "postgresql.cnpg.io/Cluster"


@case(refuse("abandoned-data", "gives that one new claims", unguarded=BY_OPERATOR))
def retained_database_renamed(s):
    s.operated(POSTGRES, {"instances": 1}, s.edit("db", "new"), retain_on_delete=True)


@case(allow())
def retained_database_gets_more_instances(s):
    s.operated(POSTGRES, {"instances": s.edit(1, 3)}, retain_on_delete=True)


@case(allow(), spares="abandoned-data")
def deployment_gets_a_new_image_and_mounts_the_data_elsewhere(s):
    declare(s, s.edit(workload(), workload(image="b", volume="files", mountPath="/var/files")))


@case(allow())
def deployment_removed_and_its_claim_stays(s):
    declare(s, s.edit(workload(), None))


def chart(s, found, annotations=None):
    templates = {"web.yaml": json.dumps(found, indent=1)}
    s.own_release(
        templates | ({"claim.yaml": claim(annotations)} if annotations is not None else {})
    )


@case(abandons("StatefulSet", "new claims of its own"), real_only="a chart")
def chart_turns_a_deployment_into_a_stateful_set(s):
    chart(s, *s.edit((workload(), KEEP), (workload(None), None)))


@case(abandons("no longer on a claim"), real_only="a chart")
def chart_stops_mounting_a_claim_of_the_stack(s):
    s.claim()
    chart(s, workload(s.edit(CLAIM, {"emptyDir": {}})))


@case(allow(), real_only="a chart")
def chart_renames_its_deployment(s):
    chart(s, workload(name=s.edit("web", "app")), {})


def renamed_release(s, mounted, marks=KEEP):
    name = "{{ .Release.Name }}"
    found = workload({"persistentVolumeClaim": {"claimName": mounted}}, name=name)
    templates = {"web.yaml": json.dumps(found, indent=1), "claim.yaml": claim(marks, name=name)}
    s.own_release(templates, name=s.edit("data", "other"))


@case(abandons("another claim"), real_only="a chart")
def release_with_a_kept_claim_is_renamed(s):
    renamed_release(s, "{{ .Release.Name }}")


@case(abandons("another claim"), real_only="a chart")
def release_whose_hook_made_the_claim_is_renamed(s):
    renamed_release(s, "{{ .Release.Name }}", hook("pre-install"))


@case(allow(), real_only="a chart")
def release_is_renamed_and_mounts_its_kept_claim(s):
    renamed_release(s, "data")


def one_release_for_another(s, mounted):
    name = s.edit("data", "other")
    found = workload({"persistentVolumeClaim": {"claimName": mounted}}, name="{{ .Release.Name }}")
    templates = {"web.yaml": json.dumps(found, indent=1), "claim.yaml": claim(KEEP, name=name)}
    s.own_release(templates, name=name, resource=name)


@case(abandons("another claim"), real_only="a chart")
def release_with_a_kept_claim_gives_way_to_a_new_resource(s):
    one_release_for_another(s, "{{ .Release.Name }}")


@case(allow(), real_only="a chart")
def release_gives_way_to_a_new_resource_that_mounts_its_kept_claim(s):
    one_release_for_another(s, "data")
