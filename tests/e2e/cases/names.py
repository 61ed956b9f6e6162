import re

import pulumi
import pulumi_kubernetes as k8s

from tests.e2e.support.case import FAILS, allow, case, refuse, refuse_in_update, stages, wait
from tests.e2e.support.chart_server import NAME as CHART

COMPONENT = "a remote component"


@case(allow(), old=True)
def nothing_changes(s):
    s.base()


@case(allow(), old=True)
def labels_change(s):
    labels = s.edit({"team": "a"}, {"team": "b", "tier": "data"})
    s.ns = s.namespace(labels=labels)
    s.claim(meta={"labels": labels})


@case(allow())
def labels_on_an_auto_named_namespace(s):
    s.ns = s.namespace(name=None, labels=s.edit(None, {"team": "b"}))
    s.claim()


@case(refuse("no-replace", "metadata.name", "/data (10Gi, bound)"), old=True, with_plan=True)
def namespace_renamed(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")))
    s.claim()


@case(refuse("no-replace", "metadata.name"))
def namespace_name_dropped(s):
    s.ns = s.namespace(name=s.edit(s.name, None))
    s.claim()


@case(refuse("no-replace", "/data (10Gi, bound)", "data-db-0 (10Gi), data-db-1 (10Gi)"))
def namespace_takes_retained_claims_and_those_of_its_sets(s):
    s.ns = s.namespace(name=s.edit(s.name, s.named("new")))
    s.claim(retain_on_delete=True)
    s.stateful_set()


def paste_the_alias(stack):
    stack.paste("aliases")
    stack.deploy(1)


def paste_the_transform(stack):
    stack.paste("transforms")
    stack.deploy(1)


@case(refuse("no-replace"), old=True, route=paste_the_alias)
def claim_resource_renamed(s):
    s.deployment(s.claim(s.edit("data", "renamed"), **s.pasted()).metadata.name)


@case(refuse("no-replace", "aliases=["), with_plan=True)
def claim_gets_a_parent(s):
    s.claim(parent=s.component("group") if s.stage else None)


@case(allow(), old=True, with_plan=True)
def claim_resource_renamed_with_an_alias(s):
    s.claim(s.edit("data", "renamed"), aliases=[pulumi.Alias(name=s.named("data"))])


@case(allow())
def parent_renamed_with_an_alias(s):
    group = s.component(s.edit("group", "renamed"), aliases=[pulumi.Alias(name=s.named("group"))])
    s.claim(parent=group)


def paste_the_components_alias(stack):
    assert f'covers its children: aliases=["{stack.urn("group")}"]' in stack.messages
    stack.deploy(2)


def renamed_component(s, claim_name):
    urn = f"urn:pulumi:dev::shop::tests:index:Group::{s.named('group')}"
    name = s.edit("group", "renamed")
    group = s.component(name, aliases=s.edit(None, None, [urn]))
    inner = s.component(f"{name}-inner", parent=group)
    s.deployment(s.claim(f"{name}-inner-data", claim_name, parent=inner).metadata.name)


@case(refuse("no-replace"), route=paste_the_components_alias)
def component_renamed(s):
    renamed_component(s, "data")


@case(refuse("no-delete"), route=paste_the_components_alias)
def component_of_an_auto_named_claim_renamed(s):
    renamed_component(s, None)


@case(refuse("no-replace", "storageClassName"), old=True)
def aliased_claim_changes_class(s):
    aliases = [pulumi.Alias(name=s.named("data"))]
    s.claim(s.edit("data", "renamed"), storage_class=s.edit("fast", "slow"), aliases=aliases)


@case(refuse("no-delete", "aliases=["), old=True, route=stages(1))
def auto_named_namespace_resource_renamed(s):
    aliases = s.edit(None, None, [pulumi.Alias(name=s.named("ns"))])
    s.ns = s.namespace(s.edit("ns", "renamed"), name=None, aliases=aliases)
    s.config_map("a", retain_on_delete=True)


@case(wait(), old=True)
def namespace_unknown_then_the_same(s):
    s.claim(namespace=s.unknown(s.name), depends_on=[s.ns])


@case(allow())
def second_resource_for_the_same_namespace(s):
    s.base()
    if s.stage:
        s.namespace("again", depends_on=[s.ns])


UNDECLARED = {"real_only": COMPONENT, "route": paste_the_transform}


@case(refuse("no-replace", "give the ConfigGroup this option"), **UNDECLARED)
def config_group_renamed(s):
    name, options = s.named(s.edit("group", "renamed")), s.options(depends_on=[s.ns], **s.pasted())
    k8s.yaml.v2.ConfigGroup(name, objs=[s.claim_manifest()], opts=options)
    s.deployment("data")


@case(refuse("no-replace", "give the Chart this option"), **UNDECLARED)
def chart_moved_into_a_component(s):
    s.chart(parent=s.component("group") if s.stage else None, **s.pasted())


@case(
    refuse("no-replace", "state unprotect", unguarded=FAILS),
    real_only=COMPONENT,
    route=lambda t: (t.follow_steps(), paste_the_transform(t)),
)
def protected_chart_moved_into_a_component(s):
    s.chart(parent=s.component("group") if s.stage else None, protect=True, **s.pasted())


def name_it_and_paste(stack):
    stack.workspace.env["NAME"] = re.search(r'set its input name to "(.*?)"', stack.messages)[1]
    assert stack.run(1, "preview").refused_by == ["no-replace"]
    paste_the_transform(stack)


@case(
    refuse("no-delete", "so were its objects"),
    real_only=COMPONENT,
    route=name_it_and_paste,
)
def chart_without_a_name_renamed(s):
    s.chart(resource=s.edit("chart", "renamed"), name=s.env("NAME"), **s.pasted())


@case(refuse("no-replace"), **UNDECLARED)
def chart_v3_becomes_v4(s):
    if s.stage:
        s.chart(**s.pasted())
    else:
        path = f"{s.environment['charts']['folder']}/1.0.0/{CHART}"
        where = k8s.helm.v3.LocalChartOpts(path, namespace=s.ns.metadata.name)
        k8s.helm.v3.Chart("app", where, s.options())


@case(refuse("no-replace"), **UNDECLARED)
def typed_claim_becomes_a_config_group_member(s):
    if s.stage:
        options = s.options(depends_on=[s.ns], **s.pasted())
        k8s.yaml.v2.ConfigGroup(s.named("group"), objs=[s.claim_manifest()], opts=options)
    else:
        s.claim()


def create_a_namespace(stack):
    stack.kubectl("create", "namespace", f"{stack.name}-found")


@case(allow(), prepare=create_a_namespace, real_only="an import", with_plan=True)
def namespace_imported_and_labelled_at_once(s):
    s.base()
    if s.stage:
        metadata = {"name": f"{s.name}-found", "labels": {"team": "shop"}}
        options = s.options(import_=metadata["name"])
        k8s.core.v1.Namespace(s.named("found"), metadata=metadata, opts=options)


# The engine fails between the import and the delete, which leaves the claim under two URNs.
@case(refuse("no-replace", "aliases=[", unguarded=FAILS), real_only="an import")
def claim_imported_under_a_second_name(s):
    s.claim(s.edit("data", "imported"), import_=s.edit(None, f"{s.name}/data"))


@case(allow(), real_only="a read")
def namespace_becomes_a_read(s):
    if s.stage:
        s.ns = k8s.core.v1.Namespace.get(s.named("ns"), s.name, s.options())
    s.claim()


@case(allow(), real_only="a read")
def read_is_removed(s):
    s.base()
    if not s.stage:
        k8s.core.v1.Namespace.get(s.named("read"), "default", s.options())


@case(allow(), spares="undecided-change")
def unknown_value_reaches_no_data(s):
    s.base()
    s.config_map(s.unknown("a"))


@case(refuse("no-replace", 'to "default"'))
def namespace_left_out(s):
    s.claim(name=s.name, namespace=s.edit(s.name, None), depends_on=[s.ns])


@case(refuse_in_update("no-replace"))
def namespace_unknown_then_another(s):
    places = [s.ns, s.namespace("two", s.named("two"))]
    s.claim(namespace=s.unknown(s.edit(s.name, s.named("two"))), depends_on=places)


def read_claim(s, name):
    return k8s.core.v1.PersistentVolumeClaim.get(s.named("data"), f"{s.name}/{name}", s.options())


@case(refuse("no-delete", "/data (10Gi, bound)"), old=True, real_only="a read")
def claim_becomes_a_read_of_another(s):
    s.claim("restored", "restored")
    s.deployment((read_claim(s, "restored") if s.stage else s.claim()).metadata.name)


@case(refuse("no-delete", "/data (10Gi, bound)"), real_only="a read")
def claim_becomes_a_read_of_another_beside_its_own_name(s):
    s.claim("restored", "restored")
    s.deployment("data", (read_claim(s, "restored") if s.stage else s.claim()).metadata.name)


@case(allow(), old=True, real_only="a read")
def claim_becomes_a_read_of_itself(s):
    s.deployment((read_claim(s, "data") if s.stage else s.claim()).metadata.name)


@case(refuse("no-delete"), real_only="a read")
def claim_in_the_default_namespace_becomes_a_read_by_its_bare_name(s):
    if s.stage:
        claim = k8s.core.v1.PersistentVolumeClaim.get(s.named("data"), s.name, s.options())
    else:
        claim = s.claim(name=s.name, namespace="default")
    s.deployment(claim.metadata.name, name=s.name, namespace="default")
