"""The settings under `setup` in the pack's config."""

import difflib
import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..forecast.objects.table import GUARDED, build_inventory
from ..model.cloud_types import without_api_version
from ..model.inventory import Inventory
from ..model.kinds import Kind, is_kubernetes
from ..model.resources import State
from ..model.values import Props, Value, format_value
from ..rules.catalog import POLICIES, UNPREVIEWED_UPDATE, UNPROTECTED_DATA


def _flag(default: bool, description: str) -> Props:
    return {"type": "boolean", "default": default, "description": description}


def _texts(description: str) -> Props:
    return {"type": "array", "items": {"type": "string"}, "default": [], "description": description}


SCHEMA: Mapping[str, Props] = {
    "guardedKinds": _texts("More kinds to guard, each as group/Kind."),
    "guardedTypes": _texts("More Pulumi resource types to guard against deletion and replacement."),
    "exempt": _texts("Standing exemptions, each as POLICY URN-GLOB. * is the only wildcard."),
    "allowExistingProviders": _flag(
        False, "The provider policies report only new or newly moved resources."
    ),
    "requireProtect": _flag(
        False, "Guarded objects need protect or the lock, since pulumi destroy loads no pack."
    ),
    "allowStackApprovals": _flag(True, "A stack may approve its own changes in its config."),
    "approvals": _texts("Central approvals, each as ID reason."),
    "liveCluster": _flag(True, "The pack may read the objects that an edit touches."),
}

# For each setting that is a list: the pattern of an item, and how an error describes it.
_FORMS = {
    "guardedKinds": (
        re.compile(r"([a-z0-9.-]*)/([A-Za-z][A-Za-z0-9]*)"),
        "group/Kind, as in postgresql.cnpg.io/Cluster or core/Secret",
    ),
    "guardedTypes": (
        re.compile(r"([\w-]+):([^\s:]*:[^\s:]+)"),
        "a Pulumi type, as in aws:rds/instance:Instance",
    ),
    "exempt": (
        re.compile(r"(\S+)\s+((?:\*|urn:).*)", re.DOTALL),
        "POLICY URN-GLOB, as in: no-delete *::scratch-*. The glob matches a whole URN",
    ),
    "approvals": (re.compile(r"([0-9a-f]{8})\s+(.+)", re.DOTALL), "an ID, a space and a reason"),
}


@dataclass(frozen=True)
class Settings:
    # The kinds in `guardedKinds`.
    configured_kinds: frozenset[Kind]
    # The Pulumi types in `guardedTypes`, without their API versions.
    configured_types: tuple[str, ...]
    # Each exemption, as a glob of policy names and a glob of URNs.
    exempt: tuple[tuple[str, str], ...]
    allow_existing_providers: bool
    require_protect: bool
    allow_stack_approvals: bool
    # The reason of each central approval, by ID.
    approvals: Mapping[str, str]
    live_cluster: bool

    @property
    def guarded_kinds(self) -> frozenset[Kind]:
        return self.configured_kinds | GUARDED

    def inventory_of(self, state: State) -> Inventory:
        return build_inventory(state, self.configured_kinds, self.configured_types)

    def exempts(self, policy: str, urn: str) -> bool:
        """True if an exemption covers this resource under this policy."""
        return any(_matches(names, policy) and _matches(urns, urn) for names, urns in self.exempt)


def parse(given: Props) -> tuple[Settings, list[str]]:
    """Returns the settings that are right, and a sentence for each that is wrong."""
    problems: list[str] = []
    values = {key: schema["default"] for key, schema in SCHEMA.items()}
    for key, value in given.items():
        problem = _problem_with(key, value)
        if problem:
            problems.append(problem)
        else:
            values[key] = value

    def pairs(key: str) -> list[tuple[str, str]]:
        """Returns the two parts of each item of a list, and notes the items that have none."""
        pattern, form = _FORMS[key]
        found = []
        for item in values[key]:
            match = pattern.fullmatch(item.strip())
            if match:
                found.append((match[1], match[2]))
            else:
                problems.append(f"{key} has {format_value(item)}. An entry is {form}.")
        return found

    kinds = {Kind("" if group == "core" else group, name) for group, name in pairs("guardedKinds")}
    types = [without_api_version(f"{package}:{rest}") for package, rest in pairs("guardedTypes")]
    settings = Settings(
        configured_kinds=frozenset(kinds),
        configured_types=tuple(types),
        exempt=_migrated(pairs("exempt")),
        allow_existing_providers=values["allowExistingProviders"],
        require_protect=values["requireProtect"],
        allow_stack_approvals=values["allowStackApprovals"],
        approvals=dict(pairs("approvals")),
        live_cluster=values["liveCluster"],
    )
    return settings, [*problems, *_wrong_names(settings)]


def nearest(word: str, valid: Iterable[str]) -> str:
    """Returns the one of `valid` that is most like `word`, for a "Did you mean"."""
    by_lower_case = {name.lower(): name for name in valid}
    (closest,) = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=0)
    return by_lower_case[closest]


def _matches(glob: str, text: str) -> bool:
    """True if a glob matches the whole text. Only `*` is a wildcard, so `?` and `[` are escaped."""
    return fnmatch.fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", glob))


def _migrated(exemptions: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Returns the exemptions, where one from `unpreviewed-update` covers `unprotected-data` too.

    Stored configs excuse an object from `requireProtect` under the first name.
    """
    added = []
    for names, urns in exemptions:
        if _matches(names, UNPREVIEWED_UPDATE.name):
            added.append((UNPROTECTED_DATA.name, urns))
    return (*exemptions, *added)


def _problem_with(key: str, value: Value) -> str | None:
    """Returns a sentence if a setting does not exist, or has a value of the wrong type."""
    if key not in SCHEMA:
        return f'{format_value(key)} is no setting. Did you mean "{nearest(key, SCHEMA)}"?'
    if SCHEMA[key]["type"] == "boolean":
        return None if isinstance(value, bool) else f"{key} must be true or false."
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return None
    return f"{key} must be a list of strings."


def _wrong_names(settings: Settings) -> list[str]:
    """Returns a sentence for each item of a list that has the right form, and a wrong name."""
    problems = []
    for names, _ in settings.exempt:
        if not any(_matches(names, name) for name in POLICIES):
            guess = nearest(names, POLICIES)
            problems.append(
                f'{format_value(names)} in exempt is no policy. Did you mean "{guess}"?'
            )
    for kind in settings.configured_kinds:
        if kind.group == "v1":
            problems.append(
                f'guardedKinds has "v1/{kind.name}". The group of the core kinds is "core".'
            )
    for type_token in settings.configured_types:
        if is_kubernetes(type_token):
            problems.append(
                f"guardedTypes has {format_value(type_token)}. "
                "A Kubernetes kind belongs in guardedKinds, as group/Kind."
            )
    return problems
