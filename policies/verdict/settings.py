"""The settings under `setup` in the pack's config."""

import difflib
import fnmatch
import re
from collections.abc import Iterable, Iterator, Mapping

from ..forecast.objects.table import GUARDED
from ..model.frozen import dataclass
from ..model.kinds import Kind
from ..model.values import Props, Value, show
from ..rules import unpreviewed_update, unprotected_data
from ..rules.catalog import POLICIES


def _flag(default: bool, description: str) -> Props:
    return {"type": "boolean", "default": default, "description": description}


def _texts(description: str) -> Props:
    return {"type": "array", "items": {"type": "string"}, "default": [], "description": description}


SCHEMA: Mapping[str, Props] = {
    "guardedKinds": _texts("More kinds to guard, each as group/Kind."),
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

_FORMS = {
    "guardedKinds": (
        re.compile(r"([a-z0-9.-]*)/([A-Za-z][A-Za-z0-9]*)"),
        "group/Kind, as in postgresql.cnpg.io/Cluster or core/Secret",
    ),
    "exempt": (
        re.compile(r"(\S+)\s+((?:\*|urn:).*)", re.DOTALL),
        "POLICY URN-GLOB, as in: no-delete *::scratch-*. The glob matches a whole URN",
    ),
    "approvals": (re.compile(r"([0-9a-f]{8})\s+(.+)", re.DOTALL), "an ID, a space and a reason"),
}


@dataclass(frozen=True)
class Settings:
    # Those of `guardedKinds`.
    listed: frozenset[Kind]
    exempt: tuple[tuple[str, str], ...]
    allow_existing_providers: bool
    require_protect: bool
    allow_stack_approvals: bool
    approvals: Mapping[str, str]
    live_cluster: bool

    @property
    def kinds(self) -> frozenset[Kind]:
        return self.listed | GUARDED

    def exempts(self, policy: str, urn: str) -> bool:
        return any(_glob(names, policy) and _glob(urns, urn) for names, urns in self.exempt)


def _glob(pattern: str, text: str) -> bool:
    return fnmatch.fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))


def nearest(word: str, valid: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in valid}
    return by_lower[difflib.get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=0)[0]]


def parse(given: Props) -> tuple[Settings, list[str]]:
    """The settings that are right, and a sentence for each that is wrong."""
    problems: list[str] = []
    values = {key: schema["default"] for key, schema in SCHEMA.items()}
    for key, value in given.items():
        if problem := _problem(key, value):
            problems.append(problem)
        else:
            values[key] = value

    def pairs(key: str) -> Iterator[tuple[str, str]]:
        pattern, form = _FORMS[key]
        for entry in values[key]:
            if match := pattern.fullmatch(entry.strip()):
                yield match[1], match[2]
            else:
                problems.append(f"{key} has {show(entry)}. An entry is {form}.")

    kinds = {Kind("" if group == "core" else group, name) for group, name in pairs("guardedKinds")}
    settings = Settings(
        listed=frozenset(kinds),
        exempt=_migrated(pairs("exempt")),
        allow_existing_providers=values["allowExistingProviders"],
        require_protect=values["requireProtect"],
        allow_stack_approvals=values["allowStackApprovals"],
        approvals=dict(pairs("approvals")),
        live_cluster=values["liveCluster"],
    )
    problems += [
        f'{show(names)} in exempt is no policy. Did you mean "{nearest(names, POLICIES)}"?'
        for names, _ in settings.exempt
        if not any(_glob(names, name) for name in POLICIES)
    ]
    core = 'The group of the core kinds is "core".'
    problems += [f'guardedKinds has "v1/{k.name}". {core}' for k in kinds if k.group == "v1"]
    return settings, problems


def _migrated(exemptions: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Stored configs excuse an object from `requireProtect` under the name `unpreviewed-update`."""
    given = tuple(exemptions)
    excused = (urns for names, urns in given if _glob(names, unpreviewed_update.POLICY.name))
    return (*given, *((unprotected_data.POLICY.name, urns) for urns in excused))


def _problem(key: str, value: Value) -> str | None:
    if key not in SCHEMA:
        return f'{show(key)} is no setting. Did you mean "{nearest(key, SCHEMA)}"?'
    if SCHEMA[key]["type"] == "boolean":
        return None if isinstance(value, bool) else f"{key} must be true or false."
    texts = isinstance(value, list) and all(isinstance(entry, str) for entry in value)
    return None if texts else f"{key} must be a list of strings."
