"""`--target` and `--exclude`, with their dependents."""

import pulumi

from tests.e2e.support.case import allow, case, refuse

from .releases import DROPPED, persistence


def flags(*words):
    return {"flags": lambda _: words}


WITH_DEPENDENTS = flags("--target=**:ConfigMap::*", "--target-dependents")
WITHOUT_DEPENDENTS = flags("--exclude=**:ConfigMap::*", "--exclude-dependents")


@case(DROPPED, old=True, **WITH_DEPENDENTS, helm=True)
def release_drops_its_claim_as_a_new_dependent_of_the_target(s):
    after = {"depends_on": [s.config_map("a")]} if s.stage else None
    s.release(persistence(enabled=s.edit(True, False)), opts=after)


@case(refuse("no-replace"), **WITH_DEPENDENTS)
def class_changed_on_a_new_dependent_of_the_target(s):
    settings = s.config_map("a")
    s.claim(storage_class=s.edit("fast", "slow"), depends_on=s.edit([], [settings]))


@case(allow(), **WITH_DEPENDENTS)
def class_changed_on_a_former_dependent_of_the_target(s):
    settings = s.config_map("a")
    # If the claim registers first, the engine fails with "Duplicate resource URN".
    # So the claim waits for it, through a future, which Pulumi does not count as a dependency.
    registered = pulumi.Output.from_input(settings.urn.future())
    storage_class = registered.apply(lambda _: s.edit("fast", "slow"))
    s.claim(storage_class=storage_class, depends_on=s.edit([settings], []))


@case(refuse("no-replace"), **WITHOUT_DEPENDENTS)
def class_changed_on_a_former_dependent_of_the_excluded(s):
    settings = s.config_map("a")
    s.claim(storage_class=s.edit("fast", "slow"), depends_on=s.edit([settings], []))


@case(allow(), **WITHOUT_DEPENDENTS)
def class_changed_on_a_new_dependent_of_the_excluded(s):
    settings = s.config_map("a")
    s.claim(storage_class=s.edit("fast", "slow"), depends_on=s.edit([], [settings]))


@case(allow(), **flags("--exclude=**:PersistentVolumeClaim::*"))
def namespace_removed_under_an_excluded_claim(s):
    s.k8s = s.provider()
    if not s.stage:
        s.claim()


def option(name, value):
    return lambda stack: stack.workspace.env.update({f"PULUMI_OPTION_{name}": value})


def removed_dependent(s):
    settings = s.config_map("a")
    if not s.stage:
        s.claim(depends_on=[settings])


EXCLUDED = flags("--exclude=**:ConfigMap::*")


@case(refuse("no-delete"), prepare=option("EXCLUDE_DEPENDENTS", "no"), **EXCLUDED)
def option_in_the_environment_is_no_boolean(s):
    removed_dependent(s)


@case(allow(), prepare=option("EXCLUDE_DEPENDENTS", "TRUE"), **EXCLUDED)
def option_in_the_environment_is_true(s):
    removed_dependent(s)


@case(allow(), old=refuse("no-replace"), prepare=option("TARGET", "**:ConfigMap::*"))
def target_in_the_environment(s):
    """An old CLI reads no options from there."""
    s.config_map("a")
    s.claim(storage_class=s.edit("fast", "slow"))


@case(allow(), **WITH_DEPENDENTS, helm=True)
def new_release_is_no_dependent_of_the_target(s):
    s.config_map(s.edit("a", "b"))
    if s.stage:
        s.release()
