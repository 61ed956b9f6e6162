"""CRDs that are edited in place."""

import json

from tests.e2e.support.case import FAILS, PRUNES, allow, case, refuse, stages
from tests.e2e.support.cluster import ANYTHING, crd_spec, crd_version

NUMBER = {"type": "integer"}


def with_spec(**fields):
    return {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}


def prunes(*words):
    return refuse("no-replace", "would lose stored fields of Thing", *words, unguarded=PRUNES)


@case(prunes("prunes spec"), old=True, with_plan=True)
def crd_stops_preserving_unknown_fields(s):
    s.custom(s.crd(s.edit(ANYTHING, {"type": "object"})))


@case(prunes("prunes spec.size"), route=stages(2))
def crd_drops_a_field_that_is_set(s):
    wide, narrow = with_spec(instances=NUMBER, size=NUMBER), with_spec(instances=NUMBER)
    spec = {"instances": 1} | ({"size": 2} if s.stage < 2 else {})
    s.custom(s.crd(s.edit(wide, narrow, wide, narrow)), spec=spec)


@case(allow())
def crd_drops_a_field_that_nothing_sets(s):
    s.custom(s.crd(s.edit(with_spec(instances=NUMBER, size=NUMBER), with_spec(instances=NUMBER))))


@case(allow())
def crd_gains_a_field(s):
    s.custom(s.crd(s.edit(with_spec(instances=NUMBER), with_spec(instances=NUMBER, size=NUMBER))))


@case(allow())
def crd_with_no_objects_stops_preserving_unknown_fields(s):
    s.crd(s.edit(ANYTHING, {"type": "object"}))


@case(prunes("of v2 prunes spec.instances"))
def crd_stores_a_narrower_version(s):
    second = [crd_version(with_spec(size=NUMBER), "v2")] * s.stage
    s.custom(s.crd(versions=[crd_version(storage=not second), *second]))


@case(refuse("no-replace", "version v1 is dropped", unguarded=FAILS), route=stages(1))
def crd_drops_its_stored_version(s):
    first, second = crd_version(storage=not s.stage), crd_version(name="v2")
    s.crd(versions=s.edit([first], [second], [first, second]))


@case(allow())
def crd_drops_a_version_that_was_never_stored(s):
    s.custom(s.crd(versions=[crd_version(), *s.edit([crd_version(None, "v2", False)], [])]))


def has_an_object(stack):
    group = f"{stack.name}.example.com"
    body = {"apiVersion": f"{group}/v1", "kind": "Thing", "metadata": {"name": "a"}}
    stack.create(f"/apis/{group}/v1/namespaces/{stack.name}/things", body | {"spec": {"size": 1}})


@case(refuse("no-helm-data-loss", "prunes spec.size", unguarded=PRUNES), prepare=has_an_object)
def chart_narrows_its_crd(s):
    group = f"{s.name}.example.com"
    spec = crd_spec(group, "Thing", [crd_version(s.edit(ANYTHING, with_spec(other=NUMBER)))])
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    crd = head | {"metadata": {"name": f"things.{group}"}, "spec": spec}
    s.own_release({"crd.yaml": json.dumps(crd, indent=1)})
