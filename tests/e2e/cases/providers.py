import json
import os

import pulumi
import yaml

from tests.e2e.support.case import (
    ABANDONS,
    HARMLESS,
    allow,
    case,
    refuse,
    refuse_in_update,
    stages,
    wait,
)
from tools.toolbox import NEW_CLI
from tools.workspace import ROOT

TLS_NAME = {"tls-server-name": "localhost"}


@case(
    refuse("no-default-provider", "has lost its provider", unguarded=HARMLESS),
    old=refuse("no-default-provider", "would be deleted"),
    route=stages(1),
    with_plan=True,
)
def provider_becomes_none(s):
    provider = s.provider()
    s.base(s.edit(provider, None, provider))


@case(refuse("no-default-provider", unguarded=HARMLESS), old=True, route=stages(1))
def new_resource_has_no_provider(s):
    s.base()
    if s.stage:
        s.config_map("a", provider=s.edit(None, None, s.k8s))


@case(allow("no-ambient-cluster"), old=True)
def new_provider_follows_the_current_context(s):
    s.base()
    if s.stage:
        s.provider("ambient", kubeconfig=None)


@case(allow(), spares="no-ambient-cluster")
def new_provider_names_its_context(s):
    s.base()
    if s.stage:
        s.provider("pinned", kubeconfig=None, context="a")


def upgrade_the_cli(stack):
    stack.use_cli(NEW_CLI)
    stack.deploy(1)


@case(allow())
@case(None, old=refuse("no-replace", "upgrade the Pulumi CLI"), route=upgrade_the_cli)
def default_provider_to_an_explicit_one(s):
    s.base(s.provider() if s.stage else None)


@case(allow(), config={"setup": {"allowExistingProviders": True}}, spares="no-default-provider")
def existing_default_provider_is_tolerated(s):
    s.k8s = None
    s.claim(size=s.edit("10Gi", "20Gi"))


@case(allow())
@case(None, old=refuse("no-replace"), route=upgrade_the_cli)
def provider_renamed(s):
    s.base(s.provider(s.edit("k8s", "renamed")))


@case(None, old=refuse("no-replace", "aliases=["), route=stages(1))
def provider_renamed_then_aliased(s):
    aliases = s.edit(None, None, [pulumi.Alias(name=s.named("k8s"))])
    s.base(s.provider(s.edit("k8s", "renamed"), aliases))


@case(refuse("no-replace", "another server"), old=True, with_plan=True)
def secret_kubeconfig_names_another_cluster(s):
    s.base(s.provider(kubeconfig=pulumi.Output.secret(s.kubeconfig(s.edit("a", "b")))))


@case(refuse("no-replace"), old=True)
def resources_move_to_a_provider_for_another_cluster(s):
    a, b = s.provider(), s.provider("other", kubeconfig=s.kubeconfig("b"))
    s.base(s.edit(a, b))


@case(refuse("no-replace", "the context of provider"), old=True)
def context_switched(s):
    s.base(s.provider(context=s.edit("a", "b")))


@case(refuse("no-replace", "the context of provider"))
def context_switched_in_a_kubeconfig_given_by_path(s):
    s.base(s.provider(kubeconfig=os.environ["KUBECONFIG"], context=s.edit("a", "b")))


@case(refuse("no-replace", "the cluster of provider"))
def cluster_setting_switched(s):
    # The user stays that of the context, so both clusters have to take its token.
    config = json.loads(s.kubeconfig())
    config["clusters"].append({**config["clusters"][0], "name": "twin"})
    config["clusters"][-1]["cluster"] = config["clusters"][0]["cluster"] | TLS_NAME
    s.base(s.provider(kubeconfig=json.dumps(config), cluster=s.edit(None, "twin")))


@case(refuse("no-replace", "tls-server-name", "cluster_identifier"), old=True, route=stages(2))
def tls_server_name_added(s):
    kubeconfig = s.kubeconfig(**s.edit({}, TLS_NAME, {}, TLS_NAME))
    s.base(s.provider(kubeconfig=kubeconfig, cluster_identifier=s.edit(None, None, "one")))


@case(refuse("no-replace", "tls-server-name"))
def identifier_added_in_the_same_edit_as_tls_server_name(s):
    kubeconfig = s.kubeconfig(**s.edit({}, TLS_NAME))
    s.base(s.provider(kubeconfig=kubeconfig, cluster_identifier=s.edit(None, "one")))


@case(allow(), old=True)
def tls_server_name_added_under_an_identifier(s):
    s.base(s.provider(kubeconfig=s.kubeconfig(**s.edit({}, TLS_NAME)), cluster_identifier="one"))


@case(refuse("no-replace", "clusterIdentifier"))
def identifier_changed(s):
    s.base(s.provider(cluster_identifier=s.edit("one", "two")))


@case(allow(), old=True, spares="no-replace", with_plan=True)
def token_rotated(s):
    kubeconfig = s.kubeconfig(user=s.edit("admin", "rotated"))
    s.base(s.provider(kubeconfig=pulumi.Output.secret(kubeconfig)))


@case(allow())
def kubeconfig_rewritten_from_json_to_yaml(s):
    spelled_out = json.loads(s.kubeconfig(**{"insecure-skip-tls-verify": False}))
    s.base(s.provider(kubeconfig=s.edit(s.kubeconfig(), yaml.safe_dump(spelled_out))))


