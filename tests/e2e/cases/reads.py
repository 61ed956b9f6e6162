"""No policy is shown a `.get()`. Only the engine's plan says whether one deletes an object."""

import pulumi_kubernetes as k8s

from tests.e2e.support.case import FAILS, allow, case, refuse, wait

from .imports import moved_on
from .names import read_claim
from .releases import persistence

GONE = refuse("no-delete", "/data (10Gi")


def read_of_another(s):
    s.claim("restored", "restored")
    s.deployment((read_claim(s, "restored") if s.stage else s.claim()).metadata.name)


@case(GONE, old=True, real_only="a read", flags=lambda t: ["--target", t.urn("data")])
def targeted_claim_becomes_a_read_of_another(s):
    read_of_another(s)


@case(refuse("no-delete"), real_only="a read", flags=lambda t: ["--target", t.urn("ns")])
def targeted_namespace_becomes_a_read_of_another(s):
    s.namespace("two", s.named("two"))
    if s.stage:
        s.ns = k8s.core.v1.Namespace.get(s.named("ns"), s.named("two"), s.options())
    s.claim()


def backup_of(s, claim, ignored):
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": claim.metadata.name}}
    pod = {"containers": [{"name": "a", "image": "none"}], "volumes": [volume]}
    job = {"spec": {"template": {"spec": pod | {"restartPolicy": "Never"}}}}
    k8s.batch.v1.CronJob(
        s.named("backup"),
        metadata=s.metadata("backup"),
        spec={"schedule": "0 0 1 1 *", "jobTemplate": job},
        opts=s.options(ignore_changes=[ignored]),
    )


@case(GONE, real_only="a read")
def claim_becomes_a_read_of_another_and_its_user_ignores_that(s):
    s.claim("restored", "restored")
    backup_of(s, read_claim(s, "restored") if s.stage else s.claim(), "spec.jobTemplate")


@case(allow(), real_only="a read")
def claim_becomes_a_read_and_its_user_ignores_something_else(s):
    backup_of(s, read_claim(s, "data") if s.stage else s.claim(), "spec.schedule")


def has_a_config_map(stack):
    stack.kubectl(
        "create", "cm", "shared", "--from-literal=greeting=hi", "--from-literal=size=20Gi"
    )


def read_settings(s, **options):
    return k8s.core.v1.ConfigMap.get(s.named("read"), f"{s.name}/shared", s.options(**options))


def reads_its_settings(stack):
    has_a_config_map(stack)
    moved_on(stack)
    stack.settle()


@case(wait(), prepare=reads_its_settings)
def release_takes_its_size_from_a_read_that_waits_for_a_new_resource(s):
    s.ns = s.namespace()
    if s.stage:
        after = [s.config_map("a")] if s.stage == 1 else []
        s.release(persistence(size=read_settings(s, depends_on=after).data["size"]))


@case(refuse("no-helm-data-loss", "20Gi to 10Gi", unguarded=FAILS), prepare=reads_its_settings)
def release_drops_its_size_beside_a_value_from_a_read(s):
    s.ns = s.namespace()
    if s.stage:
        greeting = {"greeting": read_settings(s).data["greeting"]}
        s.release(greeting | (persistence(size="20480Mi") if s.stage == 2 else {}))


@case(wait(), real_only="a read")
def claim_is_in_a_read_namespace_that_waits_for_a_new_resource(s):
    after = [s.ns, *([s.config_map("a")] if s.stage else [])]
    found = k8s.core.v1.Namespace.get(s.named("read"), s.name, s.options(depends_on=after))
    s.claim(namespace=found.metadata.name)


@case(wait(), old=True, real_only="a read")
def claim_is_in_a_read_namespace_whose_id_is_unknown(s):
    where = s.options(depends_on=[s.ns])
    found = k8s.core.v1.Namespace.get(s.named("read"), s.unknown(s.name), where)
    s.claim(namespace=found.metadata.name)


@case(GONE, old=True, real_only="a read")
def claim_becomes_a_read_of_a_namesake_in_another_namespace(s):
    elsewhere = s.namespace("two", s.named("two")).metadata.name
    s.claim("namesake", "data", elsewhere)
    if s.stage:
        where = f"{s.named('two')}/data"
        claim = k8s.core.v1.PersistentVolumeClaim.get(s.named("data"), where, s.options())
    else:
        claim = s.claim()
    s.deployment(claim.metadata.name)


@case(allow(), real_only="a read")
def claim_becomes_a_read_that_only_a_config_map_uses(s):
    claim = read_claim(s, "data") if s.stage else s.claim()
    s.config_map({"uid": claim.metadata.uid})


@case(GONE, real_only="a read")
def claim_goes_while_what_it_is_deleted_with_becomes_an_unused_read(s):
    s.ns = s.namespace()
    if s.stage:
        k8s.core.v1.ConfigMap.get(s.named("settings"), f"{s.name}/settings", s.options())
    else:
        s.claim(deleted_with=s.config_map("a"))
