"""The pack's config, in the form of a `--policy-pack-config` file: levels and settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..model.errors import GuardError
from ..model.findings import Level
from ..model.values import Props, Value, format_value, get, map_at
from ..rules.catalog import POLICIES, SETUP, UNPROTECTED_DATA
from ..rules.policy import Policy
from . import settings
from .settings import Settings, nearest

_LEVEL_KEY = "enforcementLevel"
_LEVELS = {level.value: level for level in Level}


@dataclass(frozen=True)
class Config:
    levels: Mapping[str, Level]
    settings: Settings
    # A sentence for each mistake in the config. The policy `setup` reports them.
    problems: tuple[str, ...]
    # The policies that only advise, though the config may have named them to make them block.
    held_to_advisory: frozenset[str] = frozenset()

    def level(self, policy: Policy) -> Level:
        return self.levels[policy.name]

    @property
    def fingerprint(self) -> str:
        """A text that is the same for equal configs, in any process."""
        # The order of a set differs between processes.
        kinds = sorted(self.settings.configured_kinds)
        others = replace(self.settings, configured_kinds=frozenset())
        return repr((sorted(self.levels.items()), kinds, others))

    @property
    def only_observes(self) -> bool:
        """True if no policy blocks, as under `"all": "advisory"`."""
        return not any(level.blocks for level in self.levels.values())

    @property
    def is_off(self) -> bool:
        return all(level is Level.DISABLED for level in self.levels.values())


def parse(document: Value) -> Config:
    """Returns the config in a file as its user wrote it."""
    if not isinstance(document, Mapping):
        raise GuardError("the pack's config must be a JSON object.")
    # The second form of the file, which makes room for Pulumi's own exceptions.
    if document.get("version") == 2:
        return parse(document.get("policies") or {})
    problems: list[str] = []
    given: dict[str, Level] = {}
    properties: Props = {}
    for name, entry in document.items():
        # Pulumi's own key, for ESC environments.
        if name == "environments":
            continue
        if name != "all" and name not in POLICIES:
            problems.append(_no_such_policy(name))
            continue
        # An entry is either a level, or a map with a level and settings.
        fields = dict(entry) if isinstance(entry, Mapping) else {_LEVEL_KEY: entry}
        if _LEVEL_KEY in fields:
            level = fields.pop(_LEVEL_KEY)
            if isinstance(level, str) and level in _LEVELS:
                given[name] = _LEVELS[level]
            else:
                problems.append(_no_such_level(name, level))
        if name == SETUP.name:
            properties = fields
        else:
            where = f'is under "{name}". Settings belong under "setup".'
            problems += [f"{format_value(key)} {where}" for key in fields]
    parsed, wrong_settings = settings.parse(properties)
    return Config(_all_levels(given, parsed), parsed, (*problems, *wrong_settings))


def parse_from_engine(document: Props, files: Sequence[Value]) -> Config:
    """Returns the config that the engine has sent. `files` are those on its command line.

    The engine copies the level of "all" into every policy, so a level that a policy was given by
    name looks the same. Only a file shows the difference, and Pulumi Cloud's config has none.
    Pulumi: `applyConfig` in resource/analyzer/config.go.
    """
    level_of_all = get(document, "all", _LEVEL_KEY)
    named: set[str] = set()
    for file in files:
        named.update(map_at(file, "policies") or map_at(file))
    # The informing policies that have their level only as a copy. "all" must not make them block.
    copies = set()
    for name, policy in POLICIES.items():
        if policy.informs and name not in named and get(document, name, _LEVEL_KEY) == level_of_all:
            copies.add(name)
    config = parse({name: entry for name, entry in document.items() if name not in copies})
    if files or level_of_all != Level.MANDATORY.value:
        return config
    return replace(config, held_to_advisory=frozenset(copies))


def _no_such_policy(name: str) -> str:
    if name in settings.SCHEMA:
        return f'{name} belongs under "setup".'
    guess = nearest(name, [*POLICIES, "all"])
    return f'{format_value(name)} is no policy. Did you mean "{guess}"?'


def _no_such_level(name: str, level: Value) -> str:
    guess = nearest(f"{level}", _LEVELS)
    return f'{name} has the level {format_value(level)}. Did you mean "{guess}"?'


def _all_levels(given: Mapping[str, Level], parsed: Settings) -> dict[str, Level]:
    """Returns the level of every policy: its own, or else that of "all", or else its default."""
    levels = {}
    for name, policy in POLICIES.items():
        level = given.get(name) or given.get("all") or policy.default
        if policy.informs and name not in given and level.blocks:
            level = Level.ADVISORY
        levels[name] = level
    enabled = [level for level in levels.values() if level is not Level.DISABLED]
    if not enabled:
        return levels
    # A pack that cannot do its work must fail as hard as its strictest policy would.
    highest = Level.MANDATORY if any(level.blocks for level in enabled) else Level.ADVISORY
    levels[SETUP.name] = highest
    if parsed.require_protect:
        levels[UNPROTECTED_DATA.name] = highest
    return levels