@case(allow())
def kubeconfig_becomes_a_path(s):
    s.base(s.provider(kubeconfig=s.edit(s.kubeconfig(), os.environ["KUBECONFIG"]), context="a"))


@case(wait(), old=True)
def kubeconfig_unknown_then_the_same(s):
    s.k8s = s.provider(kubeconfig=s.unknown(s.kubeconfig(), s.provider("helper")))
    s.ns = s.namespace(name=None)
    s.claim()


@case(refuse_in_update("no-replace"), old=True)
def kubeconfig_unknown_then_another_cluster(s):
    s.base(s.provider(kubeconfig=s.unknown(s.kubeconfig(s.edit("a", "b")), s.provider("helper"))))


@case(refuse("no-replace", "metadata.namespace"))
def default_namespace_of_the_provider_changed(s):
    s.k8s = s.provider(namespace=s.edit(s.name, s.named("two")))
    places = [s.ns, s.namespace("two", s.named("two"))]
    s.claim(namespace=None, depends_on=places)


@case(refuse("no-replace", "renderYamlToDirectory"), alone=True)
def provider_turns_to_rendering_yaml(s):
    os.environ.pop("KUBECONFIG")
    s.base(s.provider(**s.edit({}, {"kubeconfig": None, "render_yaml_to_directory": "rendered"})))


@case(allow(), alone=True)
def rendered_yaml_is_not_guarded(s):
    os.environ.pop("KUBECONFIG")
    s.k8s = s.provider(kubeconfig=None, render_yaml_to_directory="rendered")
    s.claim(size=s.edit("10Gi", "5Gi"), storage_class=s.edit("fast", "slow"))


@case(allow())
def same_names_on_a_second_cluster(s):
    s.base()
    if s.stage:
        other = s.provider("other", kubeconfig=s.kubeconfig("b"))
        twin = s.namespace("twin", provider=other)
        s.claim("twin-data", namespace=twin.metadata.name, provider=other)


def as_people_write_it(s, current):
    return f"# production\n{yaml.safe_dump(json.loads(s.kubeconfig(current)))}---\n"


@case(refuse("no-replace", "another server"), old=True)
def kubeconfig_ends_in_a_marker_and_names_another_cluster(s):
    s.base(s.provider(kubeconfig=as_people_write_it(s, s.edit("a", "b"))))


@case(allow())
def kubeconfig_gains_a_comment_and_a_marker(s):
    s.base(s.provider(kubeconfig=s.edit(s.kubeconfig(), as_people_write_it(s, "a"))))


def replace_the_provider(stack):
    return ["--replace", stack.urn("k8s")]


@case(allow(), old=refuse("no-replace", "--replace"), flags=replace_the_provider, with_plan=True)
def provider_replaced_by_flag(s):
    s.base(s.provider())


@case(refuse("no-replace", "--replace"), old=True, flags=replace_the_provider)
def provider_that_deletes_first_replaced_by_flag(s):
    s.base(s.provider(opts={"delete_before_replace": True}))


@case(allow(), old=True, with_plan=True)
def aliased_provider_gets_a_tls_server_name(s):
    aliases, kubeconfig = [pulumi.Alias(name=s.named("k8s"))], s.kubeconfig(**s.edit({}, TLS_NAME))
    s.base(s.provider(s.edit("k8s", "renamed"), aliases, kubeconfig=kubeconfig))


@case(refuse("no-delete", "/data (10Gi, bound)"), alone=True, real_only="the CLI's env")
def claim_removed_under_env_var_mappings(s):
    os.environ.pop("KUBECONFIG")
    mappings = {"env_var_mappings": {"SECOND_KUBECONFIG": "KUBECONFIG"}}
    s.k8s = s.provider(kubeconfig=None, context="a", opts=mappings)
    s.ns = s.namespace()
    if not s.stage:
        s.claim()


@case(refuse("no-replace", "names the same object"), real_only="a live object")
def claim_taken_over_through_another_address_of_its_cluster(s):
    server = s.environment["clusters"]["a"]["server"].replace("127.0.0.1", "localhost")
    other = s.provider("other", kubeconfig=s.kubeconfig(server=server))
    s.claim(s.edit("data", "renamed"), provider=s.edit(s.k8s, other))


def mend_the_plugin(stack):
    stack.pack = ROOT
    stack.deploy(1)


@case(
    refuse("no-replace", "the Kubernetes provider plugin did not start", unguarded=HARMLESS),
    prepare=lambda stack: stack.use_plugin("exit 2"),
    route=mend_the_plugin,
    real_only="a plugin that fails",
)
def plugin_cannot_compare_a_changed_claim(s):
    s.claim(meta={"labels": s.edit(None, {"a": "b"})})


@case(refuse("no-replace", "behind, with nothing to use them", unguarded=ABANDONS))
def set_that_deletes_first_moves_to_another_cluster(s):
    s.k8s = s.provider(s.edit("k8s", "other"), kubeconfig=s.kubeconfig(s.edit("a", "b")))
    s.ns = s.namespace(retain_on_delete=True)
    s.stateful_set(delete_before_replace=True)


@case(None, old=allow())
def set_that_deletes_first_moves_to_another_provider_for_its_cluster(s):
    s.ns = s.namespace()
    s.stateful_set(provider=s.provider(s.edit("one", "two")), delete_before_replace=True)
