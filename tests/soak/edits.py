"""A seed's program and its edit, as choices. The first of each is that of the plain program."""

import random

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
    "claim.label": (None, "a", "b", "from the settings"),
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
    "set.retain": YES,
    "set.delete_first": (None, True, False),
}
PLAIN = {key: choices[0] for key, choices in CHOICES.items()}
# How often the deployed program leaves the plain choice, where that is not one time in six.
_ODDS = {"provider.own": 0.2, "set.present": 0.4, "ns.present": 0, "claim.present": 0.05}
_ONLY_IN_AN_EDIT = ("alias", "unknown")


def generate(seed):
    """The choices before and after. An edit changes one to four of those that are in use."""
    dice = random.Random(seed)
    before = {
        key: dice.choice(choices[1:])
        if dice.random() < _ODDS.get(key, 1 / 6) and not key.endswith(_ONLY_IN_AN_EDIT)
        else choices[0]
        for key, choices in CHOICES.items()
    }
    after = dict(before)
    for key in dice.sample([key for key in CHOICES if in_use(key, before)], dice.randint(1, 4)):
        after[key] = dice.choice([choice for choice in CHOICES[key] if choice != before[key]])
        # Half of the renames are done properly.
        if key.endswith((".resource", ".in_group")) and dice.random() < 0.5:
            after[f"{key.partition('.')[0]}.alias"] = True
    return before, after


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
            "claim": choices["claim.present"],
            "set": choices["set.present"],
        }[key.partition(".")[0]]
    )


def describe(seed):
    before, after = generate(seed)
    unusual = {k: v for k, v in before.items() if v != PLAIN[k] and in_use(k, before)}
    return f"deployed {unusual}, edited to { {k: v for k, v in after.items() if v != before[k]} }"
