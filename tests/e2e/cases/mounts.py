"""The claim stays, and the workload no longer sees its data."""

import json

import pulumi_kubernetes as k8s

from ..case import HARMLESS, allow, case, refuse, stages
from ..site import NO_WAIT
from ..templates import KEEP, claim, hook

CLAIM = {"persistentVolumeClaim": {"claimName": "data"}}


def abandons(*words):
    return allow("abandoned-data", "/data (10Gi, bound) would stay", *words)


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


@case(abandons("/data is no longer on a claim"), old=True, with_plan=True)
def volume_becomes_an_empty_dir(s):
    declare(s, workload(s.edit(CLAIM, {"emptyDir": {}})))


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


@case(allow())
def stateful_set_comes_beside_a_retained_deployment(s):
    declare(s, workload(s.edit(CLAIM, None)), retain_on_delete=True)


@case(
    refuse("abandoned-data", "To go ahead anyway", unguarded=HARMLESS),
    config={"abandoned-data": "mandatory"},
    route=stages(1),
)
def abandoning_is_made_mandatory(s):
    declare(s, workload(s.edit(CLAIM, {"emptyDir": {}}, CLAIM)))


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
