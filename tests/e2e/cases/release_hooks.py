"""Hooks, installs, and objects that a Release takes over."""

from tests.e2e.support.case import ABANDONS, FAILS, allow, case, refuse, stages
from tests.e2e.support.chart_server import chart_files
from tests.e2e.support.chart_templates import KEEP, NAMESPACE, annotated, claim, hook, only_if, user

from .release_lookups import IS_MISSING, OFF_LIMITS
from .releases import HELM

ALWAYS = "pre-install,pre-upgrade"
BY_UPGRADE = refuse(HELM, "/data (10Gi, bound) would be deleted", "a pre-upgrade hook")
BY_INSTALL = refuse(HELM, "/data (10Gi, bound) would be deleted", "is installed")


@case(BY_UPGRADE, old=True, route=stages(1), helm=True)
def mounted_claim_is_a_hook_of_every_upgrade(s):
    templates = {"a.yaml": claim(hook(ALWAYS) | KEEP), "b.yaml": user()}
    s.own_release(templates, disable_crd_hooks=s.edit(None, None, True))


@case(BY_UPGRADE, helm=True)
def hook_annotation_comes_from_the_values(s):
    text = claim().replace("annotations: {}", "annotations: {{ toJson .Values.annotations }}")
    s.own_release({"a.yaml": text}, values={"annotations": hook(ALWAYS)})


@case(refuse(HELM, "a pre-upgrade hook", "liveCluster is off"), config=OFF_LIMITS, helm=True)
def claim_is_a_hook_with_the_cluster_off_limits(s):
    s.own_release({"a.yaml": claim(hook(ALWAYS)), "b.yaml": user()})


@case(allow(), helm=True)
def claim_is_a_hook_of_the_install_alone(s):
    s.own_release({"a.yaml": claim(hook("pre-install")), "b.yaml": user()})


@case(BY_INSTALL, route=stages(1), helm=True)
def release_whose_claim_is_an_install_hook_gets_a_new_name(s):
    templates, skips = {"a.yaml": claim(hook("pre-install") | KEEP)}, s.edit(None, None, True)
    s.own_release(templates, name=s.edit("app", "new"), disable_webhooks=skips)


@case(BY_INSTALL, flags=lambda stack: ["--replace", stack.urn("release")], helm=True)
def release_whose_claim_is_an_install_hook_is_installed_again(s):
    templates = {"a.yaml": claim(hook("pre-install") | KEEP)}
    s.own_release(templates, opts={"delete_before_replace": True})


@case(
    refuse(HELM, "with everything in it", "Lost with it:\n  PersistentVolumeClaim"),
    old=True,
    helm=True,
)
def new_release_has_a_namespace_of_the_stack_as_a_hook(s):
    extra = s.namespace("extra", s.named("extra"))
    s.claim(namespace=extra.metadata.name)
    s.ns = s.namespace()
    if s.stage:
        s.own_release({"a.yaml": annotated(NAMESPACE, hook("pre-install"))})


@case(allow(), helm=True)
def new_release_makes_its_namespace_hook_only_if_it_is_missing(s):
    after = {"depends_on": [s.namespace("extra", s.named("extra")), s.ns]}
    if s.stage:
        template = only_if(IS_MISSING, annotated(NAMESPACE, hook("pre-install")))
        s.own_release({"a.yaml": template}, opts=after)


@case(allow(), helm=True)
def new_release_has_hooks_that_meet_nothing(s):
    s.ns = s.namespace()
    if s.stage:
        s.own_release({"a.yaml": claim(hook(ALWAYS)), "b.yaml": annotated(NAMESPACE, hook(ALWAYS))})


@case(BY_UPGRADE, helm=True)
def release_without_data_gains_a_hook_named_as_a_claim_of_the_stack(s):
    s.claim()
    s.own_release({"a.yaml": s.edit("", claim(hook("pre-upgrade", "before-hook-creation")))})


@case(allow(), helm=True)
def hook_claim_goes_when_the_hooks_have_succeeded(s):
    s.own_release({"a.yaml": claim(hook(ALWAYS, "hook-succeeded, before-hook-creation"))})


@case(allow(), helm=True)
def hook_has_an_event_that_helm_does_not_know(s):
    s.claim()
    s.own_release({"a.yaml": s.edit("", claim(hook("pre-upgrade,crd-install")))})


