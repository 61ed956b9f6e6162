"""The Pulumi CLI's command line, read as the CLI reads it.

A flag counts as off if neither the CLI's own command line nor its environment sets it.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..model.run import NO_DRY_RUNS, Run

# These flags take the next word as their value. `--refresh` and the like take one only after `=`.
_NAMES_WITH_VALUE = """client coherence-window color config config-file cwd event-log exclude
    exec-agent exec-kind import-file memprofilerate message otel-traces output parallel plan
    policy-pack policy-pack-config profiling replace save-plan secrets-provider stack target
    target-replace target-snippet tracing tracing-header verbose"""
_TAKES_VALUE = frozenset(_NAMES_WITH_VALUE.split())
_SHORT = {
    "C": "cwd",
    "c": "config",
    "f": "skip-preview",
    "m": "message",
    "p": "parallel",
    "r": "refresh",
    "s": "stack",
    "t": "target",
    "v": "verbose",
    "x": "exclude",
}
_TRUE = frozenset({"1", "t", "T", "true", "True", "TRUE"})
# This matches one line of CSV, as strictly as Go's reader. Python's reader takes malformed lines.
_CSV_FIELD = r'(?:"(?:[^"]|"")*"|[^",\r\n]*)'
_CSV_RECORD = re.compile(rf"[\r\n]*({_CSV_FIELD}(?:,{_CSV_FIELD})*)(?:\r?\n|\Z)")
OPTION_PREFIX = "PULUMI_OPTION_"


def variable_for(flag: str) -> str:
    """Returns the environment variable that stands for a flag, from CLI 3.208.

    Pulumi: `declareFlagsAsEnvironmentVariables` in pulumi.go.
    """
    return OPTION_PREFIX + flag.upper().replace("-", "_")


@dataclass(frozen=True)
class Flags:
    # The subcommand, such as "up".
    command: str
    # The long name and the value of each flag on the command line, in order.
    given: Sequence[tuple[str, str]]
    # The environment variables that stand for flags.
    env: Mapping[str, str]

    def values(self, name: str) -> tuple[str, ...]:
        """Returns all values of a repeatable flag: the environment's, then the command line's."""
        return (*_split_csv(self._from_env(name)), *self._from_command_line(name))

    def text(self, name: str) -> str:
        """Returns the flag's last value on the command line, or else the environment's."""
        values = self._from_command_line(name)
        if values:
            return values[-1]
        return self._from_env(name)

    def switch(self, name: str) -> bool:
        """True if a boolean flag is on."""
        values = self._from_command_line(name)
        if values:
            return values[-1] in _TRUE
        return _is_true_variable(self._from_env(name))

    def refreshes(self, *, by_default: bool) -> bool:
        """True if the run starts with a refresh. `by_default` holds without a `--refresh` flag."""
        value = self.text("refresh")
        if not value:
            return by_default
        return value in _TRUE

    def describe(self, env: Mapping[str, str], *, refresh_by_default: bool = False) -> Run:
        """Returns the run that these flags ask for."""
        target_replace = self.values("target-replace")
        targets = self.values("target") + target_replace
        if self.values("target-snippet"):
            # Nothing shows which resources are a snippet's, so every resource counts as targeted.
            targets = ()
        return Run(
            dry_runs=not _is_true_variable(env.get(NO_DRY_RUNS, "")),
            refresh=self.refreshes(by_default=refresh_by_default),
            ignore_protect=self.switch("ignore-protect"),
            replace=self.values("replace") + target_replace,
            targets=targets,
            target_dependents=self.switch("target-dependents"),
            excludes=self.values("exclude"),
            exclude_dependents=self.switch("exclude-dependents"),
            env=env,
        )

    def _from_env(self, name: str) -> str:
        return self.env.get(variable_for(name), "")

    def _from_command_line(self, name: str) -> list[str]:
        return [value for flag, value in self.given if flag == name]


def _is_true_variable(value: str) -> bool:
    return value.lower() in ("true", "1")


def _split_csv(text: str) -> list[str]:
    """Returns the values in a flag's variable. A text that is not valid CSV is one value."""
    record = _CSV_RECORD.match(text)
    if record is None:
        return [text]
    return next(csv.reader([record[1]]))


def parse(arguments: Sequence[str], env: Mapping[str, str]) -> Flags:
    """Parses the words after `pulumi`. `env` has the variables that stand for flags."""
    words = iter(arguments)
    given: list[tuple[str, str]] = []
    positional: list[str] = []
    for word in words:
        if word == "--":
            break
        if word.startswith("--"):
            given.append(_long_flag(word[2:], words))
        elif word.startswith("-"):
            given += _short_flags(word[1:], words)
        else:
            positional.append(word)
    command = positional[0] if positional else ""
    return Flags(command, given, env)


def _long_flag(text: str, later_words: Iterator[str]) -> tuple[str, str]:
    """Returns the name and value of `--text`. pflag: `parseLongArg` in flag.go."""
    name, equals_sign, value = text.partition("=")
    if equals_sign:
        return name, value
    if name in _TAKES_VALUE:
        return name, next(later_words, "")
    return name, "true"


def _short_flags(letters: str, later_words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Yields the long name and value of each flag in a group such as `-rf` or `-rsprod`.

    pflag: `parseSingleShortArg` in flag.go.
    """
    for index, letter in enumerate(letters):
        name = _SHORT.get(letter, letter)
        rest = letters[index + 1 :]
        if rest.startswith("="):
            yield name, rest[1:]
            return
        if name in _TAKES_VALUE:
            yield name, rest or next(later_words, "")
            return
        yield name, "true"
