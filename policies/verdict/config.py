"""The pack's config, in the form of a `--policy-pack-config` file: levels and settings."""

from collections.abc import Mapping
from dataclasses import replace

from ..model.errors import GuardError
from ..model.findings import Level
from ..model.frozen import dataclass
from ..model.values import Props, Value, show
from ..rules import setup, unprotected_data
from ..rules.catalog import POLICIES
from ..rules.policy import Policy
from . import settings
from .settings import Settings, nearest

_LEVEL_KEY = "enforcementLevel"
_LEVELS = {level.value: level for level in Level}


@dataclass(frozen=True)
class Config:
    levels: Mapping[str, Level]
    settings: Settings
    problems: tuple[str, ...]

    def level(self, policy: Policy) -> Level:
        return self.levels[policy.name]

    @property
    def fingerprint(self) -> str:
        """A text that is the same for equal configs, in any process."""
        listed = sorted(self.settings.listed)
        return repr(
            (sorted(self.levels.items()), listed, replace(self.settings, listed=frozenset()))
        )

    @property
    def only_observes(self) -> bool:
        """True if no policy blocks, as under `"all": "advisory"`."""
        return not any(level.blocks for level in self.levels.values())

    @property
    def is_off(self) -> bool:
        return all(level is Level.DISABLED for level in self.levels.values())


def parse(document: Value) -> Config:
    if not isinstance(document, Mapping):
        raise GuardError("the pack's config must be a JSON object.")
    # The second form of the file, which makes room for Pulumi's own exceptions.
    if document.get("version") == 2:
        return parse(document.get("policies") or {})
    problems: list[str] = []
    given: dict[str, Level] = {}
    properties: Props = {}
    for name, entry in document.items():
        if name == "environments":
            continue
        if name != "all" and name not in POLICIES:
            valid = [*POLICIES, "all"]
            problems.append(
                f'{name} belongs under "setup".'
                if name in settings.SCHEMA
                else f'{show(name)} is no policy. Did you mean "{nearest(name, valid)}"?'
            )
            continue
        fields = dict(entry) if isinstance(entry, Mapping) else {_LEVEL_KEY: entry}
        if _LEVEL_KEY in fields and (level := _level(name, fields.pop(_LEVEL_KEY), problems)):
            given[name] = level
        if name == setup.POLICY.name:
            properties = fields
        else:
            where = f'is under "{name}". Settings belong under "setup".'
            problems += [f"{show(key)} {where}" for key in fields]
    parsed, wrong = settings.parse(properties)
    return Config(_resolve(given, parsed), parsed, (*problems, *wrong))


def _level(name: str, value: Value, problems: list[str]) -> Level | None:
    level = _LEVELS.get(value) if isinstance(value, str) else None
    if level is None:
        guess = nearest(f"{value}", _LEVELS)
        problems.append(f'{name} has the level {show(value)}. Did you mean "{guess}"?')
    return level


def _resolve(given: Mapping[str, Level], parsed: Settings) -> dict[str, Level]:
    everything = given.get("all")
    levels = {name: given.get(name, everything or p.default) for name, p in POLICIES.items()}
    # The engine has copied "all" into each policy by now, so an equal level is taken for that.
    for policy in POLICIES.values():
        if policy.informs and levels[policy.name].blocks and levels[policy.name] is everything:
            levels[policy.name] = Level.ADVISORY
    enabled = [level for level in levels.values() if level is not Level.DISABLED]
    if enabled:
        highest = Level.MANDATORY if any(level.blocks for level in enabled) else Level.ADVISORY
        levels[setup.POLICY.name] = highest
        if parsed.require_protect:
            levels[unprotected_data.POLICY.name] = highest
    return levels
