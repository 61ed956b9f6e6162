"""Declares the program that a seed's choices describe."""

import pulumi

from .edits import generate, in_use


def name_of(seed):
    return f"s{seed:07d}x"


def seed_of(name):
    return int(name[1:-1])


def declare(s):
    before, after = generate(seed_of(s.name))
    choices = s.edit(before, after)
    s.k8s = _provider(s, before, choices)
    if not choices["ns.present"]:
        return
    place = {"fixed": s.name, "auto": None, "other": s.named("other")}[choices["ns.name"]]
    s.ns = s.namespace(
        choices["ns.resource"],
        place,
        choices["ns.label"] and {"team": choices["ns.label"]},
        **_options(s, "ns", before, choices),
    )
    settings = _settings(s, choices) if in_use("settings.value", choices) else None
    if choices["claim.present"]:
        _claim(s, before, choices, place, settings)
    if choices["set.present"]:
        env = choices["set.env"]
        s.stateful_set(
            *(
                choices[f"set.{key}"]
                for key in ("resource", "name", "size", "replicas", "template")
            ),
            whenDeleted=choices["set.whenDeleted"],
            whenScaled=choices["set.whenScaled"],
            env=settings.metadata.name if env == "from the settings" else env,
            **_options(s, "set", before, choices),
        )


def _aliases(s, part, before, choices, **more):
    alias = pulumi.Alias(name=s.named(before[f"{part}.resource"]), **more)
    return [alias] if choices[f"{part}.alias"] else None


def _options(s, part, before, choices, **alias):
    return {
        "aliases": _aliases(s, part, before, choices, **alias),
        "retain_on_delete": choices[f"{part}.retain"],
        "delete_before_replace": choices[f"{part}.delete_first"],
    }


def _provider(s, before, choices):
    shared = s.k8s
    if not choices["provider.own"]:
        return shared
    entry = {"tls-server-name": "localhost"} if choices["provider.tls"] else {}
    config = s.kubeconfig(choices["provider.cluster"], user=choices["provider.user"], **entry)
    config = s.unknown(config, shared) if choices["provider.unknown"] else config
    return s.provider(
        choices["provider.resource"],
        _aliases(s, "provider", before, choices),
        kubeconfig=pulumi.Output.secret(config) if choices["provider.secret"] else config,
        cluster_identifier=choices["provider.identifier"],
    )


def _settings(s, choices):
    value = choices["settings.value"]
    value = s.unknown(value) if choices["settings.unknown"] else value
    return s.config_map(
        pulumi.Output.secret(value) if choices["settings.secret"] else value,
        choices["settings.name"],
        delete_before_replace=choices["settings.delete_first"],
    )


def _claim(s, before, choices, place, settings):
    literal = place and choices["claim.namespace"] == "literal"
    values = {
        "size": choices["claim.size"],
        "class": choices["claim.class"],
        "label": choices["claim.label"],
        "namespace": place if literal else s.ns.metadata.name,
    }
    if values["class"] == "from the class":
        name = s.name if choices["class.name"] == "fixed" else None
        values["class"] = s.storage_class(choices["class.disk"], name).metadata.name
    if values["label"] == "from the settings":
        values["label"] = settings.metadata.name
    for choice, wrap in (("claim.unknown", s.unknown), ("claim.secret", pulumi.Output.secret)):
        if values.get(choices[choice]) is not None:
            values[choices[choice]] = wrap(values[choices[choice]])

    group = None
    if choices["claim.in_group"]:
        group = s.component(
            choices["group.resource"], aliases=_aliases(s, "group", before, choices)
        )
    old_group = f"urn:pulumi:dev::shop::tests:index:Group::{s.named(before['group.resource'])}"
    old_parent = old_group if before["claim.in_group"] else pulumi.ROOT_STACK_RESOURCE
    s.claim(
        choices["claim.resource"],
        choices["claim.name"],
        values["namespace"],
        {"labels": None if values["label"] is None else {"team": values["label"]}},
        size=values["size"],
        storage_class=values["class"],
        modes=[choices["claim.mode"]],
        parent=group,
        depends_on=[s.ns],
        ignore_changes=choices["claim.ignore"] and [choices["claim.ignore"]],
        replace_on_changes=choices["claim.replace_on"] and [choices["claim.replace_on"]],
        replace_with=[settings] if choices["claim.replace_with"] else None,
        deleted_with={"ns": s.ns, "settings": settings}.get(choices["claim.deleted_with"]),
        replacement_trigger=choices["claim.trigger"],
        **_options(s, "claim", before, choices, parent=old_parent),
    )