@case(refuse("no-delete", "/data (10Gi, bound)"), helm=True)
def release_removed_whose_delete_hook_is_named_as_a_claim_of_the_stack(s):
    s.claim()
    if not s.stage:
        s.own_release({"a.yaml": claim(hook("post-delete"))})


@case(allow(), helm=True)
def release_removed_whose_claim_is_an_install_hook(s):
    s.ns = s.namespace()
    if not s.stage:
        s.own_release({"a.yaml": claim(hook("pre-install"))})


def hand_to(name, claim="data"):
    def prepare(stack):
        owner = (
            f"meta.helm.sh/release-name={name}",
            f"meta.helm.sh/release-namespace={stack.name}",
        )
        stack.kubectl("annotate", "--overwrite", "pvc", claim, *owner)
        stack.kubectl("label", "--overwrite", "pvc", claim, "app.kubernetes.io/managed-by=Helm")

    return prepare


TAKEN_OVER = refuse(HELM, "the Release takes it over")


@case(TAKEN_OVER, prepare=hand_to("app"), route=stages(2))
def new_release_takes_over_a_claim_of_the_stack(s):
    s.ns = s.namespace()
    if s.edit(True, False, True, False):
        s.claim(retain_on_delete=s.edit(None, None, True))
    else:
        s.own_release({"a.yaml": claim()})


@case(TAKEN_OVER, prepare=hand_to("new"))
def new_release_takes_over_the_claim_of_one_that_is_removed(s):
    s.own_release({"a.yaml": claim()}, name=s.edit("app", "new"), resource=s.edit("old", "new"))


@case(allow(), prepare=hand_to("new"))
def new_release_takes_over_a_claim_that_the_old_one_keeps(s):
    s.own_release({"a.yaml": claim(KEEP)}, name=s.edit("app", "new"), resource=s.edit("old", "new"))


@case(refuse(HELM, "from 10Gi to 5Gi", unguarded=FAILS), prepare=hand_to("app"))
def new_release_takes_over_a_larger_claim(s):
    s.ns = s.namespace()
    if s.stage:
        s.own_release({"a.yaml": claim(size="5Gi")})
    else:
        s.claim(retain_on_delete=True)


@case(refuse(HELM, "makes it a hook"), helm=True)
def hook_annotation_renders_as_null(s):
    s.own_release({"a.yaml": claim(s.edit(None, {"helm.sh/hook": None}))})


SET = chart_files("1.0.0")["templates/set.yaml"]


def with_set(**more):
    shape = {"enabled": True, "size": "1Gi", "replicas": 1, "whenScaled": "Delete"}
    return {"statefulSet": shape | more}


@case(refuse(HELM, "/data-app-0", "a pre-upgrade hook"), helm=True)
def hook_seeds_the_claim_of_a_set(s):
    seed = claim(hook(ALWAYS, "before-hook-creation"), name="data-app-0")
    templates = {
        "a.yaml": seed,
        "b.yaml": SET,
        "c.yaml": user(hook(ALWAYS)).replace(": data}", ": data-app-0}"),
    }
    s.own_release(templates, values=with_set())


@case(BY_UPGRADE, helm=True)
def hook_claim_is_mounted_by_another_release(s):
    s.own_release({"a.yaml": claim(hook(ALWAYS)), "b.yaml": user(hook(ALWAYS))})
    s.own_release({"a.yaml": user()}, name="other", resource="other")


@case(BY_UPGRADE, helm=True)
def hook_claim_is_mounted_by_a_hook_of_the_install(s):
    s.own_release({"a.yaml": claim(hook(ALWAYS)), "b.yaml": user(hook("pre-install"))})


@case(allow(), helm=True)
def set_is_a_hook_and_finds_its_claims_again(s):
    s.own_release({"a.yaml": annotated(SET, hook(ALWAYS))}, values=with_set())


@case(refuse(HELM, "behind, with nothing to use them", unguarded=ABANDONS), helm=True)
def set_is_a_hook_and_renames_its_template(s):
    text = SET.replace("{name: data}", s.edit("{name: data}", "{name: other}"))
    s.own_release({"a.yaml": annotated(text, hook(ALWAYS))}, values=with_set())


@case(refuse(HELM, "would lose the claims data-app-1"), helm=True)
def kept_set_is_taken_over_by_its_releases_replacement(s):
    options = {"delete_before_replace": True, "replace_on_changes": ["values"]}
    values = with_set(replicas=s.edit(2, 1))
    s.own_release({"a.yaml": annotated(SET, KEEP)}, values=values, opts=options)
