"""The pack's render must be Helm's own, however the values arrive and the chart is built."""

import json

import pulumi

from tests.e2e.support.case import FAILS, allow, case, refuse
from tests.e2e.support.chart_server import LOGIN, NAME

from .releases import DROPPED, HELM, OFF, persistence


def values_file(values):
    return [pulumi.StringAsset(json.dumps(values))]


@case(DROPPED, helm=True)
def values_file_turns_persistence_off(s):
    s.release(value_yaml_files=values_file(s.edit(persistence(size="10Gi"), OFF)))


@case(allow(), helm=True)
def values_move_into_a_file(s):
    large = persistence(size="20Gi")
    s.release(s.edit(large, {"greeting": "hi"}), value_yaml_files=s.edit(None, values_file(large)))


@case(allow(), helm=True)
def values_override_a_file_that_turns_persistence_off(s):
    s.release(persistence(enabled=True), value_yaml_files=s.edit(None, values_file(OFF)))


@case(DROPPED, helm=True)
def ignored_values_still_change_through_a_file(s):
    files = values_file(s.edit({"greeting": "hello"}, OFF))
    s.release({"crd": False}, value_yaml_files=files, opts={"ignore_changes": ["values"]})


@case(allow(), helm=True)
def ignored_version_would_rename_the_claim(s):
    values = {"greeting": s.edit("hello", "hi")}
    s.release(values, version=s.edit("1.0.0", "2.0.0"), opts={"ignore_changes": ["version"]})


@case(allow(), helm=True)
def null_is_dropped_by_a_provider_before_4_30(s):
    files = values_file(s.edit({"greeting": "hello"}, {"greeting": "hi", "persistence": None}))
    s.release(value_yaml_files=files)


@case(DROPPED, helm=True)
def version_range_reaches_a_chart_that_renames_the_claim(s):
    s.release(version=s.edit("~1.0", ">=1.0"))


@case(DROPPED, helm=True)
def version_is_left_out_and_the_newest_renames_the_claim(s):
    s.release({"greeting": s.edit("hello", "hi")}, version=s.edit("1.0.0", None))


@case(allow(), helm=True)
def auto_named_release_gets_a_harmless_version(s):
    s.release(name=None, version=s.edit("1.0.0", "1.1.0"))


@case(refuse(HELM, "(10Gi, bound) would be deleted"), helm=True)
def auto_named_release_turns_persistence_off(s):
    s.release(persistence(enabled=s.edit(True, False)), name=None)


@case(allow(), helm=True)
def claim_depends_on_the_version_of_kubernetes(s):
    s.release(version=s.edit("1.0.0", "1.4.0"))


@case(allow(), helm=True)
def claim_depends_on_a_kind_that_the_cluster_has(s):
    s.release(version=s.edit("1.0.0", "1.5.0"))


@case(allow(), helm=True)
def claim_moves_into_a_subchart(s):
    s.release(version=s.edit("1.0.0", "1.6.0"))


@case(refuse(HELM, "from 20Gi to 10Gi", unguarded=FAILS), helm=True)
def claim_moves_into_a_subchart_that_does_not_get_its_size(s):
    s.release(persistence(size="20Gi"), version=s.edit("1.0.0", "1.6.0"))


@case(DROPPED, helm=True)
def subchart_turned_off(s):
    s.release({"db": {"enabled": s.edit(True, False)}}, version="1.6.0")


@case(allow(), helm=True)
def claim_moves_into_a_list(s):
    s.release(version=s.edit("1.0.0", "1.7.0"))


@case(DROPPED, helm=True)
def claim_in_a_list_is_dropped(s):
    s.release(s.edit(persistence(enabled=True), OFF), version=s.edit("1.7.0", "1.1.0"))


@case(allow(), helm=True)
def release_moves_from_a_repository_to_a_registry(s):
    if s.stage:
        s.release(chart=s.environment["charts"]["oci"])
    else:
        s.release(chart=NAME, repository_opts={"repo": s.environment["charts"]["url"]})


@case(DROPPED, helm=True)
def release_from_a_private_registry(s):
    host = s.environment["charts"]["oci"].split("/")[2]
    login = s.file("login.json", {"auths": {host: {"auth": LOGIN}}})
    settings = {"registryConfigPath": str(login), "repositoryCache": str(login.parent / "cache")}
    s.k8s = s.provider(helm_release_settings=settings)
    s.release(version=s.edit("1.0.0", "2.0.0"), chart=f"oci://{host}/private/{NAME}")


@case(DROPPED, helm=True)
def registry_tag_is_part_of_the_charts_name(s):
    s.release(version=None, chart=f"{s.environment['charts']['oci']}:{s.edit('1.0.0', '2.0.0')}")
