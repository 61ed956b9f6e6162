"""Typed resources: a provider, a Namespace, a claim and a StatefulSet, with their options."""

import json

import pulumi
import yaml

from tests.e2e.cases.other_providers import Disk

from . import options

YES = (False, True)
CHOICES = {
    "provider.own": YES,
    "provider.resource": ("k8s", "renamed"),
    "provider.alias": YES,
    "provider.cluster": ("a", "b"),
    "provider.secret": YES,
    "provider.user": ("admin", "rotated"),
    "provider.tls": YES,
    "provider.identifier": (None, "one", "two"),
    "provider.unknown": YES,
    "provider.form": ("json", "yaml", "yaml with a last ---", "windows", "path"),
    "provider.setting": (None, *options.PROVIDER),
    "ns.present": (True, False),
    "ns.resource": ("ns", "space"),
    "ns.alias": YES,
    "ns.name": ("fixed", "auto", "other"),
    "ns.label": (None, "a", "b"),
    "ns.retain": YES,
    "ns.delete_first": (None, True, False),
    "group.resource": ("group", "team"),
    "group.alias": YES,
    "settings.value": ("a", "b"),
    "settings.name": ("settings", None),
    "settings.secret": YES,
    "settings.unknown": YES,
    "settings.delete_first": (None, True, False),
    "class.disk": ("ssd", "hdd"),
    "class.name": ("fixed", "auto"),
    "claim.present": (True, False),
    "claim.resource": ("data", "disk"),
    "claim.in_group": YES,
    "claim.alias": YES,
    "claim.name": ("data", None, "other"),
    "claim.size": ("10Gi", "20Gi", "5Gi", "10240Mi", "11G"),
    "claim.class": ("fast", "slow", None, "from the class"),
    "claim.mode": ("ReadWriteOnce", "ReadWriteMany"),
    "claim.label": (None, "a", "b", "from the settings", "from another provider"),
    "claim.option": (None, *options.RESOURCE),
    "foreign.version": ("1", "2"),
    "foreign.provider_deletes_first": YES,
    "foreign.delete_first": (None, True),
    "claim.namespace": ("from the namespace", "literal"),
    "claim.secret": (None, "size", "class"),
    "claim.unknown": (None, "size", "class", "namespace", "label"),
    "claim.retain": YES,
    "claim.ignore": (None, "spec", "spec.resources", "spec.storageClassName", "metadata.labels"),
    "claim.replace_on": (None, "spec", "metadata.labels", "*"),
    "claim.replace_with": YES,
    "claim.deleted_with": (None, "ns", "settings"),
    "claim.trigger": (None, "one", "two"),
    "claim.delete_first": (None, True, False),
    "set.present": YES,
    "set.resource": ("db", "store"),
    "set.alias": YES,
    "set.name": ("db", None, "other"),
    "set.size": ("10Gi", "20Gi", "5Gi"),
    "set.replicas": (2, 1, 3),
    "set.template": ("data", "storage"),
    "set.whenDeleted": ("Retain", "Delete"),
    "set.whenScaled": ("Retain", "Delete"),
    "set.env": ("a", "b", "from the settings"),
    "set.forced": (True, False),
    "set.retain": YES,
    "set.delete_first": (None, True, False),
}


def uses_settings(choices):
    return (
        "from the settings" in (choices["claim.label"], choices["set.env"])
        or choices["claim.replace_with"]
        or choices["claim.deleted_with"] == "settings"
    )


def in_use(key, choices):
    return (
        key.endswith((".present", ".own"))
        or {
            "provider": choices["provider.own"],
            "ns": True,
            "group": choices["claim.in_group"],
            "settings": uses_settings(choices),
            "class": choices["claim.class"] == "from the class",
            "foreign": choices["claim.label"] == "from another provider",
            "claim": choices["claim.present"],
            "set": choices["set.present"],
        }[key.partition(".")[0]]
    )


def declare(s, before, choices):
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
            annotations=forced(choices),
            **_options(s, "set", before, choices),
        )


def forced(choices):
    return {"pulumi.com/patchForce": "true"} if choices["set.forced"] else {}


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
    config = _as_written(s, json.loads(config), choices["provider.form"])
    config = s.unknown(config, shared) if choices["provider.unknown"] else config
    return s.provider(
        choices["provider.resource"],
        _aliases(s, "provider", before, choices),
        kubeconfig=pulumi.Output.secret(config) if choices["provider.secret"] else config,
        cluster_identifier=choices["provider.identifier"],
        **options.chosen(options.PROVIDER, choices["provider.setting"]),
    )


def _as_written(s, config, form):
    text = yaml.safe_dump(config)
    if form == "path":
        return str(s.file(f"kubeconfig-{config['current-context']}-{len(text)}", config))
    forms = {
        "yaml": text,
        "yaml with a last ---": f"{text}---\n",
        "windows": text.replace("\n", "\r\n"),
    }
    return forms.get(form) or json.dumps(config)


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
    if values["label"] == "from another provider":
        values["label"] = Disk(
            s,
            choices["foreign.version"],
            deletes_first=choices["foreign.provider_deletes_first"],
            delete_before_replace=choices["foreign.delete_first"],
        ).size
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
        # The Python SDK fails on a transform of a resource with a trigger.
        replacement_trigger=None
        if choices["claim.option"] == "transforms"
        else choices["claim.trigger"],
        **_options(s, "claim", before, choices, parent=old_parent),
        **options.chosen(options.RESOURCE, choices["claim.option"]),
    )


ODDS = {"provider.own": 0.25, "set.present": 0.4, "ns.present": 0, "claim.present": 0.05}
FAMILIES = {"providers": ("provider.",), "StatefulSets": ("set.",), "claims and Namespaces": ("",)}
RESOURCES = ("data", "ns", "db", "settings")
HISTORIES = {
    "claim grown": lambda t: t.grow("30Gi"),
    "claim deleted": lambda t: t.kubectl("delete", "pvc", "data"),
    "set scaled": lambda t: t.kubectl("scale", "sts", "db", "--replicas=3"),
    "policy patched": lambda t: t.kubectl("patch", "sts", "db", "-p", DELETES_WHEN_SCALED),
}
DELETES_WHEN_SCALED = '{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}}'
